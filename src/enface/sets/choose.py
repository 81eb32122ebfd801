"""Which few of a person's views to fuse: sharp ones, from different sides."""

from collections.abc import Sequence

import numpy as np

from enface.arrays import Floats
from enface.faces.head import Head
from enface.faces.quality import SHARP

_NEAR = np.radians(14)
"""Views closer than about this show the same parts of a face."""
_LEAD = 30
"""Degrees of turn that cost the first pick most of its worth."""
_BLURRED = 0.75
"""A view is blurred below this share of the sharpness of one that shows as much of the face."""


def choose(heads: Sequence[Head], sharp: Floats, most: int) -> tuple[list[int], Floats]:
    """Up to `most` views, best first, and for every view whether it was passed over as blurred."""
    rays = np.array([head.rotation[2] for head in heads])
    worth = sharp.clip(1e-3, SHARP) ** 3 * (1 + sharp) * (0.4 + rays[:, 2].clip(0, 1))
    leads = np.exp([-head.turn / _LEAD for head in heads])
    blurred = np.zeros(len(heads), bool)
    chosen: list[int] = []
    while len(chosen) < most and worth.any():
        chosen.append(best := int((worth if chosen else worth * leads).argmax()))
        gaps = np.arccos((rays @ rays[best]).clip(-1, 1))
        covered = rays[:, 2] < rays[best, 2] + 0.15
        blurred |= covered & (sharp < _BLURRED * min(sharp[best], SHARP))
        worth *= (1 - 0.6 * np.exp(-((gaps / _NEAR) ** 2))) * ~blurred
        worth[best] = 0
    blurred[chosen] = False
    return chosen, blurred
