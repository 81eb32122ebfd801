"""CMU Multi-PIE: `session01/multiview/<subject>/<recording>/<camera>/<...>_<light>.png`."""

import re
from collections.abc import Iterator
from pathlib import Path

from enface.data.layouts.items import DataSet, Item, Role
from enface.errors import DataError
from enface.media.search import children

NORMAL_LIGHT = 7
"""The frontal flash."""
_YAWS = {
    **{"11_0": -90, "12_0": -75, "09_0": -60, "08_0": -45, "13_0": -30, "14_0": -15, "05_1": 0},
    **{"05_0": 15, "04_1": 30, "19_0": 45, "20_0": 60, "01_0": 75, "24_0": 90},
}
_LAST_TRAINED = {0: 999, 1: 150, 2: 200}


def read(root: Path, setting: int, normal_light: int) -> DataSet:
    """Setting 1 or 2, or 0 for the set paper's training on everyone, with every expression.

    A set is one subject's session. Its target is neutral, frontal and normally lit, and a test
    subject's earliest target is the gallery photo.
    """
    sessions = sorted(root.glob("session01/multiview" if setting == 1 else "session0?/multiview"))
    if not sessions:
        raise DataError(f"{root}: has no session01/multiview")

    def items() -> Iterator[Item]:
        enrolled = set()
        for subject in (path for session in sessions for path in children(session)):
            if not subject.name.isdecimal():
                continue
            trains = int(subject.name) <= _LAST_TRAINED[setting]
            for path in sorted(subject.glob("01/*/*" if setting else "*/*/*")):
                light = re.fullmatch(r"(?:\d+_){4}(\d+)\.(?:png|jpg)", path.name)
                if not light or (yaw := _YAWS.get(path.parent.name)) is None:
                    continue
                target = (path.parts[-3], yaw, int(light[1])) == ("01", 0, normal_light)
                role: Role = "none" if trains else "probe"
                if target and not trains and subject.name not in enrolled:
                    role = "gallery"
                    enrolled.add(subject.name)
                yield Item(path, subject.name, subject.parts[-3], trains, role, yaw, target)

    return DataSet(root.name, items)
