"""The photos that the shipped networks learn from, and those kept out for scoring."""

import zlib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Source:
    """One data set inside the data folder."""

    name: str
    pattern: str
    sittings: bool = False
    """Files are `<person>/<sitting>_<view>`: several views of one person with one expression."""


SOURCES = (
    Source("london", "london/train/*/*", sittings=True),
    Source("pointing04", "pointing04/train/*/*", sittings=True),
    Source("portraits", "portraits/images/*"),
    Source("fairface", "fairface/images/train_*"),
)
SHARES = {"london": 0.17, "pointing04": 0.07, "portraits": 0.30, "fairface": 0.46}
"""Each source's usual part of the training samples."""


def sitting_of(path: Path) -> str:
    return f"{path.parent}/{path.name.split('_')[0]}"


def scene_paths(data: Path, held_out: bool) -> list[Path]:
    """The scenes to train on, or the quarter that is kept for counting false faces."""
    paths = sorted(data.glob("scenes/images/*"))
    return [path for path in paths if (zlib.crc32(path.name.encode()) % 4 == 0) == held_out]
