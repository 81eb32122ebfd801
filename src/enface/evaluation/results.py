"""What a protocol reports, and the measures that several protocols share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from enface.arrays import Floats, Pixels
from enface.evaluation import metrics
from enface.evaluation.evaluator import UNTOUCHED, Evaluator, Reading
from enface.evaluation.features import Features

ALL, REAL = "all", "real frontal"
_SHOWN, _MOST_FOR_FRECHET = 10, 2000


@dataclass(frozen=True)
class Figure:
    measure: str
    group: str
    row: str
    critic: str | None
    dependent: bool | None
    value: float
    low: float | None
    high: float | None
    count: int
    people: dict[str, float] | None
    """Each person's mean, for paired comparisons."""


@dataclass
class Section:
    """One protocol on one data set."""

    data: str
    protocol: str
    evaluator: Evaluator
    figures: list[Figure] = field(default_factory=list)
    pictures: dict[str, list[Pixels]] = field(default_factory=lambda: defaultdict(list))
    _values: dict[tuple[str, str], list[tuple[str, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _crops: dict[str, list[Pixels]] = field(default_factory=lambda: defaultdict(list))

    def cells(self) -> Iterator[tuple[str, str]]:
        return ((row, critic) for critic in self.evaluator.critics for row in self.evaluator.rows)

    def add(
        self,
        measure: str,
        row: str,
        critic: str | None,
        estimate: metrics.Estimate,
        count: int,
        group: str = ALL,
        people: dict[str, float] | None = None,
    ) -> None:
        dependent = None if critic is None else self.evaluator.is_dependent(row, critic)
        self.figures.append(
            Figure(measure, group, row, critic, dependent, *estimate, count, people)
        )

    def add_mean(
        self,
        measure: str,
        row: str,
        critic: str | None,
        values: Floats,
        people: Sequence[str],
        group: str = ALL,
    ) -> None:
        """Of one value a sample. True and false values give a percentage."""
        are_hits = values.dtype == bool
        estimate = (metrics.share_by_people if are_hits else metrics.by_people)(values, people)
        names, owner, counts = np.unique(people, return_inverse=True, return_counts=True)
        means = np.bincount(owner, values * (100.0 if are_hits else 1)) / counts
        each = dict(zip(names.tolist(), means.round(5).tolist(), strict=True))
        self.add(measure, row, critic, estimate, len(values), group, each if group == ALL else None)

    def note(
        self, reading: Reading, person: str, real: Pixels | None, place: int, total: int
    ) -> None:
        """Take in the images and times of sample `place` of `total`, then let go of the images."""
        for row, seconds in reading.seconds.items():
            self._values["testing time, ms", row].append((person, 1000 * seconds))
        crops = reading.crops
        if real is not None and crops:
            for row, crop in crops.items():
                self._values["MSE", row].append((person, metrics.mse(crop, real)))
                self._values["SSIM", row].append((person, metrics.ssim(crop, real)))
            crops = crops | {REAL: real}
            if _is_among(_MOST_FOR_FRECHET, place, total):
                for row, crop in crops.items():
                    self._crops[row].append(crop)
        if crops and _is_among(_SHOWN, place, total):
            for row in [*self.pictures] or crops:
                self.pictures[row].append(crops.get(row, np.zeros_like(crops[UNTOUCHED])))
        reading.crops = {}

    def close(self, features: Features | None) -> None:
        """Turn what `note` took in into figures."""
        for (measure, row), pairs in self._values.items():
            people, values = zip(*pairs, strict=True)
            self.add_mean(measure, row, None, np.array(values), people)
        reals = list({crop.tobytes(): crop for crop in self._crops.pop(REAL, [])}.values())
        if features and len(reals) > 1:
            real = features(reals)
            for row, crops in self._crops.items():
                estimate = metrics.frechet_estimate(features(crops), real)
                self.add(features.name, row, None, estimate, len(crops))
        self._crops.clear()


def _is_among(count: int, place: int, total: int) -> bool:
    """Whether `place` is one of `count` evenly spaced ones."""
    return place * count // total != (place - 1) * count // total


def similarities(
    probes: Sequence[Reading], row: str, gallery: Sequence[Reading], gallery_row: str, critic: str
) -> Floats:
    first, second = matrix(probes, row, critic), matrix(gallery, gallery_row, critic)
    return (
        first @ second.T if first.shape[1] == second.shape[1] else 0 * first[:, :1] * second[:, 0]
    )


def matrix(readings: Sequence[Reading], row: str, critic: str) -> Floats:
    """One embedding a reading. Where no face was found it is zeros, which match no one."""
    found = (reading.embeddings.get(row, {}).get(critic, np.zeros(1)) for reading in readings)
    return np.stack(np.broadcast_arrays(*found))
