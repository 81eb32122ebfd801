"""Decide which photos to read and where each portrait goes, before any work starts."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from enface.errors import OutputError
from enface.media.read import SUFFIXES, is_photo
from enface.media.write import check_writable

_VIDEO_SUFFIXES = {".mp4", ".mov", ".webm", ".mkv", ".avi"}


@dataclass(frozen=True, slots=True)
class Job:
    source: Path
    target: Path
    problem: str | None = None
    """Why this job cannot be done, if that is known already."""


def names_file(out: Path) -> bool:
    """Whether `-o` means one file, not a folder."""
    return out.suffix.lower() in SUFFIXES | _VIDEO_SUFFIXES and not os.path.isdir(out)


def numbered(target: Path, face: int) -> Path:
    """Where one of several faces goes."""
    return target.with_name(f"{target.stem}.face{face}{target.suffix}")


def plan(inputs: Sequence[Path], out: Path) -> list[Job]:
    """One job for each photo named, or found in a folder. No two share a target.

    Raises:
        OutputError: `out` cannot take these inputs.
    """
    if names_file(out):
        check_writable(out)
        if len(inputs) > 1 or os.path.isdir(inputs[0]):
            raise OutputError(f"{out}: one file cannot hold several portraits; give a folder")
        return [Job(inputs[0], out)]
    if os.path.isfile(out):
        raise OutputError(f"{out}: is a file, but has no image suffix")
    several_folders = sum(os.path.isdir(path) for path in inputs) > 1
    jobs = []
    for path in dict.fromkeys(inputs):
        if not os.path.isdir(path):
            jobs.append(Job(path, out / path.name))
        elif path.resolve() == out.resolve():
            raise OutputError(f"{out}: is also an input folder; give another folder")
        else:
            jobs += _folder(path, out / path.resolve().name if several_folders else out, out)
    return _name_targets(list(dict.fromkeys(jobs)))


def _folder(folder: Path, mirror: Path, out: Path) -> list[Job]:
    jobs = [
        Job(path, mirror / path.relative_to(folder), problem)
        for path, problem in _walk(folder, frozenset([out.resolve()]))
    ]
    return jobs or [Job(folder, mirror, "no photos in this folder")]


def _walk(folder: Path, closed: frozenset[Path]) -> Iterator[tuple[Path, str | None]]:
    """Photos, through links but not around them, without hidden files or the outputs."""
    if (real := folder.resolve()) in closed:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        yield folder, error.strerror
        return
    for entry in entries:
        if entry.name.startswith("."):
            continue
        path = Path(entry)
        if os.path.isdir(path):
            yield from _walk(path, closed | {real})
        elif is_photo(path):
            yield path, None


def _name_targets(jobs: list[Job]) -> list[Job]:
    """Give each target its suffix, and refuse those that more than one photo would get."""
    named = [
        job if job.problem else Job(job.source, job.target.with_suffix(".png")) for job in jobs
    ]
    sharing = defaultdict(list)
    for index, job in enumerate(named):
        if not job.problem:
            sharing[_key(job.target)].append(index)
    for rivals in sharing.values():
        for index, other in zip(rivals, [*rivals[1:], rivals[0]], strict=True):
            if index != other:
                job = named[index]
                problem = f"would share the output {job.target} with {named[other].source}"
                named[index] = Job(job.source, job.target, f"{problem}; rename one of them")
    return named


def _key(target: Path) -> str:
    """Names that macOS and Windows take for the same count as the same everywhere."""
    return unicodedata.normalize("NFC", str(target)).casefold()
