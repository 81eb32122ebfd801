"""The photos that the shipped networks learn from, and those kept out for scoring."""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True)
class Source:
    """One data set inside the data folder."""

    name: str
    role: Literal["paired", "single"]
    """Paired photos are views of people in sittings, each with one expression and a frontal view.

    Their files are `<person>/<sitting>_<view>`.
    """
    pattern: str = ""
    whole_heads: bool = True
    """Or tight crops, which the hair and matte teachers cannot read. Those sources come last."""

    def paths(self, data: Path) -> list[Path]:
        """Its photos to train on."""
        return [path for path in sorted(data.glob(self.pattern)) if path.stem not in SHOWN]

    def share(self, shares: dict[str, float]) -> float:
        """Its own share. A user's photos get those of all the data sets in their role."""
        peers = [self] if self in SOURCES else [x for x in SOURCES if x.role == self.role]
        return sum(shares.get(source.name, 0) for source in peers)


SOURCES = (
    Source("london", "paired", "london/train/*/*"),
    Source("pointing04", "paired", "pointing04/train/*/*"),
    Source("portraits", "single", "portraits/images/*"),
    Source("fairface", "single", "fairface/images/train_*", whole_heads=False),
)
USERS_SOURCES = (Source("paired", "paired"), Source("single", "single"))
"""A user's photos: of the people who have several, and of those who have one."""
SHARES = {"london": 0.17, "pointing04": 0.07, "portraits": 0.30, "fairface": 0.46}
"""Each source's usual part of the training samples."""
SHOWN = (
    *("t2i_0535", "t2i_0831", "t2i_1014", "t2i_1631", "t2i_0864", "t2i_1333", "t2i_1228"),
    *("sfhq_0440", "t2i_0163", "t2i_1329", "t2i_1232", "t2i_1267", "t2i_0647", "t2i_1499"),
    *("t2i_1429", "t2i_1532", "t2i_1582", "t2i_0686", "t2i_0384", "t2i_1163", "t2i_0681"),
    *("t2i_1009", "t2i_1410", "t2i_0863"),
)
"""Generated portraits kept out to be looked at: of those turned by 15 to 24, 25 to 34 and 35 to
45 degrees, the eight whose file names have the lowest CRC-32."""


def sitting_of(path: Path) -> str:
    """A name shared by the files `<person>/<sitting>_*`."""
    return f"{path.parent}/{path.name.split('_')[0]}"


def scene_paths(data: Path, held_out: bool) -> list[Path]:
    """The scenes to train on, or the quarter that is kept for counting false faces."""
    paths = sorted(data.glob("scenes/images/*"))
    return [path for path in paths if (zlib.crc32(path.name.encode()) % 4 == 0) == held_out]
