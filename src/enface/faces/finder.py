"""Find the faces in a photo: a detector proposes, and the geometry network confirms."""

import math
from collections.abc import Sequence

import numpy as np

from enface.arrays import Floats
from enface.faces.crop import Pyramid
from enface.faces.detector import Detector, zooms
from enface.faces.geometry import Geometry
from enface.faces.head import SKULL_CENTRE, Head, Placement
from enface.faces.other_detectors import open_detector
from enface.zoo.models import Models

_THOROUGH_SIDE = 300
"""A search that has found a face ends at the first level whose longer side has this many pixels."""
_MAX_MISSES = 24
"""A level is left after this many of its guesses, taken best first, prove to be no face."""
_SMALLEST_SCALE = 0.9
_STARTS = (1, 0), (0.7, 0), (1.35, 0), (0.5, 0), (1, 1), (1, -1), (1, 2)
"""Zooms and quarter turns to try at a given place: boxes are drawn in many ways."""
_PLAINLY_NONE, _CERTAIN = 0.05, 0.995
_SKULL_RADIUS = 9.0
"""Centimetres."""


class Finder:
    """Gives the heads in a photo: by a search, at a given place, or from a video's last frame."""

    def __init__(self, models: Models, detector: str | None = None) -> None:
        """`detector` names another maker's, to use in place of the one in `models`."""
        self.other = open_detector(detector, models.device, models.threads) if detector else None
        self.detector = Detector(models["detector"])
        self.geometry = Geometry(models["geometry"])

    def find(self, image: Pyramid, at_least: float = 1, known: Sequence[Head] = ()) -> list[Head]:
        """The heads in a photo, with the `known` ones, largest first.

        The search goes from large faces to small ones. It goes past those about a twentieth of
        the photo's longer side, and to faint ones far smaller than a known one, only until it has
        `at_least` of them.
        """
        width, height = image.size
        heads = list(known)
        if self.other:
            for place in self.other.propose(image):
                heads += self._confirmed(image, place, heads, 0.05)
        # A last look for other faces needs no more than this halving, which is quick to make.
        enough = 2.0 ** math.ceil(math.log2(_THOROUGH_SIDE / max(height, width)))
        for zoom in () if self.other else zooms(height, width):
            is_found = 0 < at_least <= len(heads)
            self._search(image, min(zoom, enough) if is_found else zoom, heads, at_least)
            if len(heads) >= at_least and zoom * max(height, width) >= _THOROUGH_SIDE:
                break
        return _by_size(heads, image)

    def follow(self, image: Pyramid, heads: Sequence[Head], flip: bool) -> list[Head]:
        """Those of the previous frame's heads that are still there."""
        found: list[Head] = []
        for before in heads:
            head, belief = self.geometry.follow(image, before.placement, flip)
            if belief > 0.7 and _is_new(head, found):
                found.append(head)
        return _by_size(found, image)

    def in_box(self, image: Pyramid, box: Floats) -> list[Head]:
        """The head that a data set's box (x, y, width, height) marks, if it is there."""
        place = Placement.of_box(box)
        heads = self._confirmed(image, place, [], 0.5) or self.find(image)
        near = [head for head in heads if _is_taken(place, [head])]
        return near[:1]

    def at(self, image: Pyramid, place: Placement) -> list[Head]:
        """The head that the user says is here, with no search, unless there is plainly none."""
        best: tuple[float, list[Head]] = _PLAINLY_NONE, []
        for zoom, roll in _STARTS:
            start = Placement(place.origin, zoom * place.scale, place.roll + roll * math.pi / 2)
            head, belief = self.geometry.locate(image, start)
            if belief > best[0] and _is_taken(place, [head]):
                best = belief, [head]
            if best[0] > 0.7:
                break
        return best[1]

    def _search(self, image: Pyramid, zoom: float, heads: list[Head], at_least: float) -> None:
        misses = 0
        for score, place in self.detector.propose(image, zoom):
            if misses == _MAX_MISSES:
                break
            is_minor = score < 0.5 and any(head.scale > 3 * place.scale for head in heads)
            if not (is_minor and len(heads) >= at_least) and not _is_taken(place, heads):
                # A weak guess of the detector needs a near-certain geometry network.
                found = self._confirmed(image, place, heads, 0.7 if score > 0.65 else _CERTAIN)
                if not (found or heads) and score > 0.6 and math.cos(place.roll) < -0.7:
                    # The detector can take a close-up of a profile for a head upside down.
                    upright = Placement(place.origin, place.scale, place.roll + math.pi)
                    found = self._confirmed(image, upright, heads, _CERTAIN)
                heads += found
                misses += not found

    def _confirmed(
        self, image: Pyramid, place: Placement, known: list[Head], needed: float
    ) -> list[Head]:
        head, belief = self.geometry.locate(image, place)
        return [head] if belief > needed and _is_new(head, known) else []


def _by_size(heads: list[Head], image: Pyramid) -> list[Head]:
    """Only what the photo shows of a head counts, so that a bystander at its edge comes later."""

    def area(head: Head) -> float:
        corners = head.project(SKULL_CENTRE) + head.scale * _SKULL_RADIUS * np.array([[-1], [1]])
        return float(np.ptp(corners.clip(0, image.size), axis=0).prod())

    return sorted(heads, key=area, reverse=True)


def _is_new(head: Head, known: list[Head]) -> bool:
    return head.scale >= _SMALLEST_SCALE and not _is_taken(head.placement, known)


def _is_taken(place: Placement, heads: list[Head]) -> bool:
    """Whether a face here would be one of these heads, or a part of one."""
    return any(
        np.linalg.norm(place.origin - head.placement.origin) < 8 * max(place.scale, head.scale)
        for head in heads
    )
