"""What every generator takes and gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import Pyramid, compose, zooming
from enface.faces.head import Head
from enface.faces.surface import SPAN

BACKDROP = 217
"""The plain grey behind the shipped generator's heads."""
_CUT_SPAN = 46.0


class Face(NamedTuple):
    photo: Pyramid
    head: Head

    def cut_out(self, size: int) -> "Face":
        """A copy with only the pixels that a portrait of `size` needs."""
        image, zoom = self.photo.level(1.15 * size / (SPAN * self.head.scale))
        head = self.head.moved(zooming(zoom))
        reach = _CUT_SPAN / 2 * head.scale
        left, top = (head.origin - reach).clip(0, np.array(image.shape[1::-1]) - 1).astype(int)
        right, bottom = (head.origin + reach).clip(1).astype(int) + 1
        shift = np.array([[1.0, 0, -left], [0, 1, -top]])
        piece = Pyramid(image[top:bottom, left:right].copy())
        return Face(piece, self.head.moved(compose(shift, zooming(zoom))))


class Layers(NamedTuple):
    """What a generator that moves pixels knows about its portrait."""

    matte: Pixels
    landmarks: Floats
    """N x 2, in the portrait's pixels."""
    origin: Floats | None
    """Views x 160 x 160 x 2: each view's seen and mirrored share, if the network tells them."""


@dataclass(frozen=True)
class Drawing:
    image: Pixels
    five: Floats
    """Where the image has its eyes, nose and mouth corners."""
    weights: Floats
    """Each view's share."""
    layers: Layers | None = None

    def reordered(self, order: Sequence[int]) -> "Drawing":
        """The same portrait, with its views in this order."""
        layers, views = self.layers, list(order)
        if layers and layers.origin is not None:
            layers = layers._replace(origin=layers.origin[views])
        return Drawing(self.image, self.five, self.weights[views], layers)


class Generator(Protocol):
    """Encodes each view, combines them, and decodes one portrait. A photo is a set of one."""

    most_views: int
    digest: str
    lineages: Sequence[str]
    """Of the recognisers that it was trained with."""

    def draw(self, faces: Sequence[Face], size: int) -> Drawing: ...
