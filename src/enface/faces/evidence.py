"""How strongly two of the built-in recogniser's templates show one person.

Their cosine cannot tell: blur, darkness, a mask or a profile draws any two faces towards one
embedding. So the directions in which those move a face are taken out, and a pair of faces that
both look poor needs more. `scripts/fit_evidence.py` fits both.
"""

import math
from functools import cache
from statistics import NormalDist

import numpy as np

from enface.arrays import Floats
from enface.zoo.models import SHIPPED

FILE = SHIPPED / "evidence.npz"
WIDTH = 256
"""Of a template."""
FULL = 0.5
"""About the evidence of a good photo with itself."""
STRANGERS = (-0.0600, 0.0990)
"""The offset and slope of clean strangers' evidence, in the normal quantile of its tail."""
_BOTH_POOR = 0.13


@cache
def _fitted() -> dict[str, Floats]:
    with np.load(FILE) as arrays:
        return {name: array.astype(np.float32) for name, array in arrays.items()}


def traits(templates: Floats) -> Floats:
    """For unit templates (N x 256): what tells people apart, and last, the chance of being poor."""
    fitted = _fitted()
    poor = 1 / (1 + np.exp(-(templates @ fitted["poor"] + fitted["poor_bias"])))
    return np.column_stack([templates @ fitted["projection"], poor])


def evidence(first: Floats, second: Floats) -> Floats:
    """N x M, for two arrays of `traits`. About 0 for strangers, however poor their photos."""
    return first[:, :-1] @ second[:, :-1].T - _BOTH_POOR * np.outer(first[:, -1], second[:, -1])


def needed(rate: float, comparisons: int, strangers: tuple[float, float] = STRANGERS) -> float:
    """The evidence that a stranger reaches with chance `rate`, in any of this many comparisons."""
    each = -math.expm1(math.log1p(-rate) / max(comparisons, 1))
    offset, slope = strangers
    return offset - slope * NormalDist().inv_cdf(each)
