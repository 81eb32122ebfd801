"""Which of a set's views leads, and so gives the portrait its hair, clothes and expression.

The sharpest view is no better than the others on average: it may shout, blink, wear sunglasses or
have a poor matte. So each is judged once it is matted and turned. The costs are set by hand, in
units of the cosine between a portrait and a real frontal photo.
"""

import math

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import five_points
from enface.faces.landmarks import indices
from enface.faces.quality import assess, sharpness
from enface.faces.surface import frame
from enface.portrait.blemish import expected_defects, signs
from enface.portrait.compose import Composition
from enface.portrait.drawing import Face
from enface.portrait.maps import FRAME
from enface.portrait.monochrome import tones_of
from enface.portrait.seen import Seen
from enface.portrait.sketch import resized

_LIDS, _LIPS = (indices(159), indices(145)), (indices(13), indices(14))
"""The upper and the lower ones."""
_SIDE = 80


def worth(face: Face, seen: Seen, portrait: Pixels, likeness: float, detail: float) -> float:
    """How well a view would lead.

    Args:
        face: The view.
        seen: The same, matted.
        portrait: Its own portrait of the frontal frame.
        likeness: That portrait's cosine to the whole set.
        detail: The pixels a centimetre that the set's portrait is to have.
    """
    photo, head, _ = face
    eyes, mouth = (np.mean(head.shape[b, 1] - head.shape[a, 1]) for a, b in (_LIDS, _LIPS))
    costs = {
        "defects": 0.06 * math.log1p(expected_defects(signs(seen, Composition(seen), FRAME))),
        "too small": 0.04 * max(math.log(detail / head.scale), 0),
        "nod": 0.002 * abs(math.degrees(head.angles[1])),
        "blink": max(0.7 - eyes, 0),
        "open mouth": 0.05 * max(mouth - 0.5, 0),
        "sunglasses": 0.3 * max(_shade(portrait, five_points(head.shape)) - 0.3, 0),
        "no colour": 0.1 * (tones_of(seen.cutout) is not None),
    }
    confidence = assess(photo, head, sharpness(photo, head)[0]).confidence
    return float(confidence + 0.5 * likeness - sum(costs.values()))


def _shade(portrait: Pixels, five: Floats) -> float:
    """The log of how much brighter the cheeks are than what lies just below the eyes."""
    grey = cv2.cvtColor(resized(portrait, _SIDE), cv2.COLOR_RGB2GRAY) + 20.0
    x, y = np.moveaxis(frame(_SIDE), 2, 0)
    x, y = abs(x), y - five[:2, 1].mean()
    lenses = np.hypot((x - abs(five[:2, 0]).mean()) / 1.6, y - 0.9) < 1.1
    cheeks = np.hypot(x - 3.5, y - 4.2) < 1
    return math.log(grey[cheeks].mean() / grey[lenses].mean())
