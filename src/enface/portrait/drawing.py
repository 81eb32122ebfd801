"""What every generator takes and gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from enface.arrays import Floats, Pixels
from enface.faces.crop import Pyramid, compose, zooming
from enface.faces.head import Head
from enface.faces.surface import SPAN
from enface.matting.network import matte_placement
from enface.portrait.framing import FRAMINGS
from enface.portrait.mapping import Mapping
from enface.portrait.projection import WORK

BACKDROP = 217
"""The plain grey behind the shipped generator's heads."""
GAZES = ("natural", "camera", "keep")
_AS_IT_IS = np.eye(2, 3)
_REACH = 25.0
"""Centimetres around the skull that any framing can show."""


@dataclass(frozen=True)
class Style:
    """How a portrait is to be drawn. See `Frontalizer`."""

    framing: str = "head"
    gaze: str = "natural"
    keep_pose: bool = False
    retouch: bool = True
    steady: bool = False
    """Whether the framing's usual window is taken as it is, as the frames of a video need."""

    def __post_init__(self) -> None:
        for name, choices in (("framing", FRAMINGS), ("gaze", GAZES)):
            if (choice := getattr(self, name)) not in choices:
                raise ValueError(f"a {name} is one of {', '.join(choices)}, not {choice!r}")
        if self.keep_pose and self.gaze == "camera":
            raise ValueError("a head that keeps its pose keeps its gaze too")

    @property
    def options(self) -> tuple[str, str, bool, bool]:
        """As `Frontalizer.styled` takes them."""
        return self.framing, self.gaze, self.keep_pose, self.retouch

    def detail(self, size: int) -> float:
        """The pixels a centimetre that a portrait of `size` has, in its usual window."""
        return max(size / FRAMINGS[self.framing].span, WORK / SPAN)


USUAL = Style()


class Face(NamedTuple):
    """A head in its photo."""

    photo: Pyramid
    head: Head
    to_source: Floats = _AS_IT_IS
    """2 x 3: from this photo to the one that it was trimmed from."""

    def trimmed(self, detail: float) -> "Face":
        """A copy with only the pixels that a portrait with `detail` pixels a centimetre needs."""
        # A tight photo is framed more closely, and so needs more.
        room = min(self.photo.size) / self.head.scale
        detail *= np.clip(SPAN / room, 1, 1.8)
        image, zoom = self.photo.level(1.15 * detail / self.head.scale)
        # A survey keeps shapes in 32 bits, and a set of one has to give its photo's portrait.
        own = replace(self.head, shape=self.head.shape.astype(np.float32))
        head = own.moved(zooming(zoom))
        centre, reach = matte_placement(head).origin, _REACH * head.scale
        left, top = (centre - reach).clip(0, np.array(image.shape[1::-1]) - 1).astype(int)
        right, bottom = (centre + reach).clip(1).astype(int) + 1
        shift = np.array([[1.0, 0, -left], [0, 1, -top]])
        piece, matrix = image[top:bottom, left:right], compose(shift, zooming(zoom))
        if head.scale > 1.45 * detail and min(piece.shape[:2]) > 1:
            shrink = 1.15 * detail / head.scale
            piece = cv2.resize(piece, None, fx=shrink, fy=shrink)
            matrix = compose(zooming(shrink), matrix)
        back = compose(self.to_source, cv2.invertAffineTransform(matrix))
        return Face(Pyramid(piece.copy()), own.moved(matrix), back)


class Layers(NamedTuple):
    """What a generator that moves pixels knows about its portrait."""

    matte: Pixels
    landmarks: Floats
    """N x 2, in the portrait's pixels."""
    origin: Floats | None
    """Views x 160 x 160 x 2: each view's seen and mirrored share, if the network tells them."""
    surroundings: Callable[[], Pixels]
    """Makes the photo's background, without the person, at the portrait's size."""
    mapping: Mapping
    """To the first view's photo."""


@dataclass(frozen=True)
class Drawing:
    """A generator's portrait, as size x size x 3 RGB, with what is known about it."""

    image: Pixels
    five: Floats
    """Where the image has its eyes, nose and mouth corners."""
    weights: Floats
    """Each view's share."""
    layers: Layers | None = None
    defects: float = 0
    """The chance that it shows a plain defect, if the generator can tell."""

    def reordered(self, order: Sequence[int]) -> "Drawing":
        """The same portrait, with its views in this order."""
        return self._with_views(lambda each: each[list(order)])

    def among(self, used: NDArray[np.bool_]) -> "Drawing":
        """The same portrait as one of more views, of which it has these."""

        def padded(each: Floats) -> Floats:
            result = np.zeros((len(used), *each.shape[1:]), each.dtype)
            result[used] = each
            return result

        return self._with_views(padded)

    def _with_views(self, change: Callable[[Floats], Floats]) -> "Drawing":
        layers = self.layers
        if layers and layers.origin is not None:
            layers = layers._replace(origin=change(layers.origin))
        return replace(self, weights=change(self.weights), layers=layers)


class Generator(Protocol):
    """Encodes each view, combines them, and decodes one portrait. A photo is a set of one."""

    most_views: int
    moves_pixels: bool
    """Whether its drawings have `Layers`."""
    digest: str
    lineages: Sequence[str]
    """Of the recognisers that it was trained with."""
    style: Style

    def styled(self, style: Style) -> "Generator":
        """The same networks, drawing in another style."""
        ...

    def draw(self, faces: Sequence[Face], size: int) -> Drawing: ...
