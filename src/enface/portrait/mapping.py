"""Carry points between a portrait and the photo that it was made from."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from enface.arrays import Floats
from enface.faces.crop import transform, zooming
from enface.portrait.maps import WHOLE, Window, ramp, wide_frame
from enface.portrait.projection import Projection
from enface.portrait.surround import Surround

_SIDE = 192
_SEARCH_STEP = 2


@dataclass(frozen=True)
class Mapping:
    """It follows the head's surface, also where the portrait is mirrored or painted."""

    view: Projection
    surround: Surround | None
    """None for a profile."""
    flow: Floats
    """A wide map of the shifts by which the composed portrait was finished."""
    window: Window
    size: int
    to_source: Floats
    """2 x 3: from the pixels that the view was made of to the whole photo's."""

    def to_photo(self, points: Floats) -> Floats:
        """N x 2, from the portrait's pixels. NaN for a point outside the portrait."""
        places = transform(zooming(_SIDE / self.size), points)
        inside = (abs(places - (_SIDE - 1) / 2) <= _SIDE / 2).all(1, keepdims=True)
        return np.where(inside, _read(self._grid[..., :2], places), np.nan)

    def from_photo(self, points: Floats) -> Floats:
        """N x 2, to the portrait's pixels. NaN for a point that the portrait does not show."""
        grid, hidden = self._grid[..., :2], self._grid[..., 2]
        slopes = np.concatenate(np.gradient(grid, axis=(1, 0)), 2)
        step = float(np.median(np.linalg.norm(slopes[..., 2:], axis=2)))
        # A hidden place of the head lies on the same pixel as the one that hides it.
        knots = np.dstack([grid, 30 * step * hidden])[::_SEARCH_STEP, ::_SEARCH_STEP]
        wanted = np.pad(np.nan_to_num(points), ((0, 0), (0, 1))).astype(np.float32)
        nearest = cv2.BFMatcher().match(wanted, knots.reshape(-1, 3)) if len(points) else ()
        rows, columns = np.divmod([match.trainIdx for match in nearest], len(knots))
        places = _SEARCH_STEP * np.column_stack([columns, rows]).astype(float)
        for _ in range(4):
            inverse = np.linalg.pinv(_read(slopes, places).reshape(-1, 2, 2), 0.02)
            places += np.einsum("ni,nij->nj", wanted[:, :2] - _read(grid, places), inverse).clip(
                -2, 2
            )
        found = np.linalg.norm(_read(grid, places) - points, axis=1, keepdims=True) < 2 * step
        return np.where(found, transform(zooming(self.size / _SIDE), places), np.nan)

    def grid(self, size: int) -> Floats:
        """The photo's (x, y) for each pixel of the portrait at `size`."""
        return cv2.resize(np.ascontiguousarray(self._grid[..., :2]), (size, size))

    @cached_property
    def _grid(self) -> Floats:
        """For each pixel of the portrait at `_SIDE`: the photo's (x, y), and how hidden that is."""
        cues = self.view.cues
        hidden = np.maximum(ramp(cues[..., 1], 0, 0.5), ramp(cues[..., 0], 0.15, 0))
        at = self.window.read(np.dstack(wide_frame()) + self.flow, _SIDE, WHOLE)
        grid = _sampled(np.dstack([self.view.grid, hidden]), Window(), at)
        if around := self.surround:
            wide = np.dstack([around.grid, around.hidden, ramp(around.beyond_face, -0.5, 1)])
            wide = _sampled(wide, WHOLE, at)
            grid += wide[..., 3:] * (wide[..., :3] - grid)
        grid[..., :2] = transform(self.to_source, grid[..., :2])
        return grid[:, ::-1] if self.view.mirrored else grid


def _sampled(source: Floats, window: Window, at: Floats) -> Floats:
    """A map of `window`, read at head-space places (H x W x 2)."""
    places = cv2.transform(at, window.matrix(len(source)))
    return cv2.remap(source, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _read(source: Floats, places: Floats) -> Floats:
    """A square map at N x 2 places, exactly bilinear, which `cv2.remap` is not."""
    places = np.nan_to_num(places).clip(-0.5, len(source) - 0.5)
    corner = places.astype(int).clip(0, len(source) - 2)
    (x, y), (across, down) = corner.T, (places - corner).T[..., None]
    top, bottom = ((1 - across) * source[r, x] + across * source[r, x + 1] for r in (y, y + 1))
    return (1 - down) * top + down * bottom
