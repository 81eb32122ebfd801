"""Find the photos and videos in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from enface.media.read import is_photo
from enface.media.video import SUFFIXES
from enface.media.write import read_stamp


def is_medium(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES or is_photo(path)


def children(folder: Path) -> list[Path]:
    """What a folder holds, by name, without hidden files."""
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if not name.startswith((".", "__MACOSX"))]


def walk(folder: Path, closed: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, str | None]]:
    """Photos and videos, through links but not around them, and not in `closed` folders.

    A folder that cannot be read comes with the reason.
    """
    if (real := folder.resolve()) in closed:
        return
    try:
        paths = children(folder)
    except OSError as error:
        yield folder, error.strerror
        return
    for path in paths:
        if os.path.isdir(path):
            yield from walk(path, closed | {real})
        elif is_medium(path):
            yield path, None


def members(given: Path, closed: frozenset[Path] = frozenset()) -> list[Path]:
    """A file itself, or the views in a folder: not the portraits that were fused from it."""
    if not os.path.isdir(given):
        return [given]
    return [path for path, _ in walk(given, closed) if not (read_stamp(path) or {}).get("fused")]
