"""The score at which a match is declared, for a stated rate of false matches."""

import math
from statistics import NormalDist

CALIBRATIONS: dict[tuple[str, str], tuple[float, float]] = {
    ("dda87b942c6dd2cc", "views"): (-0.0428, 0.1903),
    ("dda87b942c6dd2cc", "portrait"): (-0.0045, 0.1662),
    ("dda87b942c6dd2cc", "both"): (-0.0168, 0.1782),
}
"""For a recogniser's digest and a kind of template: the line that `scripts/calibrate.py` fits."""


def threshold_for(calibration: tuple[float, float], rate: float, comparisons: int) -> float:
    """A stranger passes it with chance `rate` in any of this many comparisons.

    In the tail, the inverse tanh of strangers' scores is close to linear in the normal quantile.
    """
    each = -math.expm1(math.log1p(-rate) / max(comparisons, 1))
    offset, slope = calibration
    return math.tanh(offset - slope * NormalDist().inv_cdf(each))
