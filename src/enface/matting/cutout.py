"""One person cut out of a photo, in the photo's own frame."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import Pyramid, transform
from enface.faces.head import Head
from enface.matting.edges import cut_out
from enface.matting.network import HAIR, MATTE_SIDE, MATTE_SPAN, matte_placement, segment
from enface.matting.padding import NONE, Padding
from enface.zoo.models import Network

_BAND = 0.45
"""Centimetres by which the matte network may miss an edge."""
_LEAST = 0.56
"""Over a half, since a scrap of background spoils more than a lost wisp of hair."""


@dataclass(frozen=True)
class Cutout:
    """One person, matted at the photo's resolution."""

    photo: Pixels
    """RGB: the part of the photo around the head."""
    head: Head
    figure: Pixels
    """The same part as RGBA. The person's colours run on beyond the outline."""
    parts: Floats
    """What `matting.network.segment` gives for the head."""
    to_parts: Floats
    """2 x 3: from the photo to those maps."""
    padding: Padding = NONE

    @classmethod
    def found(cls, network: Network, photo: Pyramid, head: Head) -> "Cutout":
        """By the matte network, in a photo that may be padded."""
        padding = Padding.of(photo.whole)
        parts = segment(network, photo, head, padding)
        return replace(cls.of(padding.run_on(photo.whole), head, parts), padding=padding)

    @classmethod
    def of(cls, photo: Pixels, head: Head, parts: Floats) -> "Cutout":
        """`photo` should reach no further than about 30 cm from the head."""
        size = photo.shape[1::-1]
        zoom = min(1, MATTE_SIDE / MATTE_SPAN / head.scale)
        coarse = tuple(max(1, round(side * zoom)) for side in size)
        steps = np.divide(size, coarse)
        to_parts = matte_placement(head).crop(MATTE_SIDE, MATTE_SPAN)
        matrix = np.column_stack([to_parts[:, :2] * steps, transform(to_parts, (steps - 1) / 2)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        own = cv2.warpAffine(parts, matrix, coarse, None, flags, cv2.BORDER_REPLICATE)
        reach = 0.4 + 0.5 * cv2.dilate(own[..., HAIR], np.ones((7, 7), np.uint8))
        band = _BAND * head.scale / np.mean(size)
        matte = cv2.transform(own, np.ones((1, 3))).reshape(reach.shape)
        return cls(photo, head, cut_out(photo, _decided(matte), reach, band), parts, to_parts)

    @cached_property
    def colours(self) -> Pyramid:
        """The photo with nothing but the person's colours in it."""
        return Pyramid(cv2.cvtColor(self.figure, cv2.COLOR_RGBA2RGB))

    def parts_at(self, grid: Floats) -> Floats:
        """The shares of hair, skin and clothes at places (H x W x 2) of the photo."""
        inside = grid.clip(1, np.array(self.photo.shape[1::-1], np.float32) - 2)
        at = cv2.transform(inside, self.to_parts)
        return cv2.remap(self.parts, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _decided(matte: Floats) -> Floats:
    """In or out, but for the pixels on the edge. A doubtful patch would look like smoke."""
    sure, near = cv2.GaussianBlur(matte, (0, 0), 1) > _LEAST, np.ones((3, 3), np.uint8)
    solid = sure.view(np.uint8)
    return matte.clip(cv2.erode(solid, near), cv2.dilate(solid, near))
