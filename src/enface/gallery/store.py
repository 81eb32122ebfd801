"""The gallery's SQLite file. Every change is one transaction."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from enface.arrays import Floats
from enface.errors import GalleryError

FORMAT = 1
_APPLICATION = int.from_bytes(b"enfa")
_SCHEMA = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE sets (id INTEGER PRIMARY KEY, name TEXT NOT NULL, template BLOB NOT NULL)",
    "CREATE INDEX sets_by_name ON sets (name)",
    "CREATE TABLE portraits (id INTEGER PRIMARY KEY REFERENCES sets ON DELETE CASCADE, jpeg BLOB)",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


class Store:
    """A gallery's SQLite file. Threads can share one."""

    def __init__(self, path: Path, create: bool) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._index: tuple[object, list[str], Floats] | None = None
        with self._guarded():
            if not create and not path.exists():
                raise GalleryError(f"{path}: no such gallery; `enface enroll` makes one")
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            self._database = sqlite3.connect(
                path, timeout=60, isolation_level=None, check_same_thread=False
            )
            self._database.executescript("PRAGMA secure_delete = ON; PRAGMA foreign_keys = ON")
            if self._is_blank():
                with self._writing():
                    if self._is_blank():
                        path.chmod(0o600)
                        for statement in _SCHEMA:
                            self._database.execute(statement)
            if self._one("PRAGMA application_id") != _APPLICATION:
                raise GalleryError(f"{path}: not an enface gallery")
            if (version := self._one("PRAGMA user_version")) != FORMAT:
                raise GalleryError(
                    f"{path}: a gallery of format {version}; this enface reads {FORMAT}"
                )

    def close(self) -> None:
        self._database.close()

    def settings(self) -> dict[str, str]:
        """Empty until the first set is added."""
        with self._guarded():
            return dict(self._database.execute("SELECT name, value FROM settings"))

    def add(
        self, sets: Iterable[tuple[str, Floats, bytes | None]], settings: dict[str, str]
    ) -> None:
        """All the sets or none. `settings` say how their templates were made."""
        with self._guarded(), self._writing():
            self._database.executemany(
                "INSERT OR IGNORE INTO settings VALUES (?, ?)", settings.items()
            )
            self.check(settings)
            width = self._one(
                "SELECT max(length(template)) FROM (SELECT template FROM sets LIMIT 1)"
            )
            for name, template, jpeg in sets:
                blob = template.astype("<f4").tobytes()
                if len(blob) != (width := width or len(blob)):
                    raise GalleryError(f"{self.path}: its templates have {width // 4} values")
                row = self._database.execute("INSERT INTO sets VALUES (NULL, ?, ?)", [name, blob])
                if jpeg is not None:
                    self._database.execute(
                        "INSERT INTO portraits VALUES (?, ?)", [row.lastrowid, jpeg]
                    )

    def check(self, settings: dict[str, str]) -> None:
        """Templates that were made in different ways cannot be compared."""
        stored = self.settings() or settings
        if stored["digest"] != settings["digest"]:
            raise GalleryError(
                f"{self.path}: was made with another recogniser ({stored['recogniser']}, SHA-256 "
                f"{stored['digest'][:12]}); give that one, or start another gallery"
            )
        if stored["template"] != settings["template"]:
            raise GalleryError(f"{self.path}: its templates are of the kind {stored['template']!r}")

    def index(self) -> tuple[list[str], Floats]:
        """Each set's name, and all the templates. Kept in memory until the file changes."""
        with self._guarded():
            version = self._one("PRAGMA data_version"), self._database.total_changes
            if self._index is None or self._index[0] != version:
                names, values = [], bytearray()
                for name, blob in self._database.execute("SELECT name, template FROM sets"):
                    names.append(name)
                    values += blob
                self._index = (
                    version,
                    names,
                    np.frombuffer(values, "<f4").reshape(len(names) or 1, -1 if names else 0),
                )
            return self._index[1:]

    def templates(self, name: str) -> list[Floats]:
        """The unit embedding of each of this person's sets."""
        return [np.frombuffer(blob, "<f4") for blob in self._of(name, "template") if blob]

    def portraits(self, name: str) -> list[bytes]:
        """As JPEG files."""
        return [jpeg for jpeg in self._of(name, "jpeg") if jpeg]

    def counts(self) -> dict[str, int]:
        """Each name's number of sets."""
        with self._guarded():
            return dict(self._database.execute("SELECT name, count(*) FROM sets GROUP BY name"))

    def delete(self, name: str) -> None:
        """Freed pages are zeroed, and the file is rebuilt, so no stray copy of a row stays."""
        self._of(name, "id")
        with self._guarded():
            self._database.execute("DELETE FROM sets WHERE name = ?", [name])
            self._database.execute("VACUUM")

    def _of(self, name: str, column: str) -> list[bytes | None]:
        query = (
            f"SELECT {column} FROM sets LEFT JOIN portraits USING (id) WHERE name = ? ORDER BY id"
        )
        with self._guarded():
            if values := [value for (value,) in self._database.execute(query, [name])]:
                return values
        raise GalleryError(f"{self.path}: has no one named {name!r}")

    def _is_blank(self) -> bool:
        return not self._one("SELECT count(*) FROM sqlite_master")

    def _one(self, query: str) -> int:
        return self._database.execute(query).fetchone()[0]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._database:
            self._database.execute("BEGIN IMMEDIATE")
            yield

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.Error, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise GalleryError(f"{self.path}: cannot be used as a gallery: {cause}") from error
