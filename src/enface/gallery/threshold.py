"""The cosine at which a match is declared, for a stated rate of false matches."""

import json

import numpy as np

from enface.arrays import Floats
from enface.faces.evidence import FULL, evidence, needed, traits
from enface.zoo.models import SHIPPED

CALIBRATION = SHIPPED / "calibration.json"
"""What `scripts/ship.py` fits, with the digests of the files that it was fitted to."""
_FITTED = json.loads(CALIBRATION.read_text())
CALIBRATED: str = _FITTED["files"]["recogniser.onnx"]
"""The digest of the recogniser for which the thresholds hold."""
LINES = {kind: (offset, slope) for kind, (offset, slope) in _FITTED["lines"].items()}
"""For each kind of template, strangers' evidence against the normal quantile of its tail."""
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
