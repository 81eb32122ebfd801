"""Carry out a plan: several photos at once, past bad files, and without redoing finished ones."""

import hashlib
import itertools
import os
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from enface import __version__
from enface.batch.plan import Job, numbered
from enface.errors import EnfaceError, OutputError
from enface.media.write import read_stamp, write_image
from enface.portrait.frontalizer import Frontalizer

Record = dict[str, Any]
"""One result, as `--json` prints it."""


@dataclass(frozen=True)
class Runner:
    """Each portrait carries a digest of its photo and options, which tells a later run it is done.

    `face` is a face's number, or None for all of them.
    """

    frontalizer: Frontalizer
    face: int | None = 1
    overwrite: bool = False

    def run(self, jobs: Sequence[Job], workers: int) -> Iterator[list[Record]]:
        """The records of each job, in order."""
        inputs = {identity for job in jobs if (identity := _identity(job.source))}
        pool = ThreadPoolExecutor(workers)
        pending: deque[Future[list[Record]]] = deque()
        try:
            for job in jobs:
                pending.append(pool.submit(self._attempt, job, inputs))
                if len(pending) > 4 * workers:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)

    def _attempt(self, job: Job, inputs: set[tuple[int, int]]) -> list[Record]:
        try:
            if job.problem:
                raise OutputError(job.problem)
            return self._finish(job, inputs)
        except (EnfaceError, OSError) as error:
            cause = str(getattr(error, "strerror", None) or error).removeprefix(f"{job.source}: ")
            return [{"input": str(job.source), "status": "failed", "error": cause}]

    def _finish(self, job: Job, inputs: set[tuple[int, int]]) -> list[Record]:
        digest = self._digest(job.source)
        if finished := self._finished(job, digest):
            return finished
        if self.face is None:
            portraits = self.frontalizer.frontalize_all(job.source)
        else:
            portraits = [self.frontalizer.frontalize(job.source, self.face)]
        targets = [self._target(job, portrait.face) for portrait in portraits]
        for target in targets:
            self._check_replaceable(target, inputs)
        if self.face is None:
            _remove_surplus(job.target, len(portraits), inputs)
        records = []
        for portrait, target in zip(portraits, targets, strict=True):
            facts = {
                "face": portrait.face,
                "faces": portrait.faces,
                "box": portrait.box._asdict(),
                "pose": portrait.pose._asdict(),
            }
            write_image(portrait.image, target, {"digest": digest, **facts})
            records.append(_record(job, target, "done", facts))
        return records

    def _target(self, job: Job, face: int) -> Path:
        return numbered(job.target, face) if self.face is None else job.target

    def _digest(self, source: Path) -> str:
        options = f"{__version__} {self.frontalizer.fingerprint} {self.face}".encode()
        if source.exists() and not source.is_file():
            raise OutputError("not a regular file")
        with source.open("rb") as file:
            return hashlib.file_digest(file, lambda: hashlib.sha256(options)).hexdigest()

    def _finished(self, job: Job, digest: str) -> list[Record]:
        """The job's records if all its portraits are there and current, else none."""
        records = []
        for face in itertools.count(1):
            target = self._target(job, face)
            facts = read_stamp(target) or {}
            if facts.pop("digest", None) != digest:
                return []
            records.append(_record(job, target, "unchanged", facts))
            if self.face is not None or face == facts["faces"]:
                break
        return records

    def _check_replaceable(self, target: Path, inputs: set[tuple[int, int]]) -> None:
        if _identity(target) in inputs:
            raise OutputError(f"the output {target} is one of the inputs")
        if target.exists() and not self.overwrite and read_stamp(target) is None:
            raise OutputError(
                f"{target} exists and is not an enface portrait; --overwrite replaces it"
            )


def _remove_surplus(target: Path, faces: int, inputs: set[tuple[int, int]]) -> None:
    """Drop the portraits that an earlier run made of faces that the photo no longer has."""
    for face in itertools.count(faces + 1):
        path = numbered(target, face)
        if not read_stamp(path) or _identity(path) in inputs:
            return
        path.unlink()


def _record(job: Job, target: Path, status: str, facts: Record) -> Record:
    return {"input": str(job.source), "status": status, "output": str(target), **facts}


def _identity(path: Path) -> tuple[int, int] | None:
    """The same for every name and link of one file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
