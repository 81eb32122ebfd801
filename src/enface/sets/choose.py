"""Which few of a person's views to fuse: sharp ones, from different sides."""

from collections.abc import Sequence

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import TIGHT, five_points
from enface.faces.crop import Pyramid, transform
from enface.faces.head import Head

_NEAR = np.radians(14)
"""Views closer than about this show the same parts of a face."""
_SHARP = 0.3
"""The usual sharpness of a good photo."""
_BLURRED = 0.75
"""A view is blurred below this share of the sharpness of one that shows as much of the face."""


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


def choose(heads: Sequence[Head], sharp: Floats, most: int) -> tuple[list[int], Floats]:
    """Up to `most` views, best first, and for every view whether it was passed over as blurred."""
    rays = np.array([head.rotation[2] for head in heads])
    worth = sharp.clip(1e-3, _SHARP) ** 3 * (1 + sharp) * (0.4 + rays[:, 2].clip(0, 1))
    blurred = np.zeros(len(heads), bool)
    chosen: list[int] = []
    while len(chosen) < most and worth.any():
        chosen.append(best := int(worth.argmax()))
        gaps = np.arccos((rays @ rays[best]).clip(-1, 1))
        covered = rays[:, 2] < rays[best, 2] + 0.15
        blurred |= covered & (sharp < _BLURRED * min(sharp[best], _SHARP))
        worth *= (1 - 0.6 * np.exp(-((gaps / _NEAR) ** 2))) * ~blurred
        worth[best] = 0
    blurred[chosen] = False
    return chosen, blurred
