"""Find the faces in a photo: the detector proposes, and the geometry network confirms."""

import numpy as np

from enface.faces.crop import Pyramid
from enface.faces.detector import Detector, zooms
from enface.faces.geometry import Geometry
from enface.faces.head import Head, Placement
from enface.zoo.models import Network

_THOROUGH_SIDE = 300
"""A search that has found a face ends at the first level whose longer side has this many pixels."""
_MAX_MISSES = 24
"""A level is left after this many of its guesses, taken best first, prove to be no face."""
_SMALLEST_SCALE = 0.9


class Finder:
    def __init__(self, networks: dict[str, Network]) -> None:
        self.detector = Detector(networks["detector"])
        self.geometry = Geometry(networks["geometry"])

    def find(self, image: Pyramid, at_least: float = 1) -> list[Head]:
        """The heads in a photo, largest first.

        The search goes from large faces to small ones. It goes past those about a twentieth of
        the photo's longer side only until it has `at_least` of them.
        """
        height, width = image.levels[0].shape[:2]
        heads: list[Head] = []
        for zoom in zooms(height, width):
            heads += self._search(image, zoom, heads)
            if len(heads) >= at_least and zoom * max(height, width) >= _THOROUGH_SIDE:
                break
        return sorted(heads, key=lambda head: -head.scale)

    def _search(self, image: Pyramid, zoom: float, known: list[Head]) -> list[Head]:
        found: list[Head] = []
        misses = 0
        for score, place in self.detector.propose(image, zoom):
            if misses == _MAX_MISSES:
                break
            if _is_taken(place, known + found):
                continue
            head, belief = self.geometry.locate(image, place)
            if not _is_face(score, belief) or head.scale < _SMALLEST_SCALE:
                misses += 1
            elif not _is_taken(head.placement, known + found):
                found.append(head)
        return found


def _is_face(score: float, belief: float) -> bool:
    """A weak guess of the detector needs a near-certain geometry network."""
    return belief > (0.7 if score > 0.65 else 0.995)


def _is_taken(place: Placement, heads: list[Head]) -> bool:
    """Whether a face here would be one of these heads, or a part of one."""
    return any(
        np.linalg.norm(place.origin - head.placement.origin) < 8 * max(place.scale, head.scale)
        for head in heads
    )
