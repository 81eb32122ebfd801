"""Data echoing: a fast device learns from recent batches while it waits."""

import random
from collections import deque
from collections.abc import Iterable, Iterator

_KEPT = 500


def echoed[T](batches: Iterable[T], times: int, seed: int) -> Iterator[T]:
    """Each batch, followed by `times` - 1 of the last 500, at random."""
    rng, recent = random.Random(seed), deque[T](maxlen=_KEPT if times > 1 else 1)
    for batch in batches:
        recent.append(batch)
        yield batch
        yield from rng.choices(recent, k=times - 1)
