"""The cosine at which a match is declared, for a stated rate of false matches."""

import numpy as np

from enface.arrays import Floats
from enface.faces.evidence import FULL, evidence, needed, traits

CALIBRATED = "dda87b942c6dd2cc"
"""How the digest of the recogniser begins that `enface.faces.evidence` was fitted to."""
LINES = {"views": (0.0256, 0.0805), "portrait": (0.0409, 0.0781), "both": (0.0297, 0.0802)}
"""For each kind of template, the line that `scripts/calibrate.py` fits."""
TOO_POOR = 1.0
"""The threshold of a template that shows too little of anyone to be matched."""
_LEAST_OWN = 1.15
"""Against itself, a usable template has this many times the evidence that a match needs."""


def threshold_for(probe: Floats, nearest: Floats, kind: str, rate: float, count: int) -> float:
    """The cosine that these two templates need, if a stranger is to pass with chance `rate`.

    `count` is the number of templates that the probe was compared with.
    """
    pair, bar = traits(np.stack([probe, nearest])), needed(rate, count, LINES[kind])
    own, found = evidence(pair[:1], pair)[0]
    if own < _LEAST_OWN * bar:
        return TOO_POOR
    return min(float(probe @ nearest + (bar - found) / FULL), 0.9999)
