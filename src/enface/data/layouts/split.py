"""Keep the people who are scored apart from those who are trained on."""

import contextlib
import hashlib
import math
import os
import zlib
from collections.abc import Callable, Container
from dataclasses import replace

from enface.data.layouts.items import DataSet, Item, Split
from enface.errors import DataError

KEPT_OUT = 0.1
_FEWEST = 2
"""An evaluation needs two people, and so does a training."""


def for_training(data: DataSet, keep_out: float | None, tell: Callable[[str], None]) -> DataSet:
    """Without a share of the people whom the data set marks neither for training nor for testing.

    Those whose names have the lowest CRC-32 are kept out. A benchmark needs `keep_out` to be given.
    """
    if keep_out is None and (data.pairs or data.splits):
        raise DataError(f"{data.name}: is a benchmark; to train on it even so, give --keep-out")
    share = KEPT_OUT if keep_out is None else keep_out
    people = {item.person for item in data.items() if item.trains and item.role == "any"}
    count = min(max(math.ceil(share * len(people)), _FEWEST), len(people) - _FEWEST) if share else 0
    if count < _FEWEST:
        return data
    kept = set(sorted(people, key=lambda name: (zlib.crc32(os.fsencode(name)), name))[:count])
    tell(
        f"{data.name}: {count} of {len(people)} people are kept out for evaluation; see --keep-out"
    )
    return replace(data, items=lambda: (item for item in data.items() if item.person not in kept))


def mark(person: str, size: int) -> str:
    """Stands for a person in a model's file. It outlives a move of the data, and gives no name.

    `size` is that of one of their photos, in bytes.
    """
    return hashlib.sha256(os.fsencode(f"{person.rpartition('/')[2]} {size}")).hexdigest()[:10]


def without_trained(data: DataSet, marks: Container[str]) -> tuple[DataSet, int]:
    """The data set without the people who have one of these marks, and how many are scored less."""

    def is_marked(item: Item) -> bool:
        with contextlib.suppress(OSError):
            return mark(item.person, item.path.stat().st_size) in marks
        return False

    trained = {item.person for item in data.items() if is_marked(item)} if marks else set()
    if not trained:
        return data, 0
    pairs = {
        name: kept
        for name, listed in data.pairs.items()
        if (kept := [x for x in listed if not {x.first.person, x.second.person} & trained])
    }
    splits = [
        Split(*([t for t in part if t.person not in trained] for part in x)) for x in data.splits
    ]
    rest = replace(
        data,
        items=lambda: (item for item in data.items() if item.person not in trained),
        pairs=pairs,
        splits=[split for split in splits if all(split)],
    )
    return rest, len(trained & {item.person for item in data.items() if item.role != "none"})
