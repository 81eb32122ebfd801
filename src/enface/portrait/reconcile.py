"""Let a view from another day add to the leading one only where the two agree.

Fusion takes each side of the face from the view that shows it best. Across days, that gives half a
pair of glasses, one shut eye, or half a smile. All pictures here are RGBA portraits of the frontal
frame that have been lined up.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.surface import SPAN, frame
from enface.portrait.maps import ramp
from enface.portrait.sketch import resized

_SIDE = 80
_FACE, _MOUTH, _GLASSES = (2, 6.3, 8.5), (5.9, 3.3, 1.7), (-0.5, 7, 2.8)
"""Ovals: the height of the middle, and both radii. The mouth is always the leading view's."""
_DARK = np.float32(25)
"""Levels added to both views, so that noise in a shadow makes no large ratio."""
_ANOTHER_DAY = 0.075
"""The mean difference between two faces, as a log ratio. Those of one sitting differ by .04."""
_MARGIN = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (5, 5))
_CONFLICT = 0.35, 0.6
"""The differences at one place, across which the view gives way to the leading one."""


class Reconciled(NamedTuple):
    """What is fused in a view's place."""

    portrait: Pixels
    kept: Floats
    """A map of the view's own share of it. The rest is the leading view's."""


def reconciled(lead: Pixels, other: Pixels) -> Reconciled | None:
    """The leading view, with another's shades where they agree. None if both are of one sitting."""
    greys = [cv2.cvtColor(x, cv2.COLOR_RGBA2GRAY) + _DARK for x in (lead, other)]
    wanted, own = (np.log(resized(grey, _SIDE)) for grey in greys)
    solid = resized(np.minimum(lead[..., 3], other[..., 3]), _SIDE) > 250
    face = _oval(*_FACE) * solid + np.float32(1e-4)
    light = _blurred((wanted - own) * face, 2) / _blurred(face, 2)
    gaps = abs(own + light - wanted)
    if np.average(gaps, weights=face) < _ANOTHER_DAY:
        return None
    # What gives way on one side does so on both, and with a margin.
    gaps = _blurred(gaps + ~solid, 0.35) * (1 + 0.5 * _oval(*_GLASSES))
    worst = cv2.dilate(np.maximum(gaps, gaps[:, ::-1]), _MARGIN)
    kept = _blurred((_oval(*_FACE) - _oval(*_MOUTH)) * ramp(worst, *_CONFLICT[::-1]), 0.45)
    share, gain = (cv2.resize(x, lead.shape[:2]) for x in (kept, np.exp(light)))
    change = share * (gain * greys[1] - greys[0])
    shades = cv2.merge([change, change, change, np.zeros_like(change)])
    return Reconciled(cv2.add(lead, shades, dtype=cv2.CV_8U), kept)


@cache
def _oval(middle: float, across: float, down: float) -> Floats:
    x, y = np.moveaxis(frame(_SIDE), 2, 0)
    return ramp(np.hypot(x / across, (y - middle) / down), 1.15, 0.9)


def _blurred(image: Floats, centimetres: float) -> Floats:
    return cv2.GaussianBlur(image, (0, 0), centimetres * _SIDE / SPAN)
