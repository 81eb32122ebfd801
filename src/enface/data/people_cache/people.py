"""The cache of a user's people: one SQLite file of aligned tiles, read a tile at a time."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from enface.arrays import Pixels
from enface.data.faces import TILE, Faces, Labels
from enface.data.layouts.split import mark
from enface.data.sources import USERS_SOURCES
from enface.data.synthesis import augment
from enface.errors import DataError
from enface.faces.geometry import Geometry
from enface.faces.head import Head
from enface.faces.recogniser_records import BUILTIN
from enface.zoo.models import Models

FILE, FORMAT = "people.sqlite", 1
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS sources (name TEXT PRIMARY KEY);
CREATE TABLE IF NOT EXISTS files (
    id INTEGER PRIMARY KEY, key BLOB UNIQUE, stamp TEXT, person BLOB, sitting BLOB, target INTEGER,
    problem TEXT);
CREATE TABLE IF NOT EXISTS faces (
    id INTEGER PRIMARY KEY, file REFERENCES files ON DELETE CASCADE, turn REAL, matted INTEGER,
    "left" REAL, top REAL, "right" REAL, bottom REAL);
CREATE INDEX IF NOT EXISTS faces_by_file ON faces (file);
CREATE TABLE IF NOT EXISTS tiles (
    id INTEGER PRIMARY KEY REFERENCES faces ON DELETE CASCADE,
    points BLOB, colour BLOB, matte BLOB);
PRAGMA user_version = {FORMAT};
"""
_LABELS = """
SELECT faces.id, turn, matted, target, dense_rank() OVER (ORDER BY person) AS who,
    dense_rank() OVER (ORDER BY person, sitting), "left", top, "right", bottom
FROM faces JOIN files ON files.id = file ORDER BY key, faces.id
"""


@contextmanager
def connect(folder: Path) -> Iterator[sqlite3.Connection]:
    """The cache in `folder`, made if it is not there."""
    path = folder / FILE
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=600)) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            if version not in (0, FORMAT):
                raise DataError(f"{path}: a cache of format {version}; this enface reads {FORMAT}")
            if not version:
                database.executescript(_SCHEMA)
            database.execute("PRAGMA foreign_keys = ON")
            yield database
    except (OSError, sqlite3.Error) as error:
        raise DataError(f"{path}: {error}") from error


@dataclass(frozen=True)
class _Column[T]:
    read: Callable[[int], T]

    def __getitem__(self, index: int) -> T:
        return self.read(index)


class People(Faces):
    """Memory holds under 100 bytes a face; landmarks and pixels stay in the file."""

    sources = USERS_SOURCES

    def __init__(self, folder: Path) -> None:
        with connect(folder) as database:
            rows = np.fromiter(database.execute(_LABELS), np.dtype((float, 10)))
        if not len(rows):
            raise DataError(f"{folder}: holds no face")
        self._ids, matted, target, person, sitting = rows[:, [0, 2, 3, 4, 5]].T.astype(np.int64)
        alone = np.bincount(person)[person] == 1
        self.labels = Labels(
            trusted=np.ones(len(rows), bool),
            matted=matted > 0,
            bounds=rows[:, 6:].astype(np.float32),
            source=alone.astype(np.int64),
            sitting=np.where(alone, -1, sitting),
            person=np.where(alone, -1, person),
        )
        self.folder, self.recogniser = folder, BUILTIN
        self.turn = rows[:, 1].copy()
        self.preference = self.turn - 360 * target
        self.mean_head = Geometry(Models()["geometry"]).mean_head
        self.heads = _Column(self._head)
        self._connections: dict[int, sqlite3.Connection] = {}

    @property
    def tiles(self) -> _Column[Pixels]:
        return _Column(self._tile)

    @cached_property
    def scenes(self) -> Pixels:
        """Patterns of noise: a user's people come with no scenes."""
        rng = np.random.default_rng(0)
        fields = [augment.smooth_noise(TILE, cells, rng, 3) for cells in range(3, 35)]
        greys = [field * 0.3 + field[..., :1] for field in fields]
        return (128 + 50 * np.array(greys)).clip(0, 255).astype(np.uint8)

    def marks(self) -> set[str]:
        """For each person, the `mark` of one of their files."""
        query = "SELECT person, min(key), stamp FROM files WHERE problem IS NULL GROUP BY person"
        with connect(self.folder) as database:
            rows = database.execute(query).fetchall()
        return {
            mark(os.fsdecode(person), int(stamp[1:].partition(",")[0])) for person, _, stamp in rows
        }

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_connections": {}}

    def _row(self, columns: str, index: int) -> tuple[Any, ...]:
        if (process := os.getpid()) not in self._connections:
            address = f"{(self.folder / FILE).resolve().as_uri()}?mode=ro"
            self._connections[process] = sqlite3.connect(address, timeout=600, uri=True)
        query = f"SELECT {columns} FROM tiles WHERE id = ?"
        row = self._connections[process].execute(query, [int(self._ids[index])]).fetchone()
        if row is None:
            raise DataError(f"{self.folder}: was prepared anew during this run; start it again")
        return row

    def _head(self, index: int) -> Head:
        points = np.frombuffer(self._row("points", index)[0], "<f4").reshape(-1, 3)
        return Head.fit(points.astype(float), self.mean_head.shape)

    def _tile(self, index: int) -> Pixels:
        parts = (np.frombuffer(blob, np.uint8) for blob in self._row("colour, matte", index))
        colour, matte = (np.asarray(cv2.imdecode(part, cv2.IMREAD_UNCHANGED)) for part in parts)
        return np.dstack([colour[..., ::-1], matte])
