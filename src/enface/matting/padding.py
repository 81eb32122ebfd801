"""Find the black bars and corners that aligning, rotating or letterboxing adds to a photo.

They are no background: the person goes on behind them, as beyond the photo's own edge.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from enface.arrays import Floats, Pixels

_BLACK, _PURE = 20, 3
"""Levels: the brightest that JPEG leaves a bar at its edge, and further out."""
_FRINGE = 2.0
"""Pixels inside a bar's edge, which it may have darkened."""
_LEAST_LIT, _STRAIGHT = 0.25, 0.95
"""How much of an edge is lit from inside, as a share of the photo's side; and of what is lit a
little further in, how much reaches the edge. A person on a black ground has no such outline."""


class Padding(NamedTuple):
    """What lies beyond some straight edges."""

    edges: Floats = np.zeros((0, 3))
    """For each, its outward unit normal and its offset."""

    @classmethod
    def of(cls, photo: Pixels) -> "Padding":
        """Most RGB photos have none."""
        if photo[[0, 0, -1, -1], [0, -1, 0, -1]].max(1).min() > _BLACK:
            return cls()
        black = cv2.inRange(photo, np.full(3, 0), np.full(3, _BLACK))
        lit = cv2.morphologyEx(cv2.bitwise_not(black), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
        outlines, _ = cv2.findContours(lit, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return cls()
        corners = cv2.approxPolyDP(cv2.convexHull(np.vstack(outlines)), 1.5, True)[:, 0]
        sides = zip(corners, np.roll(corners, -1, 0), strict=True)
        found = [edge for ends in sides if (edge := _edge(photo, lit, *ends)) is not None]
        return cls(np.reshape(found, (-1, 3)))

    def covers(self, grid: Floats) -> NDArray[np.bool_]:
        """For places (H x W x 2) of the photo."""
        covered = np.zeros(grid.shape[:2], bool)
        for edge in self.edges:
            covered |= _beyond(grid, edge) > 0
        return covered

    def nearest(self, grid: Floats, margin: float = 0) -> Floats:
        """The places, moved to `margin` pixels inside each edge if they are not yet."""
        for edge in self.edges:
            grid = grid - (_beyond(grid, edge) + margin).clip(0)[..., None] * edge[:2]
        return grid.astype(np.float32, copy=False)

    def run_on(self, photo: Pixels) -> Pixels:
        """The photo with its last pixels drawn out over the padding."""
        if not len(self.edges):
            return photo
        at = self.nearest(places(*photo.shape[:2]))
        return cv2.remap(photo, at, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)


NONE = Padding()


def places(height: int, width: int) -> Floats:
    """Each pixel's (x, y)."""
    return cv2.merge(list(np.indices((height, width), np.float32)[::-1]))


def _beyond(grid: Floats, edge: Floats) -> Floats:
    return cv2.transform(grid, edge[None])


def _edge(photo: Pixels, lit: Pixels, start: Floats, end: Floats) -> Floats | None:
    """A side of the lit pixels' hull, if padding lies beyond it."""
    corner, length = np.array(lit.shape[::-1]) - 1, np.linalg.norm(end - start)
    if length <= (least := _LEAST_LIT * corner.min()):
        return None
    along = (end - start) / length
    normal = np.array([along[1], -along[0]])
    line = start + np.arange(-corner.sum(), corner.sum())[:, None] * along
    line = line[((line + normal >= 0) & (line + normal <= corner)).all(1)]

    def read(image: Pixels, depth: float) -> Pixels:
        x, y = (line - depth * normal).clip(0, corner).round().astype(int).T
        return image[y, x]

    near, further = read(lit, 2.5) > 0, read(lit, 10) > 0
    if (
        near.sum() <= max(least, _STRAIGHT * further.sum())
        or np.quantile(read(photo, -10), 0.25) > _PURE
    ):
        return None
    return np.append(normal, _FRINGE - np.vdot(normal, start))
