"""Sort observations into people. Faces are joined only on evidence that they show one person."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from enface.arrays import Floats
from enface.faces.evidence import evidence, needed, traits
from enface.faces.recogniser import unit
from enface.sets.survey import Observation

Person = list[Observation]
MAJORITY = 0.55
"""More than half, by enough that a few missed faces do not decide between two people."""
STRANGER_RATE = 0.0045
"""By the line of `needed`. Strangers in one studio pass about twice as often."""

_MOST_COMPARED, _CHUNK = 400, 2000
_GAPS = 12, 35, 65
"""Degrees between the nearest turns of two groups."""
_NEEDED = 1, 0.76, 0.64
"""The share of the evidence that each gap needs. Strangers look most alike in one pose."""
_TWO_PROFILES = (50, 70), (1, 1.07)
"""The lesser turn, and the factor on that share."""
_BY_COSINE = 0, 0.48, 0.48
"""Across poses, good faces do not collapse, so their cosine counts too, with this share."""
_NEARLY_SURE = 0.55
"""A cosine that good photos of strangers seldom pass, even in profile. More is evidence."""
_COSINE_SCALE = 2.3
"""Strangers' cosines across poses, over their evidence."""


class Pool(NamedTuple):
    """Groups of observations, one row each."""

    templates: Floats
    traits: Floats
    turns: Floats
    """The least and the greatest, in degrees."""

    @classmethod
    def of(cls, groups: Sequence[Sequence[Observation]]) -> "Pool":
        sums = [np.sum([s.embedding for s in group], 0, np.float32) for group in groups]
        turns = [
            np.sort([observation.head.turn for observation in group])[[0, -1]] for group in groups
        ]
        return cls(templates := unit(np.array(sums)), traits(templates), np.array(turns))

    def margins(self, other: "Pool", bar: float) -> Floats:
        """For each pair of groups, its evidence less what it needs."""
        (least, most), (others_least, others_most) = self.turns.T, other.turns.T
        gaps = np.maximum(least[:, None] - others_most, others_least - most[:, None])
        found, cosines = evidence(self.traits, other.traits), self.templates @ other.templates.T
        good = np.outer(1 - self.traits[:, -1], 1 - other.traits[:, -1])
        found += good * np.interp(gaps, _GAPS, _BY_COSINE) * (cosines / _COSINE_SCALE - found)
        found += good * 0.4 * (cosines - _NEARLY_SURE).clip(0)
        profiles = np.interp(np.minimum.outer(most, others_most), *_TWO_PROFILES)
        return found - bar * profiles * np.interp(gaps, _GAPS, _NEEDED)


def people(observations: Sequence[Observation]) -> list[Person]:
    """Most often seen first. A sample is grouped, and the others are compared with its groups."""
    everyone: list[Person] = []
    waiting = list(observations)
    while waiting:
        sample, rest, waiting = waiting[:_MOST_COMPARED], waiting[_MOST_COMPARED:], []
        found = _groups(sample)
        known, bar = Pool.of(found), needed(STRANGER_RATE, len(found))
        shown = {(at, s.picture) for at, person in enumerate(found) for s in person}
        for start in range(0, len(rest), _CHUNK):
            chunk = rest[start : start + _CHUNK]
            margins = Pool.of([[observation] for observation in chunk]).margins(known, bar)
            for observation, row in zip(chunk, margins, strict=True):
                place = (best := int(row.argmax()), observation.picture)
                if row[best] > 0 and place not in shown:
                    shown.add(place)
                    found[best].append(observation)
                else:
                    waiting.append(observation)
        everyone += found
    return sorted(everyone, key=lambda person: -sum(observation.vote for observation in person))


def _groups(sample: Sequence[Observation]) -> list[Person]:
    """Centroid linkage. Two faces in one picture are two people, and so are their groups."""
    groups = [[observation] for observation in sample]
    pictures = np.array([observation.picture for observation in sample])
    apart = (pictures[:, None] == pictures).all(2)
    # Each face of a crowd is another chance for a stranger.
    pool, bar = Pool.of(groups), needed(STRANGER_RATE, max(s.faces for s in sample))
    margins = np.where(apart, -np.inf, pool.margins(pool, bar))
    while margins.max() > 0:
        a, b = np.unravel_index(margins.argmax(), margins.shape)
        groups[a], groups[b] = groups[a] + groups[b], []
        joined = Pool.of([groups[a]])
        for rows, row in zip(pool, joined, strict=True):
            rows[a] = row[0]
        apart[a] = apart[:, a] = apart[a] | apart[b]
        apart[b] = apart[:, b] = True
        margins[a] = margins[:, a] = np.where(apart[a], -np.inf, joined.margins(pool, bar)[0])
        margins[b] = margins[:, b] = -np.inf
    return [group for group in groups if group]
