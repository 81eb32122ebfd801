"""A CSV manifest: one line a photo or video."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from enface.data.layouts.folders import TESTING, TRAINING
from enface.data.layouts.items import DataSet, Item, Role
from enface.errors import DataError
from enface.media import video
from enface.table import PATH_ALIASES, Row, read_table

_ALIASES = {
    **PATH_ALIASES,
    **dict.fromkeys(["subject", "identity"], "person"),
    "split": "role",
}
_ROLES: dict[str, tuple[bool, Role]] = {
    "": (True, "any"),
    "gallery": (False, "gallery"),
    "probe": (False, "probe"),
    **dict.fromkeys(TRAINING, (True, "none")),
    **dict.fromkeys(TESTING, (False, "any")),
}
_TRUTHS = dict.fromkeys(["", "0", "no", "n", "false"], False) | dict.fromkeys(
    ["1", "yes", "y", "true", "x"], True
)


def read(path: Path) -> DataSet:
    """Raises `DataError`, with the line's number, for the first faulty row."""

    def items() -> Iterator[Item]:
        return (_item(row, path.parent) for row in read_table(path, ("path", "person"), _ALIASES))

    for _ in items():  # A fault on the last line should not wait for hours of work.
        pass
    return DataSet(path.stem, items)


def _item(row: Row, folder: Path) -> Item:
    if not (path := row.file("path", folder)).is_file():
        raise DataError(f"{row.place}: no file {path}")
    for column, choices in (("role", _ROLES), ("target", _TRUTHS)):
        if row.text(column).lower() not in choices:
            raise DataError(
                f"{row.place}: {column} {row.text(column)!r} is not one of "
                + ", ".join(sorted(filter(None, choices)))
            )
    if row.text("set").lower() in TRAINING | TESTING and not row.text("role"):
        raise DataError(f"{row.place}: a set is a group of views; name that column `role`")
    trains, role = _ROLES[row.text("role").lower()]
    words = " ".join(unicodedata.normalize("NFC", row.text("person", needed=True)).split())
    person = "".join(filter(str.isprintable, words))
    group = row.text("set") or (str(path) if path.suffix.lower() in video.SUFFIXES else "")
    target = _TRUTHS[row.text("target").lower()]
    return Item(path, person, group, trains, role, row.number("yaw"), target)
