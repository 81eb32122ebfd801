"""Repaint a profile's eyes, with the iris network.

From the side an iris is a sliver in front of the white, and no map makes it round again.
"""

from functools import cache

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import Pyramid, compose, transform, zooming
from enface.faces.eyes import EYE_SIDE, EYE_SPAN, eye_crops
from enface.faces.head import Head
from enface.faces.surface import SPAN
from enface.portrait.maps import ramp
from enface.portrait.projection import WORK
from enface.portrait.sketch import Picture
from enface.zoo.models import Network

_YAWS = 40, 50
"""Degrees, between which the photo's own eyes give way."""
_FAULTS = 0.045, 0.08
"""Between these, eyes come to count as garbled. Repainting sound ones makes faces more alike."""
_SMALL, _LARGE = 3, 14
"""Mean changes in 8-bit levels, between which the photo's finer detail is given up."""


@cache
def eye_share() -> Floats:
    """40 x 40 x 1: 1 on an eye's opening and lids, in its crop."""
    line = np.linspace(-EYE_SPAN / 2, EYE_SPAN / 2, EYE_SIDE, dtype=np.float32)
    return ramp(np.hypot(line / 2.3, line[:, None] / 1.3), 1, 0.6)[..., None]


def repainted(network: Network, picture: Picture, landmarks: Floats, head: Head) -> Picture:
    """A portrait of the frontal frame, with natural eyes that look ahead if it is a profile's."""
    if not (strength := ramp(abs(np.degrees(head.angles[0])), *_YAWS)):
        return picture
    size, pyramid = len(picture.image), Pyramid(picture.image)
    matrices = eye_crops(landmarks, size / SPAN, 0, EYE_SIDE, EYE_SPAN)
    crops = np.stack([pyramid.crop(matrix, EYE_SIDE) for matrix in matrices])
    changes = eye_share() * network(crops)[0].transpose(0, 2, 3, 1)
    if not (strength := strength * ramp(_fault(crops, changes), *_FAULTS)):
        return picture
    face, own = picture.image.copy(), np.full((WORK, WORK, 1), 255, np.uint8)
    for matrix, crop, change in zip(matrices, crops, strength * changes, strict=True):
        lost = ramp(cv2.GaussianBlur(abs(change).mean(2), (0, 0), 1.5), _SMALL, _LARGE)[..., None]
        _lay(face, matrix, np.dstack([change + lost * crop, lost]))
        _lay(own, compose(matrix, zooming(size / WORK)), np.dstack([0 * lost, lost]))
    return Picture(face, picture.matte, [own / np.float32(255) * x for x in picture.origins])


def _fault(crops: Pixels, changes: Floats) -> float:
    """How much the network would change the eyes' shapes, as a share of their lightness."""
    coarse = [cv2.GaussianBlur(change.mean(2), (0, 0), 1.5) for change in changes]
    return float(np.sqrt(np.square(coarse).mean() / eye_share().mean()) / (crops.mean() + 20))


def _lay(image: Pixels, matrix: Floats, paint: Floats) -> None:
    """In place. `paint` is an eye's crop of what is added, then of the share that it replaces."""
    corners = transform(cv2.invertAffineTransform(matrix), np.array([[0, 0], [EYE_SIDE] * 2]))
    (left, top), (right, bottom) = np.sort(corners, 0).clip(0).astype(int)
    region = image[top:bottom, left:right]
    shifted = np.column_stack([matrix[:, :2], transform(matrix, np.array([left, top]))])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
    maps = cv2.warpAffine(paint, shifted, region.shape[1::-1], flags=flags)
    region[:] = (region * (1 - maps[..., -1:]) + maps[..., :-1] + 0.5).clip(0, 255)
