"""How good a likeness a photo's face can give, and what stands in the way."""

from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import TIGHT, five_points
from enface.faces.crop import Pyramid, transform
from enface.faces.head import Head
from enface.faces.landmarks import FEATURES

SHARP = 0.3
"""The usual sharpness of a good photo."""
MIN_CONFIDENCE = 0.35
_BEST = 0.9
_COSTS = {
    "too small": 0.53,
    "too blurred": 0.55,
    "cut off by the photo's edge": 0.24,
    "hidden or hard to make out": 1.44,
    "turned too far": 0.11,
}
"""What each of `flaws` takes off the best likeness, as `scripts/fit_confidence.py` fits it."""
_TURNED_AWAY = 100
"""Degrees. The networks have seen no larger turn, and 20 more hide the eye and the mouth."""
_TINY = 1.3
"""Pixels a centimetre, for a face 24 px high. Below it, likeness falls faster than the fit says."""
_EXPOSURE_COST = (15, 36, 50, 75), (0.9, 0.6, 0.15, 0)
"""The levels that the face's crop reaches, and what so few take off."""


class Quality(NamedTuple):
    """How good a portrait one face can give."""

    confidence: float
    """The expected cosine between the portrait and a real frontal photo, from 0 to 1."""
    flaw: str
    """What lowers it most."""

    def given(self, defects: float) -> float:
        """The confidence of a portrait with this chance of a plain defect.

        Defects lower it towards the usual minimum, but never below: they spoil looks, not likeness.
        """
        return round(self.confidence - 0.9 * defects * max(0, self.confidence - MIN_CONFIDENCE), 2)


def sharpness(photo: Pyramid, head: Head) -> tuple[float, Pixels]:
    """The face's fine detail against its coarse contrast, and the crop that it is measured in."""
    matrix = TIGHT.matrix(five_points(head.points))
    crop = photo.crop(matrix, TIGHT.side)
    inside = np.zeros(crop.shape[:2], np.uint8)
    outline = transform(matrix, 0.8 * head.points[:, :2] + 0.2 * head.points[:, :2].mean(0))
    cv2.fillConvexPoly(inside, cv2.convexHull(outline.round().astype(np.int32)), 1)
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY).astype(np.float32)
    fine, middle, coarse = (cv2.GaussianBlur(grey, (0, 0), sigma) for sigma in (0.7, 1.4, 4))
    detail, contrast = (cv2.mean(abs(band), inside)[0] for band in (fine - middle, middle - coarse))
    return detail / (contrast + 1), crop


def flaws(photo: Pyramid, head: Head, sharp: float) -> Floats:
    """In the order of `_COSTS`; 0 for a large, sharp, whole and frontal face."""
    features = head.points[FEATURES, :2]
    outside = ((features < 0) | (features > photo.size)).any(1).mean()
    small = max(0, 1 - head.scale / 3)
    blurred = max(0, 1 - sharp / SHARP - 0.75 * small) ** 2  # Beyond what its size explains.
    return np.array([small**2, blurred, outside, max(0, head.doubt - 0.06), (head.turn / 90) ** 2])


def assess(photo: Pyramid, head: Head, sharp: float) -> Quality:
    """Judge a face before it is drawn. `sharp` is its `sharpness`."""
    costs = flaws(photo, head, sharp) * [*_COSTS.values()]
    costs[0] += max(0, _TINY - head.scale)
    costs[-1] += max(0, head.turn - _TURNED_AWAY) / 40
    # The whole crop counts, with its eyes, teeth and highlights, so dark skin is no dark photo.
    crop = photo.crop(TIGHT.matrix(five_points(head.points)), TIGHT.side, cv2.BORDER_REPLICATE)
    darkest, brightest = np.percentile(crop[::2, ::2].max(2), (0.5, 99.5))
    exposure = {"too dark": brightest, "too washed out": 1.3 * (brightest - darkest)}
    poor = min(exposure, key=lambda name: exposure[name]) if darkest > 40 else "too dark"
    causes = dict(zip(_COSTS, costs, strict=True))
    causes[poor] = np.interp(exposure[poor], *_EXPOSURE_COST)
    confidence = max(0.0, float(_BEST - sum(causes.values())))
    return Quality(round(confidence, 2), max(causes, key=lambda name: causes[name]))
