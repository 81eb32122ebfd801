"""Photos that the user lists: in a CSV manifest, or on standard input."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from enface.errors import DataError
from enface.table import PATH_ALIASES, Row, read_table

MANIFESTS = {".csv", ".tsv"}
Corners = tuple[float, ...]
"""Left, top, right and bottom."""

_CORNERS, _SIZED = ("left", "top", "right", "bottom"), ("x", "y", "width", "height")
_ALIASES = {
    **PATH_ALIASES,
    **dict(zip(("x1", "y1", "x2", "y2"), _CORNERS, strict=True)),
    **dict(zip(("xmin", "ymin", "xmax", "ymax"), _CORNERS, strict=True)),
    **{"w": "width", "h": "height", "out": "output"},
}


class Listed(NamedTuple):
    """One input of a manifest or a list of paths."""

    path: Path
    box: Corners | None = None
    output: Path | None = None
    """Within the output folder."""


def in_stream(stream: BinaryIO) -> list[Path]:
    """One path a line, or between NUL bytes, as `find -print0` gives them."""
    content = stream.read().removeprefix(b"\xef\xbb\xbf")
    names = content.split(b"\0") if b"\0" in content else content.splitlines()
    return [Path(os.fsdecode(name)) for name in names if name.strip()]


def in_manifest(path: Path) -> Iterator[Listed]:
    """The rows of a CSV file with a `path` column, and maybe a box and an `output`."""
    for row in read_table(path, ("path",), _ALIASES):
        output = Path(text.replace("\\", "/")) if (text := row.text("output")) else None
        if output and (output.anchor or ".." in output.parts or not output.name):
            raise DataError(f"{row.place}: the output {text!r} must lie within the -o folder")
        yield Listed(row.file("path", path.parent), _box(row), output)


def _box(row: Row) -> Corners | None:
    if text := row.text("box"):
        cells = re.split(r"[\s,;]+", text.strip("[]() "))
        if len(cells) != len(_CORNERS):
            raise DataError(f"{row.place}: box {text!r} is not left, top, right and bottom")
        row = replace(row, cells=dict(zip(_CORNERS, cells, strict=True)))
    columns = _SIZED if row.text("x") and not row.text("left") else _CORNERS
    if not any(map(row.text, columns)):
        return None
    left, top, right, bottom = (row.number(x, needed=True) or 0 for x in columns)
    if columns is _SIZED:
        right, bottom = left + right, top + bottom
    if right <= left or bottom <= top:
        raise DataError(f"{row.place}: the box has no area; it is left, top, right and bottom")
    return left, top, right, bottom
