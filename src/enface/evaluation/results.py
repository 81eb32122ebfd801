"""What a protocol reports, and the measures that several protocols share."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from enface.arrays import Floats, Pixels
from enface.evaluation import metrics
from enface.evaluation.evaluator import BASELINES, UNTOUCHED, Evaluator, Reading
from enface.evaluation.features import Features

ALL, REAL = "all", "real frontal"
_SHOWN, _MOST_FOR_FRECHET = 10, 2000


@dataclass(frozen=True)
class Figure:
    """One cell of a table, with its 95% confidence interval."""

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


@dataclass(frozen=True)
class Difference:
    """One row less another, sample by sample, with its 95% confidence interval."""

    measure: str
    group: str
    row: str
    against: str
    critic: str
    value: float
    low: float | None
    high: float | None
    count: int


class Probe(NamedTuple):
    """What one score is of: a photo, a set or a pair."""

    person: str
    group: str
    files: tuple[Path, ...]


class Scores(NamedTuple):
    """One value a probe, for each row. True and false values are hits and misses."""

    measure: str
    critic: str
    probes: Sequence[Probe]
    rows: dict[str, Floats]


@dataclass
class Section:
    """One protocol on one data set."""

    data: str
    protocol: str
    evaluator: Evaluator
    gallery: int | None = None
    """The number of people who are searched, where the protocol has one gallery."""
    figures: list[Figure] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    scores: list[Scores] = field(default_factory=list)
    pictures: dict[str, list[Pixels]] = field(default_factory=lambda: defaultdict(list))
    _values: dict[tuple[str, str], list[tuple[str, float]]] = field(
        default_factory=lambda: defaultdict(list)
    )
    _crops: dict[str, list[Pixels]] = field(default_factory=lambda: defaultdict(list))

    def cells(self) -> Iterator[tuple[str, str]]:
        """Every pair of a row and a critic."""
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
        """One figure of `count` samples. `critic` is None for a measure of images or time."""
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
        means = np.bincount(owner, as_numbers(values)) / counts
        each = dict(zip(names.tolist(), means.round(5).tolist(), strict=True))
        self.add(measure, row, critic, estimate, len(values), group, each if group == ALL else None)

    def add_scores(self, scores: Scores, pooled: bool) -> None:
        """Each group's figures, and if `pooled` those of all, with their paired differences.

        A method is set against no frontalization, and against the first model.
        """
        self.scores.append(scores)
        measure, critic, probes, rows = scores
        people, groups = (np.array([probe[part] for probe in probes]) for part in (0, 1))
        names = sorted(set(groups.tolist()), key=lambda group: (len(group), group))
        methods = [row for row in rows if row not in BASELINES]
        pairs = [(x, UNTOUCHED) for x in methods] + [(x, methods[0]) for x in methods[1:]]
        for group in dict.fromkeys(names + [ALL] * pooled):
            own = (groups == group) | (group == ALL)
            owners = people[own].tolist()
            for row, values in rows.items():
                self.add_mean(measure, row, critic, values[own], owners, group)
            for row, against in pairs:
                gaps = as_numbers(rows[row][own]) - as_numbers(rows[against][own])
                estimate = metrics.by_people(gaps, owners)
                self.differences.append(
                    Difference(measure, group, row, against, critic, *estimate, len(gaps))
                )

    def note(
        self, reading: Reading, person: str, real: Pixels | None, place: int, total: int
    ) -> None:
        """Take in the images and times of sample `place` of `total`, then let go of the images."""
        for row, seconds in reading.seconds.items():
            self._values["testing time, ms", row].append((person, 1000 * seconds))
        for row, is_frontal in reading.frontal.items():
            self._values["frontal, %", row].append((person, is_frontal))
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
            for row in [*self.pictures] or crops | self.evaluator.outputs:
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
                if len(crops) > 1:
                    estimate = metrics.frechet_estimate(features(crops), real)
                    self.add(features.name, row, None, estimate, len(crops))
        self._crops.clear()


def as_numbers(values: Floats) -> Floats:
    """A hit is 100, so that the mean is a percentage."""
    return values * (100.0 if values.dtype == bool else 1.0)


def _is_among(count: int, place: int, total: int) -> bool:
    """Whether `place` is one of `count` evenly spaced ones."""
    return place * count // total != (place - 1) * count // total


def cosines(first: Floats, second: Floats) -> Floats:
    """N x M, for two results of `matrix`. One in which no face was found has another width."""
    if first.shape[1] != second.shape[1]:
        return np.zeros((len(first), len(second)))
    return first @ second.T


def matrix(readings: Sequence[Reading], row: str, critic: str) -> Floats:
    """One embedding a reading. Where no face was found it is zeros, which match no one."""
    found = (reading.embeddings.get(row, {}).get(critic, np.zeros(1)) for reading in readings)
    return np.stack(np.broadcast_arrays(*found))
