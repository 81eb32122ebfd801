"""Find where the mirrored side of the neck meets the photo's own with the least visible seam."""

from functools import cache

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.portrait.maps import WHOLE, WIDE, blurred, ramp, wide_frame

_JAW = 3.5, 8.0
"""The point of the far jaw from which rays run to the seam, in centimetres."""
_RAYS, _STEPS, _STEP = 64, 48, 0.4
_ANGLES = np.linspace(-0.6 * np.pi, 1.1 * np.pi, _RAYS, dtype=np.float32)
"""From inside the face, through the far side and down, back into the face."""
_DARK = 64
"""Levels added to a pair's sum, since a change in a shadow is hard to see."""


def mismatch(colours: Pixels) -> Floats:
    """How plain a seam between a wide RGB map and its mirror image would be at each place."""
    twin, mean = cv2.flip(colours, 1), np.full((1, 3), 1 / 3)
    change, level = (
        cv2.transform(x.astype(np.float32), mean) for x in (cv2.absdiff(colours, twin), colours)
    )
    return blurred(change / (_DARK + level + level[:, ::-1]), 0.4) + 0.01


def jaw_patch(border: Floats, area: Floats) -> Floats:
    """A wide map in 0..1 of the cheapest patch around the far jaw, by dynamic programming.

    The wide maps give the cost of a centimetre of its border, and of a square centimetre of it.
    """
    border, area = cv2.split(cv2.remap(cv2.merge([border, area]), _rays(), None, cv2.INTER_LINEAR))
    arcs = _STEP * np.arange(_STEPS) * (_ANGLES[1] - _ANGLES[0])
    endings = arcs * border + (arcs * area * _STEP).cumsum(1)
    along = (_STEP * border).cumsum(1)
    totals, choices = endings[0], []
    for ending, run in zip(endings[1:], along[1:], strict=True):
        ways = totals + abs(run[:, None] - run)
        choices.append(ways.argmin(1))
        totals = ending + ways.min(1)
    path = [totals.argmin()]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    radii, angles = _polar()
    reach = np.interp(angles, _ANGLES, _STEP * np.array(path[::-1]))
    return blurred(ramp(radii - reach, 0.4, -0.4), 0.5)


@cache
def _rays() -> Floats:
    """For each ray and step along it, the pixel of a wide map."""
    places = np.exp(1j * _ANGLES)[:, None] * _STEP * np.arange(_STEPS) + complex(*_JAW)
    at = cv2.transform(np.dstack([places.real, places.imag]), WHOLE.matrix(WIDE))
    return at.astype(np.float32)


@cache
def _polar() -> tuple[Floats, Floats]:
    x, y = (m - centre for m, centre in zip(wide_frame(), _JAW, strict=True))
    return np.hypot(x, y), (np.arctan2(y, x) + 0.75 * np.pi) % (2 * np.pi) - 0.75 * np.pi
