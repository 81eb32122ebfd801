"""Carry out a plan: several jobs at once, past bad files, and without redoing finished ones."""

import itertools
import os
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from enface.batch.origin import Origin
from enface.batch.plan import Job, explaining, numbered
from enface.errors import NO_MEMORY, EnfaceError, OutputError, is_out_of_memory
from enface.media.search import stamp_of
from enface.media.write import Stamp
from enface.pool import in_order

JsonLine = dict[str, Any]
"""One result, as `--json` prints it."""
Identity = tuple[int, int]


class Product(NamedTuple):
    """One output of a job."""

    facts: Stamp
    """Kept in the file; has its `face` number and the count of `faces`."""
    write: Callable[[Path, Stamp], None]
    report: JsonLine | None = None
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

    def run(self, jobs: Sequence[Job], workers: int) -> Iterator[list[JsonLine]]:
        """The records of each job, in order."""
        return in_order(partial(self.attempt, inputs=identities(jobs)), jobs, workers)

    def attempt(self, job: Job, inputs: Container[Identity | None]) -> list[JsonLine]:
        """`inputs` are the files that must not be replaced."""
        try:
            if job.problem:
                raise OutputError(job.problem)
            return self._finish(job, inputs)
        except EnfaceError as error:
            return [_failure(job, error)]
        except Exception as error:
            if is_out_of_memory(error):
                return [_failure(job, MemoryError(NO_MEMORY))]
            if not isinstance(error, OSError):
                raise
            return [_failure(job, error)]

    def _finish(self, job: Job, inputs: Container[Identity | None]) -> list[JsonLine]:
        origin = Origin.of(job)
        digest = self.options and origin.digest(self.options(job))
        if digest and (finished := self._finished(job, digest)):
            return finished
        self._check_replaceable(self._target(job, 1), origin, inputs)
        products = self.make(job)
        targets = [self._target(job, face + 1) for face in range(len(products))]
        surplus = [*_surplus(job.target, len(products), inputs)] if self.all_faces else []
        for target in targets[1:] + surplus:
            self._check_replaceable(target, origin, inputs)
        for target in surplus:
            _remove(target, inputs)
        records = []
        for product, target in zip(products, targets, strict=True):
            if isinstance(product, EnfaceError):
                if not origin.is_unchanged(stamp_of(target) or {}):
                    _remove(target, inputs)
                records.append(_failure(job, product))
                continue
            facts, write, report, explain = product
            is_whole = not (report or {}).get("failures")
            stamp = {"digest": digest if is_whole else None, "origin": origin.mark, **facts}
            _remove_explanation(target, inputs)
            if explain:
                explain(explaining(target), stamp)
            write(target, stamp)
            records.append(_record(job, target, "done", facts | (report or {})))
        return records

    def _target(self, job: Job, face: int) -> Path:
        return numbered(job.target, face) if self.all_faces else job.target

    def _finished(self, job: Job, digest: str) -> list[JsonLine]:
        """The job's records if all its outputs are there and current, else none."""
        records = []
        for face in itertools.count(1):
            target = self._target(job, face)
            facts = stamp_of(target) or {}
            is_explained = not self.explained or stamp_of(explaining(target)) == facts
            if facts.pop("digest", None) != digest or not is_explained:
                return []
            facts.pop("origin", None)
            records.append(_record(job, target, "unchanged", facts))
            if not self.all_faces or face == facts["faces"]:
                break
        return records

    def _check_replaceable(
        self, target: Path, origin: Origin, inputs: Container[Identity | None]
    ) -> None:
        for path in (target, explaining(target))[: 1 + self.explained]:
            if _identity(path) in inputs:
                raise OutputError(f"the output {path} is one of the inputs")
            if self.overwrite or not os.path.exists(path):
                continue
            if (stamp := stamp_of(path)) is None:
                what = "is not an enface portrait"
            elif stamp and not origin.may_replace(stamp):
                what = "was made from another input"
            else:
                continue
            raise OutputError(f"{path} exists and {what}; --overwrite replaces it")


def identities(jobs: Iterable[Job]) -> set[Identity]:
    """Of the jobs' input files."""
    return {known for job in jobs for path in job.files if (known := _identity(path))}


def _failure(job: Job, error: Exception) -> JsonLine:
    cause = str(getattr(error, "strerror", None) or error).removeprefix(f"{job.source}: ")
    return {"input": str(job.source), "status": "failed", "error": cause}


def _surplus(target: Path, faces: int, inputs: Container[Identity | None]) -> Iterator[Path]:
    """The portraits that an earlier run made of faces that the photo no longer has."""
    first = stamp_of(numbered(target, 1)) or {}
    for face in itertools.count(faces + 1):
        stamp = stamp_of(path := numbered(target, face))
        if stamp and _identity(path) not in inputs:
            yield path
        elif face >= first.get("faces", 0):
            return


def _remove(portrait: Path, inputs: Container[Identity | None]) -> None:
    if stamp_of(portrait) and _identity(portrait) not in inputs:
        _remove_explanation(portrait, inputs)
        portrait.unlink()


def _remove_explanation(portrait: Path, inputs: Container[Identity | None]) -> None:
    """Only the picture that was written with this portrait, and so has its stamp."""
    stamp = stamp_of(path := explaining(portrait))
    if stamp and stamp == stamp_of(portrait) and _identity(path) not in inputs:
        path.unlink()


def _record(job: Job, target: Path, status: str, facts: JsonLine) -> JsonLine:
    return {"input": str(job.source), "status": status, "output": str(target), **facts}


def _identity(path: Path) -> Identity | None:
    """The same for every name and link of one file."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino
