"""Sort sightings into people, by the built-in recogniser's embeddings."""

from collections.abc import Sequence

import numpy as np

from enface.arrays import Floats
from enface.sets.survey import Sighting

Person = list[Sighting]
MAJORITY = 0.55
"""More than half, by enough that a few missed faces do not decide between two people."""

_MOST_COMPARED, _CHUNK = 400, 2000
_TURNS = (15, 45, 75)
_BARS = np.array([[0.28, 0.22, 0.17], [0.22, 0.23, 0.19], [0.17, 0.19, 0.21]])
"""For two views at these turns, the cosine above which they probably show one person."""
_STRICTER = 0.15
"""Views from one sitting are much alike, so a newcomer to them needs this much more."""
_DOUBTS = (0.03, 0.1, 0.12)
"""How far under its bar a pair at each turn must be, to show clearly different people."""
_SIDE_BY_SIDE = 0.2


def margins(first: Sequence[Sighting], second: Sequence[Sighting]) -> Floats:
    """For each pair, its cosine less its bar."""
    a, b = (np.array([s.embedding for s in part], np.float32) for part in (first, second))
    return a @ b.T - _poses(first) @ _BARS @ _poses(second).T


def people(sightings: Sequence[Sighting]) -> list[Person]:
    """Most often seen first. A sample is compared pair by pair, and the others with that sample."""
    everyone: list[Person] = []
    waiting = list(sightings)
    while waiting:
        sample, rest, waiting = waiting[:_MOST_COMPARED], waiting[_MOST_COMPARED:], []
        shares = _groups(sample)
        found = [[sample[index] for index in np.flatnonzero(row)] for row in shares]
        for start in range(0, len(rest), _CHUNK):
            chunk = rest[start : start + _CHUNK]
            for sighting, row in zip(chunk, margins(chunk, sample) @ shares.T, strict=True):
                (found[row.argmax()] if row.max() > 0 else waiting).append(sighting)
        everyone += found
    return sorted(everyone, key=lambda person: -sum(sighting.vote for sighting in person))


def _poses(sightings: Sequence[Sighting]) -> Floats:
    turns = [sighting.head.turn for sighting in sightings]
    return np.column_stack([np.interp(turns, _TURNS, one) for one in np.eye(len(_TURNS))])


def _groups(sample: Sequence[Sighting]) -> Floats:
    """Average linkage. One row a group: each member's share of it.

    Groups that are probably one person are joined. Then, while no one has a majority, so are
    those that are not clearly different.
    """
    pictures = np.array([(s.source, s.time or 0) for s in sample])
    between = margins(sample, sample) - _SIDE_BY_SIDE * (pictures[:, None] == pictures).all(2)
    members, votes = np.eye(len(sample)), np.array([sighting.vote for sighting in sample])
    doubts, within = _poses(sample) @ _DOUBTS, np.zeros(len(sample))
    np.fill_diagonal(between, -np.inf)
    for lenient in (False, True):
        while not (lenient and votes.max() > MAJORITY * votes.sum()):
            strictness = _STRICTER * np.clip(within / 0.2 - 1, 0, 1)
            if lenient:  # The more pairs, the less doubt.
                sizes = members.sum(1).clip(1) ** 0.3
                slack = np.add.outer(doubts, doubts) / 2 / np.outer(sizes, sizes)
            else:
                slack = -np.maximum.outer(strictness, strictness)
            allowed = np.where(between + slack > 0, between, -np.inf)
            a, b = np.unravel_index(allowed.argmax(), allowed.shape)
            if allowed[a, b] == -np.inf:
                break
            n, m = members[a].sum(), members[b].sum()
            sums = n * (n - 1) * within[a] + m * (m - 1) * within[b] + 2 * n * m * between[a, b]
            within[a] = sums / ((n + m) * (n + m - 1))
            doubts[a] = (n * doubts[a] + m * doubts[b]) / (n + m)
            between[a] = between[:, a] = (n * between[a] + m * between[b]) / (n + m)
            between[b] = between[:, b] = -np.inf
            members[a], members[b] = members[a] + members[b], 0
            votes[a], votes[b] = votes[a] + votes[b], 0
    members = members[members.any(1)]
    return members / members.sum(1, keepdims=True)
