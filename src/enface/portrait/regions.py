"""Named parts of the frontal frame, in its pixels at the portrait network's size of 160."""

from types import EllipsisType
from typing import NamedTuple

from enface.portrait.maps import FRAME, Window
from enface.portrait.projection import WORK


class Region(NamedTuple):
    """A rectangle of the frontal frame, in pixels at 160 px."""

    top: int
    bottom: int
    left: int
    right: int

    def at(self, size: int = WORK) -> tuple[EllipsisType, slice, slice]:
        """The index of this region in maps of ... x `size` x `size`."""
        top, bottom, left, right = (edge * size // WORK for edge in self)
        return ..., slice(top, bottom), slice(left, right)

    def moved(self, window: Window, size: int) -> "Region":
        """The same rectangle in the pixels of another window."""
        zoom = size / window.span * FRAME.span / WORK
        down, across = (FRAME.top - window.top) * size / window.span, (size - zoom * WORK) / 2
        starts = down, down, across, across
        return Region(*(round(a + zoom * edge) for a, edge in zip(starts, self, strict=True)))


FACE = Region(30, 126, 32, 128)
"""What the `TIGHT` alignment shows."""
WHOLE_FACE = Region(24, 136, 32, 128)
"""From the hairline to the chin."""
FEATURES = Region(56, 128, 48, 112)
"""From the brows to below the mouth."""
MID_FACE = Region(70, 116, 56, 104)
"""Nose and cheeks, which give the skin's tone."""
FOREHEAD = Region(36, 70, 56, 104)
NEAR_CHEEK = Region(84, 100, 56, 72)
NEAR_TEMPLE = Region(44, 66, 33, 43)
"""Where most people have hair."""
