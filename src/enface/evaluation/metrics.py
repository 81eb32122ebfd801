"""The measures, and their 95% confidence intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy import linalg, stats

from enface.arrays import Floats, Pixels

_RESAMPLES = 1000


class Estimate(NamedTuple):
    """A value with its 95% confidence interval."""

    value: float
    low: float | None
    """None where there is too little data for an interval."""
    high: float | None


def ranks(scores: Floats, mated: Floats) -> Floats:
    """For probes x gallery, each probe's best mate's rank. A tie counts against the mate."""
    own = np.where(mated, scores, -np.inf).max(1, keepdims=True)
    return np.where((scores == 0).all(1), np.inf, 1 + ((scores >= own) & ~mated).sum(1))


def tpir(scores: Floats, mated: Floats, fpir: float) -> float:
    """The share of enrolled probes that rank first, over the threshold that gives this FPIR."""
    enrolled = mated.any(1)
    strangers = np.sort(scores[~enrolled].max(1))[::-1]
    threshold = strangers[max(round(fpir * len(strangers)), 1) - 1]
    scores, mated = scores[enrolled], mated[enrolled]
    return float(((ranks(scores, mated) == 1) & (scores.max(1) >= threshold)).mean())


def verified(scores: Floats, same: Floats, folds: Floats) -> Floats:
    """Whether each pair is judged right, at the best threshold of the other folds."""
    right = np.zeros(len(scores), bool)
    for fold in np.unique(folds):
        order = np.argsort(scores[folds != fold], kind="stable")
        others, truth = scores[folds != fold][order], same[folds != fold][order]
        # Raising the threshold past a pair gains one if its people differ, and else loses one.
        gains = np.concatenate([[0], np.cumsum(1 - 2 * truth.astype(int))])
        edges = np.concatenate([[-np.inf], others, [np.inf]])
        cut = np.where(edges[1:] > edges[:-1], gains, -len(scores)).argmax()
        threshold = (edges[cut] + edges[cut + 1]) / 2
        right[folds == fold] = (scores[folds == fold] > threshold) == same[folds == fold]
    return right


def mse(a: Pixels, b: Pixels) -> float:
    """The set paper's eq. 12, of pixels in 0..1."""
    return float(np.square((a.astype(float) - b) / 255).mean())


def ssim(a: Pixels, b: Pixels) -> float:
    """Eq. 13, with Wang et al.'s 11 x 11 Gaussian window."""

    def mean(x: Floats) -> Floats:
        return cv2.GaussianBlur(x, (11, 11), 1.5)[5:-5, 5:-5]

    x, y = a / 255, b / 255
    product, squares = mean(x) * mean(y), mean(x) ** 2 + mean(y) ** 2
    light = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * (mean(x * y) - product) + 0.03**2) / (mean(x * x + y * y) - squares + 0.03**2)
    return float((light * structure).mean())


def frechet(a: Floats, b: Floats) -> float:
    """Eq. 14, corrected, between two sets of features.

    With covariances R₁ᵀR₁ and R₂ᵀR₂, the trace of the root is the nuclear norm of R₁R₂ᵀ, which is
    exact with fewer samples than features too.
    """
    a, b = a.astype(float), b.astype(float)
    first, second = (
        linalg.qr((x - x.mean(0)) / np.sqrt(len(x) - 1), mode="economic")[1] for x in (a, b)
    )
    spread = np.square(first).sum() + np.square(second).sum()
    spread -= 2 * np.linalg.norm(first @ second.T, "nuc")
    return float(np.square(a.mean(0) - b.mean(0)).sum() + spread)


def frechet_estimate(a: Floats, b: Floats) -> Estimate:
    """Resampling biases the distance upwards, so only the resamples' spread is used."""
    rng = np.random.default_rng(0)
    resampled = [frechet(rng.choice(a, len(a)), rng.choice(b, len(b))) for _ in range(20)]
    value, reach = frechet(a, b), 1.96 * float(np.std(resampled, ddof=1))
    return Estimate(value, max(value - reach, 0), value + reach)


def by_people(values: Floats, people: Sequence[str]) -> Estimate:
    """The mean, with a bootstrap over people: one person's photos are not independent."""
    _, owner, counts = np.unique(people, return_inverse=True, return_counts=True)
    if len(counts) < 2:
        return Estimate(float(np.mean(values)), None, None)
    sums, rng = np.bincount(owner, values), np.random.default_rng(0)
    draws = (rng.integers(len(counts), size=len(counts)) for _ in range(_RESAMPLES))
    low, high = np.percentile([sums[d].sum() / counts[d].sum() for d in draws], [2.5, 97.5])
    return Estimate(float(np.mean(values)), float(low), float(high))


def share_by_people(hits: Floats, people: Sequence[str]) -> Estimate:
    """In percent. At least as wide as Wilson's interval, since a bootstrap of 100% has no width."""
    value, low, high = by_people(hits.astype(float), people)
    wilson = stats.binomtest(int(hits.sum()), len(hits)).proportion_ci(method="wilson")
    low, high = min(wilson.low, 1 if low is None else low), max(wilson.high, high or 0)
    return Estimate(100 * value, 100 * float(low), 100 * float(high))


def over_splits(values: Sequence[float]) -> Estimate:
    """The mean of percentages, with Student's interval."""
    mean = float(np.mean(values))
    if len(values) < 2:
        return Estimate(mean, None, None)
    reach = float(stats.t.ppf(0.975, len(values) - 1) * stats.sem(values))
    return Estimate(mean, max(mean - reach, 0), min(mean + reach, 100))
