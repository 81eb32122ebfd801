"""The shipped generator. It moves the photos' own pixels, and paints only what they hide."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.head import Head
from enface.faces.surface import Template, to_pixels
from enface.pool import in_order
from enface.portrait.bend import bends, bent
from enface.portrait.drawing import Drawing, Face, Layers
from enface.portrait.view import WORK, View
from enface.zoo.models import Models

_FACE = (slice(None), slice(14, 32), slice(12, 28))
"""The part of the fusion network's weights that counts for a view's share."""


class Encoded(NamedTuple):
    """One view's own portrait, its matte, cues and origin, none of them mirrored."""

    image: Pixels
    matte: Pixels
    cues: Floats
    origin: Floats | None = None


class Mover:
    most_views = 6
    lineages: Sequence[str] = ("intel",)

    def __init__(self, models: Models, template: Template, workers: int = 1) -> None:
        self._models, self._template, self._workers = models, template, workers
        self._portrait = models["portrait"]
        self.digest = self._portrait.digest

    def encode(self, photo: Pyramid, head: Head, size: int) -> Encoded:
        """At 160 px or more."""
        height, width = photo.levels[0].shape[:2]
        view = View.of(head.eased(), self._template, height, width)
        pixels = view.sample(photo, size)
        outputs = self._portrait(pixels[None], _shrunk(pixels)[None], view.cues[None])
        image, matte, *origin = (output[0] for output in outputs)
        parts = [image, matte, view.cues, *map(cv2.merge, origin)]
        return Encoded(*(cv2.flip(x, 1) if view.mirrored else x for x in parts))

    def draw(self, faces: Sequence[Face], size: int) -> Drawing:
        """The first face leads: the portrait has its expression."""
        workers = min(self._workers, len(faces))
        views = list(in_order(lambda face: self.encode(*face, max(size, WORK)), faces, workers))
        origins = [view.origin for view in views if view.origin is not None]
        if len(views) == 1:
            (image, matte), shape, shares = views[0][:2], faces[0].head.eased().shape, np.ones(1)
        else:
            shape, shifts = bends([head for _, head in faces])
            portraits = np.stack([*map(bent, (np.dstack(view[:2]) for view in views), shifts)])
            small, cues = np.stack([*map(_shrunk, portraits)]), np.stack([v.cues for v in views])
            image, matte, weights = self._models["fusion"](portraits, small, cues)
            shares = weights[_FACE].mean((1, 2))
            origins = [
                bent(origin, shift).clip(0, 1) * cv2.resize(weight, (WORK, WORK))[..., None]
                for origin, shift, weight in zip(origins, shifts, weights, strict=False)
            ]
        landmarks = to_pixels(shape[:, :2], size)
        layers = Layers(_shrunk(matte, size), landmarks, np.stack(origins) if origins else None)
        return Drawing(_shrunk(image, size), five_points(landmarks), shares, layers)


def _shrunk(image: Pixels, size: int = WORK) -> Pixels:
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
