"""Find and align the faces of any data sets, once, into the cache of people."""

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from enface.data.faces import TILE, TILE_SPAN
from enface.data.layouts.items import DataSet, Item
from enface.data.people_cache import people
from enface.errors import DataError, ImageError
from enface.faces.crop import Pyramid, transform
from enface.faces.finder import Finder
from enface.faces.head import Head
from enface.matting.cutout import Cutout
from enface.matting.network import box_mask, segment
from enface.pool import Track, default_workers, in_order
from enface.zoo.models import Models

_JPEG = [
    *(cv2.IMWRITE_JPEG_QUALITY, 95),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
]


@dataclass(frozen=True)
class _Entry:
    item: Item
    key: bytes
    stamp: str
    person: bytes


def gather(
    data_sets: Sequence[DataSet],
    folder: Path,
    detector: str | None,
    track: Track,
    tell: Callable[[str], None],
) -> int:
    """Make the cache in `folder` mirror the data sets' training photos, and count its faces.

    Only new and changed files are read. `tell` gets each file that gave no face.
    """
    aligner = _Aligner(detector)
    with people.connect(folder) as database:
        names = {data.name for data in data_sets}
        if others := {name for (name,) in database.execute("SELECT name FROM sources")} - names:
            raise DataError(
                f"{folder}: also holds {', '.join(sorted(others))}; name it too, or another folder"
            )
        database.executemany("INSERT OR IGNORE INTO sources VALUES (?)", ([n] for n in names))
        database.execute("CREATE TEMP TABLE listed (key BLOB PRIMARY KEY)")
        entries = _outdated(database, data_sets, folder, detector)
        saved = time.monotonic()
        for entry, faces, problem in track(in_order(aligner.align, entries, default_workers())):
            _store(database, entry, faces, problem)
            if problem:
                tell(f"left out: {problem}")
            if time.monotonic() - saved > 5:
                database.commit()
                saved = time.monotonic()
        database.execute("DELETE FROM files WHERE key NOT IN (SELECT key FROM listed)")
        database.commit()
        return int(database.execute("SELECT count(*) FROM faces").fetchone()[0])


def _outdated(
    database: sqlite3.Connection, data_sets: Sequence[DataSet], folder: Path, detector: str | None
) -> Iterator[_Entry]:
    """The files that the cache lacks. Those that it has get their present labels."""
    for data in data_sets:
        count = 0
        for item in (item for item in data.items() if item.trains):
            count += 1
            key = os.fsencode(f"{os.path.abspath(item.path)} {item.box}")
            stamp = f"{_version(item.path)} {detector}"
            entry = _Entry(item, key, stamp, os.fsencode(f"{data.name}/{item.person}"))
            if not database.execute("INSERT OR IGNORE INTO listed VALUES (?)", [key]).rowcount:
                continue
            kept = database.execute(
                "UPDATE files SET person = ?, sitting = ?, target = ? "
                "WHERE key = ? AND stamp = ? AND problem IS NULL",
                [entry.person, os.fsencode(item.set), item.target, key, stamp],
            )
            if not kept.rowcount:
                yield entry
        if not count:
            raise DataError(f"{data.name}: has no photos to train on")


def _version(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _store(
    database: sqlite3.Connection, entry: _Entry, faces: list[tuple[Any, ...]], problem: str | None
) -> None:
    database.execute("DELETE FROM files WHERE key = ?", [entry.key])
    labels = [entry.person, os.fsencode(entry.item.set), entry.item.target]
    file = database.execute(
        "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?, ?)",
        [entry.key, entry.stamp, *labels, problem and ascii(problem)],
    ).lastrowid
    for *facts, points, colour, matte in faces:
        face = database.execute(
            "INSERT INTO faces VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", [file, *facts]
        )
        database.execute(
            "INSERT INTO tiles VALUES (?, ?, ?, ?)", [face.lastrowid, points, colour, matte]
        )


class _Aligner:
    def __init__(self, detector: str | None) -> None:
        models = Models(threads=1)
        self._finder = Finder(models, detector)
        self._matte = models["matte"]

    def align(self, entry: _Entry) -> tuple[_Entry, list[tuple[Any, ...]], str | None]:
        try:
            faces = [self._face(photo, head) for _, photo, head in entry.item.faces(self._finder)]
        except ImageError as error:
            return entry, [], str(error)
        return entry, faces, None if faces else f"{entry.item.path}: no face found"

    def _face(self, photo: Pyramid, head: Head) -> tuple[Any, ...]:
        matrix = replace(head.placement, roll=0).crop(TILE, TILE_SPAN)
        corners = np.array([[0, 0], photo.size]) - 0.5
        colour = photo.crop(matrix, TILE)
        figure = Cutout.of(colour, head.moved(matrix), segment(self._matte, photo, head)).figure
        matte = np.minimum(figure[..., 3], box_mask(corners.ravel(), matrix, TILE))
        bounds = transform(matrix, corners).ravel()
        return (
            head.turn,
            True,
            *bounds.tolist(),
            head.moved(matrix).points.astype("<f4").tobytes(),
            cv2.imencode(".jpg", colour[..., ::-1], _JPEG)[1].tobytes(),
            cv2.imencode(".png", matte)[1].tobytes(),
        )
