"""A CSV manifest: one line a photo or video."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from enface.data.layouts.folders import TESTING, TRAINING
from enface.data.layouts.items import DataSet, Item, Role
from enface.data.layouts.table import Row, read_table
from enface.errors import DataError
from enface.media import video

_ALIASES = {
    **dict.fromkeys(["file", "filename", "file_name", "file_path", "image", "photo"], "path"),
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
    def items() -> Iterator[Item]:
        return (_item(row, path.parent) for row in read_table(path, ("path", "person"), _ALIASES))

    for _ in items():  # A fault on the last line should not wait for hours of work.
        pass
    return DataSet(path.stem, items)


def _item(row: Row, folder: Path) -> Item:
    typed = row.text("path", needed=True)
    spellings = (unicodedata.normalize(form, typed.replace("\\", "/")) for form in ("NFC", "NFD"))
    paths = (folder / Path(spelling).expanduser() for spelling in (typed, *spellings))
    if not (path := next((path for path in paths if path.is_file()), None)):
        raise DataError(f"{row.place}: no file {folder / typed}")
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
