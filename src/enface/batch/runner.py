"""Carry out a plan: several jobs at once, past bad files, and without redoing finished ones."""

import hashlib
import itertools
import os
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from enface import __version__
from enface.batch.plan import Job, explaining, numbered
from enface.errors import EnfaceError, OutputError
from enface.media.search import stamp_of
from enface.media.write import Stamp
from enface.pool import in_order

Record = dict[str, Any]
"""One result, as `--json` prints it."""
Identity = tuple[int, int]


class Product(NamedTuple):
    """One output of a job."""

    facts: Stamp
    """Kept in the file; has its `face` number and the count of `faces`."""
    write: Callable[[Path, Stamp], None]
    report: Record | None = None
    """Told, but not kept. With `failures` in it, the job is done again by a later run."""
    explain: Callable[[Path, Stamp], None] | None = None


@dataclass(frozen=True)
class Runner:
    """Each output carries a digest of its inputs and options, by which a later run skips it."""

    make: Callable[[Job], Sequence[Product | EnfaceError]]
    """A job's outputs by face number. An error fails only its own face."""
    options: Callable[[Job], str] | None
    """All that shapes a job's outputs beside its inputs. None if no job is to be skipped."""
    all_faces: bool = False
    overwrite: bool = False
    explained: bool = False

    def run(self, jobs: Sequence[Job], workers: int) -> Iterator[list[Record]]:
        """The records of each job, in order."""
        return in_order(partial(self.attempt, inputs=identities(jobs)), jobs, workers)

    def attempt(self, job: Job, inputs: Container[Identity | None]) -> list[Record]:
        """`inputs` are the files that must not be replaced."""
        try:
            if job.problem:
                raise OutputError(job.problem)
            return self._finish(job, inputs)
        except (EnfaceError, OSError) as error:
            return [_failure(job, error)]

    def _finish(self, job: Job, inputs: Container[Identity | None]) -> list[Record]:
        digest = self.options and _digest(job, self.options(job))
        if digest and (finished := self._finished(job, digest)):
            return finished
        self._check_replaceable(self._target(job, 1), inputs)
        products = self.make(job)
        targets = [self._target(job, face + 1) for face in range(len(products))]
        for target in targets[1:]:
            self._check_replaceable(target, inputs)
        if self.all_faces:
            _remove_surplus(job.target, len(products), inputs)
        records = []
        for product, target in zip(products, targets, strict=True):
            if isinstance(product, EnfaceError):
                records.append(_failure(job, product))
                continue
            facts, write, report, explain = product
            stamp = {"digest": None if (report or {}).get("failures") else digest, **facts}
            if explain:
                explain(explaining(target), stamp)
            write(target, stamp)
            records.append(_record(job, target, "done", facts | (report or {})))
        return records

    def _target(self, job: Job, face: int) -> Path:
        return numbered(job.target, face) if self.all_faces else job.target

    def _finished(self, job: Job, digest: str) -> list[Record]:
        """The job's records if all its outputs are there and current, else none."""
        records = []
        for face in itertools.count(1):
            target = self._target(job, face)
            facts = stamp_of(target) or {}
            is_explained = not self.explained or stamp_of(explaining(target)) == facts
            if facts.pop("digest", None) != digest or not is_explained:
                return []
            records.append(_record(job, target, "unchanged", facts))
            if not self.all_faces or face == facts["faces"]:
                break
        return records

    def _check_replaceable(self, target: Path, inputs: Container[Identity | None]) -> None:
        for path in (target, explaining(target))[: 1 + self.explained]:
            if _identity(path) in inputs:
                raise OutputError(f"the output {path} is one of the inputs")
            if os.path.exists(path) and not self.overwrite and stamp_of(path) is None:
                raise OutputError(
                    f"{path} exists and is not an enface portrait; --overwrite replaces it"
                )


def identities(jobs: Iterable[Job]) -> set[Identity]:
    """Of the jobs' input files."""
    return {known for job in jobs for path in job.files if (known := _identity(path))}


def _failure(job: Job, error: Exception) -> Record:
    cause = str(getattr(error, "strerror", None) or error).removeprefix(f"{job.source}: ")
    return {"input": str(job.source), "status": "failed", "error": cause}


def _digest(job: Job, options: str) -> str | None:
    """None for a set with a file that cannot be read."""
    digest = hashlib.sha256(f"{__version__} {options}".encode())
    for path in job.files:
        if job.members and not (path.is_file() and os.access(path, os.R_OK)):
            return None
        if path.exists() and not path.is_file():
            raise OutputError("not a regular file")
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _remove_surplus(target: Path, faces: int, inputs: Container[Identity | None]) -> None:
    """Drop the portraits that an earlier run made of faces that the photo no longer has."""
    for face in itertools.count(faces + 1):
        paths = (path := numbered(target, face), explaining(path))
        ours = [path for path in paths if stamp_of(path) and _identity(path) not in inputs]
        if not ours:
            return
        for path in ours:
            path.unlink()


def _record(job: Job, target: Path, status: str, facts: Record) -> Record:
    return {"input": str(job.source), "status": status, "output": str(target), **facts}


def _identity(path: Path) -> Identity | None:
    """The same for every name and link of one file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
