"""Read a table as spreadsheets save it."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from enface.errors import DataError

PATH_ALIASES = dict.fromkeys(
    ["file", "filename", "file_name", "file_path", "image", "photo"], "path"
)
_TITLE_ROWS = 20


@dataclass(frozen=True)
class Row:
    """One line's cells, by their column's name."""

    place: str
    """The file and line, for messages."""
    cells: dict[str, str]

    def text(self, column: str, needed: bool = False) -> str:
        """Empty where the cell or its column is missing, unless it is `needed`."""
        if needed and not self.cells.get(column):
            raise DataError(f"{self.place}: the {column} is empty")
        return self.cells.get(column, "")

    def file(self, column: str, folder: Path) -> Path:
        """The path, from `folder`, in the spelling that exists, if one does."""
        typed = self.text(column, needed=True)
        spellings = (unicodedata.normalize(x, typed.replace("\\", "/")) for x in ("NFC", "NFD"))
        paths = [folder / os.path.expanduser(spelling) for spelling in (typed, *spellings)]
        return next((path for path in paths if os.path.isfile(path)), paths[0])

    def number(self, column: str, needed: bool = False) -> float | None:
        """With a decimal point or a decimal comma."""
        text = self.text(column, needed).replace("\N{MINUS SIGN}", "-").removesuffix("°")
        if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
            raise DataError(f"{self.place}: {column} {text!r} is ambiguous; leave out the comma")
        if text and not re.fullmatch(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d{1,2})?", text):
            raise DataError(f"{self.place}: {column} {text!r} is not a number")
        return float(text.replace(",", ".")) if text else None


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError as error:
        raise DataError(f'{path}: is not UTF-8 text; save it as "CSV UTF-8"') from error


def _name(cell: str) -> str:
    return re.sub(r"[\s_-]+", "_", cell.strip().lower())


def read_table(
    path: Path, needed: tuple[str, ...], aliases: Mapping[str, str] | None = None
) -> Iterator[Row]:
    """The rows below the first line that names the `needed` columns, whatever separates them."""
    text = read_text(path)
    try:
        for delimiter in ",;\t|":
            reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
            for cells, _ in zip(reader, range(_TITLE_ROWS), strict=False):
                header = [(aliases or {}).get(_name(cell), _name(cell)) for cell in cells]
                if set(needed) <= set(header):
                    lines = ((f"{path}, line {reader.line_num}", cells) for cells in reader)
                    yield from _rows(path, header, lines)
                    return
    except csv.Error as error:
        raise DataError(f"{path}: not a table: {error}") from error
    raise DataError(f"{path}: needs a header line with the columns {', '.join(needed)}")


def _rows(path: Path, header: list[str], lines: Iterator[tuple[str, list[str]]]) -> Iterator[Row]:
    if twice := {name for name in header if name and header.count(name) > 1}:
        raise DataError(f"{path}: has two columns for {', '.join(sorted(twice))}")
    for place, raw in lines:
        cells = [cell.strip() for cell in raw]
        if any(cells[len(header) :]):
            raise DataError(f"{place}: has more cells than the header; quote the one with a comma")
        if any("\0" in cell for cell in cells):
            raise DataError(f"{place}: has a NUL character")
        if any(cells):
            yield Row(place, dict(zip(header, cells, strict=False)))
