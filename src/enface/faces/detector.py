"""Propose faces of any size and roll with the detector network."""

from collections.abc import Iterator

import cv2
import numpy as np

from enface.arrays import Pixels
from enface.faces.crop import OUTSIDE, Pyramid
from enface.faces.head import Placement
from enface.zoo.models import Network

STRIDE = 8
SCALES = (0.9, 3.6)
"""The head sizes that the network knows, in pixels per centimetre: faces 17 to 68 px high."""

_STEP = 2.8
_FIRST_SIDE = 52
"""The first level's shorter side: a face that fills the photo is then within `SCALES`."""
_TILE, _MARGIN = 640, 48
_THRESHOLD = 0.2


def zooms(height: int, width: int) -> Iterator[float]:
    """The zooms that find ever smaller faces, ending at the photo's own resolution."""
    zoom = min(_FIRST_SIDE / min(height, width), 1.0)
    while zoom < 0.8:
        yield zoom
        zoom *= _STEP
    yield min(zoom, 1.0)


class Detector:
    """The shipped detector, which looks for faces of one size in each level of a pyramid."""

    def __init__(self, network: Network) -> None:
        self._network = network

    def propose(self, image: Pyramid, zoom: float) -> list[tuple[float, Placement]]:
        """Scored guesses, best first, at faces that have a known size after `zoom`."""
        level, level_zoom = image.level(zoom * 1.59)
        factor = zoom / level_zoom
        if factor != 1:
            level = cv2.resize(level, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        guesses = [
            (score, Placement((place.origin + 0.5) / zoom - 0.5, place.scale / zoom, place.roll))
            for top in range(0, level.shape[0], _TILE)
            for left in range(0, level.shape[1], _TILE)
            for score, place in self._scan(level, left, top)
        ]
        return sorted(guesses, key=lambda guess: -guess[0])

    def _scan(self, level: Pixels, left: int, top: int) -> Iterator[tuple[float, Placement]]:
        """One tile with a margin, so that memory does not grow with the photo."""
        x, y = max(left - _MARGIN, 0), max(top - _MARGIN, 0)
        tile = level[y : top + _TILE + _MARGIN, x : left + _TILE + _MARGIN]
        bottom, right = (16 + -side % 16 for side in tile.shape[:2])
        tile = cv2.copyMakeBorder(tile, 16, bottom, 16, right, cv2.BORDER_CONSTANT, value=OUTSIDE)
        (scores,), (cells,) = self._network(image=tile[None])
        peaks = (scores > _THRESHOLD) & (scores == cv2.dilate(scores, np.ones((3, 3), np.uint8)))
        for row, column in np.argwhere(peaks):
            dx, dy, log_scale, cos, sin = cells[row, column].tolist()
            origin = (np.array([column + dx, row + dy]) + 0.5) * STRIDE - 0.5 + [x - 16, y - 16]
            yield (
                float(scores[row, column]),
                Placement(origin, np.exp(log_scale), np.arctan2(sin, cos)),
            )
