"""Each measure against an independent implementation."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("scipy", reason="needs the train extra")

from scipy import linalg, stats
from skimage.metrics import mean_squared_error, structural_similarity
from sklearn.metrics import roc_curve, top_k_accuracy_score

from enface.evaluation import metrics

generators = st.integers(0, 10**6).map(np.random.default_rng)


@given(generators)
def test_mse_and_ssim(rng):
    a = rng.integers(0, 256, (24, 30, 3), np.uint8)
    b = (a * rng.random() + rng.normal(20, 30, a.shape)).clip(0, 255).astype(np.uint8)
    options = {"gaussian_weights": True, "use_sample_covariance": False, "channel_axis": 2}
    assert metrics.ssim(a, b) == pytest.approx(structural_similarity(a, b, **options))
    assert metrics.mse(a, b) == pytest.approx(mean_squared_error(a / 255, b / 255))


@given(generators, st.sampled_from([4, 40]))
def test_frechet(rng, count):
    a, b = rng.normal(size=(count, 6)) @ rng.normal(size=(6, 6)), rng.normal(1, 2, (30, 6))
    first, second = np.cov(a.T), np.cov(b.T)
    roots = np.sqrt(linalg.eigvals(first @ second).real.clip(0)).sum()
    expected = np.square(a.mean(0) - b.mean(0)).sum() + np.trace(first + second) - 2 * roots
    assert metrics.frechet(a, b) == pytest.approx(expected, rel=1e-6)


@given(generators, st.sampled_from([1, 5, 10]))
def test_ranks(rng, k):
    truth = rng.integers(0, 15, 40)
    mated = np.eye(15, dtype=bool)[truth]
    scores = rng.normal(size=mated.shape) + mated
    expected = top_k_accuracy_score(truth, scores, k=k, labels=range(15))
    assert (metrics.ranks(scores, mated) <= k).mean() == pytest.approx(expected)


def test_a_tie_or_a_missing_face_is_no_hit():
    scores, mated = np.array([[0.5, 0.5], [0, 0]]), np.array([[True, False]] * 2)
    assert metrics.ranks(scores, mated).tolist() == [2, np.inf]


@given(generators, st.sampled_from([0.01, 0.1]))
def test_tpir(rng, fpir):
    mated = np.eye(300, 20, dtype=bool)[np.arange(300) % 20] & (np.arange(300) < 100)[:, None]
    scores = rng.normal(size=mated.shape) + 3 * mated
    enrolled, first = mated.any(1), mated[np.arange(300), scores.argmax(1)]
    best = np.where(enrolled & ~first, -99, scores.max(1))
    false, true, _ = roc_curve(enrolled, best, drop_intermediate=False)
    assert metrics.tpir(scores, mated, fpir) == pytest.approx(
        true[np.isclose(false, fpir).argmax()]
    )


@given(generators)
def test_verification(rng):
    same, folds = np.arange(60) % 2 == 0, np.arange(60) // 20
    scores, expected = (rng.normal(size=60) + same).round(1), []
    for own in (folds == fold for fold in range(3)):
        values = np.unique(scores[~own])
        cuts = [-np.inf, *(values[1:] + values[:-1]) / 2, np.inf]
        cut = max(cuts, key=lambda cut: ((scores[~own] > cut) == same[~own]).sum())
        expected += ((scores[own] > cut) == same[own]).tolist()
    assert metrics.verified(scores, same, folds).tolist() == expected


def test_intervals():
    values = np.random.default_rng(0).normal(50, 5, 60)
    expected = stats.bootstrap([values], np.mean, method="percentile", rng=0).confidence_interval
    alone = metrics.by_people(values, list(map(str, range(60))))
    assert alone[1:] == pytest.approx(expected, abs=0.15)
    repeated = metrics.by_people(values.repeat(9), [str(n // 9) for n in range(540)])
    assert repeated == pytest.approx(alone)
    assert metrics.over_splits(values)[1:] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    assert metrics.share_by_people(np.ones(10, bool), list("abcdefghij")) == pytest.approx(
        (100, 72.2, 100), abs=0.1
    )
