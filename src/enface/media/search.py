"""Find the photos and videos in a folder."""

import contextlib
import io
import os
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from enface.media import write_video
from enface.media.read import DECODING_ERRORS, UNREAD, ImageSource, is_photo
from enface.media.video import SUFFIXES
from enface.media.write import Stamp, note_in, read_stamp

_HOUSEKEEPING = {"__MACOSX", "@eaDir", "#recycle", "#snapshot", "@Recycle", "$RECYCLE.BIN"}
"""Folders of thumbnails and deleted files that archivers, a NAS and Windows leave."""
_SIDECARS = {".thm"}
"""The thumbnails that camcorders lay beside their videos."""


def media(paths: list[Path]) -> set[Path]:
    """Those of one folder's entries that are meant as photos or videos.

    A raw file counts, so that it is named as unread, unless a photo of its name lies beside it.
    """
    photos = {path for path in paths if path.suffix.lower() not in _SIDECARS and is_photo(path)}
    developed = {path.stem for path in photos}
    raw = {path for path in paths if path.suffix.lower() in UNREAD and path.stem not in developed}
    return photos | raw | {path for path in paths if path.suffix.lower() in SUFFIXES}


def children(folder: Path) -> list[Path]:
    """What a folder holds, by name, without hidden files."""
    names = sorted(os.listdir(folder))
    return [folder / name for name in names if name[0] != "." and name not in _HOUSEKEEPING]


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
    wanted = media(paths)
    for path in paths:
        if os.path.isdir(path):
            yield from walk(path, closed | {real})
        elif path in wanted:
            yield path, None


def members(given: Path, closed: frozenset[Path] = frozenset()) -> list[Path]:
    """A file itself, or the views in a folder: not the portraits that enface made."""
    if not os.path.isdir(given):
        return [given]
    return [path for path, _ in walk(given, closed) if not is_synthesis(path)]


def stamp_of(path: Path) -> Stamp | None:
    """What enface noted in a picture or video that it wrote. None for any other file."""
    is_video = path.suffix.lower() in write_video.FORMATS
    return write_video.read_video_stamp(path) if is_video else read_stamp(path)


def is_synthesis(source: ImageSource) -> bool:
    """Whether a file, its bytes or an image opened from it bears enface's mark."""
    if isinstance(source, str | os.PathLike):
        return os.path.isfile(source) and stamp_of(Path(source)) is not None
    if isinstance(source, bytes):
        return read_stamp(io.BytesIO(source)) is not None
    with contextlib.suppress(*DECODING_ERRORS):
        return isinstance(source, Image.Image) and note_in(source) is not None
    return False
