"""Decide which photos to read and where each portrait goes, before any work starts."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from enface.errors import OutputError
from enface.media import video, write_video
from enface.media.read import SUFFIXES
from enface.media.search import children, is_medium, members, walk
from enface.media.write import check_writable

_NO_FOLDERS = {".csv", ".tsv", ".json", ".jsonl", ".txt", ".xlsx", ".pdf", ".zip", ".npy", ".npz"}
"""Whoever gives `-o` one of these suffixes does not mean a folder."""


@dataclass(frozen=True, slots=True)
class Job:
    source: Path
    target: Path
    problem: str | None = None
    """Why this job cannot be done, if that is known already."""
    members: tuple[Path, ...] | None = None
    """The photos and videos of a set."""

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.source,) if self.members is None else self.members

    @property
    def is_film(self) -> bool:
        return self.target.suffix.lower() in video.SUFFIXES


def names_file(out: Path) -> bool:
    """Whether `-o` means one file, not a folder."""
    return out.suffix.lower() in SUFFIXES | video.SUFFIXES and not os.path.isdir(out)


def numbered(target: Path, face: int) -> Path:
    """Where one of several faces goes."""
    return target.with_name(f"{target.stem}.face{face}{target.suffix}")


def explaining(target: Path) -> Path:
    """Where the picture of a portrait's provenance goes."""
    return target.with_name(f"{target.stem}.explain.png")


def plan(inputs: Sequence[Path], out: Path) -> list[Job]:
    """One job for each photo named, or found in a folder. No two share a target.

    Raises:
        OutputError: `out` cannot take these inputs.
    """
    if names_file(out):
        if len(inputs) > 1 or os.path.isdir(inputs[0]):
            raise OutputError(f"{out}: one file cannot hold several portraits; give a folder")
        _check_kind(inputs[0], out)
        return [Job(inputs[0], out)]
    _check_folder(inputs, out)
    several_folders = sum(os.path.isdir(path) for path in inputs) > 1
    jobs = []
    for path in dict.fromkeys(inputs):
        if not os.path.isdir(path):
            jobs.append(Job(path, out / path.name))
        else:
            jobs += _folder(path, out / path.resolve().name if several_folders else out, out)
    return _without_clashes([job if job.problem else _suffixed(job) for job in dict.fromkeys(jobs)])


def plan_set(inputs: Sequence[Path], out: Path, like: Path | None) -> Job:
    """One job for all the inputs."""
    if not names_file(out):
        raise OutputError(f"{out}: give an image file, or --each for a portrait of each subfolder")
    check_writable(out)
    if like and os.path.exists(out) and out.samefile(like):
        raise OutputError(f"{out}: is the photo given to --like")
    return _set(inputs, out, frozenset())


def plan_each(folders: Sequence[Path], out: Path) -> list[Job]:
    """One job for each subfolder, video and photo directly in the folders."""
    if names_file(out):
        raise OutputError(f"{out}: one file cannot hold several portraits; give a folder")
    _check_folder(folders, out)
    closed = frozenset([out.resolve()])
    named = [(name, path) for folder in folders for name, path in sets_in(folder)]
    jobs = [
        _set([path], out / f"{name}.png", closed)
        for name, path in named
        if path.resolve() not in closed
    ]
    if not jobs:
        raise OutputError(f"{folders[0]}: has no subfolders, videos or photos")
    return _without_clashes(jobs)


def sets_in(folder: Path) -> list[tuple[str, Path]]:
    """The name and path of each subfolder, video and photo."""
    try:
        paths = [path for path in children(folder) if os.path.isdir(path) or is_medium(path)]
    except OSError as error:
        raise OutputError(f"{folder}: {error.strerror}; --each takes a folder") from error
    return [(path.name if os.path.isdir(path) else path.stem, path) for path in paths]


def _set(inputs: Sequence[Path], target: Path, closed: frozenset[Path]) -> Job:
    views = tuple(path for given in inputs for path in members(given, closed))
    return Job(inputs[0], target, members=views)


def _check_folder(inputs: Sequence[Path], out: Path) -> None:
    if not os.path.isdir(out) and (str(out) == "-" or out.suffix.lower() in _NO_FOLDERS):
        raise OutputError(f"{out}: give an image or video file, or a folder; --json prints records")
    if os.path.isfile(out):
        raise OutputError(f"{out}: is a file, but has no image suffix")
    if any(os.path.isdir(path) and path.resolve() == out.resolve() for path in inputs):
        raise OutputError(f"{out}: is also an input folder; give another folder")


def _check_kind(source: Path, out: Path) -> None:
    """A video gives a video, and a photo a photo. An animated GIF gives either."""
    if out.suffix.lower() in write_video.FORMATS and video.is_video(source):
        return
    if source.suffix.lower() in video.SUFFIXES and out.suffix.lower() not in write_video.FORMATS:
        formats = ", ".join(write_video.FORMATS)
        raise OutputError(f"{out}: a video gives {formats}; for one portrait, use `enface fuse`")
    if source.suffix.lower() not in video.SUFFIXES:
        check_writable(out)


def _suffixed(job: Job) -> Job:
    return replace(job, target=job.target.with_suffix(".mp4" if job.is_film else ".png"))


def _folder(folder: Path, mirror: Path, out: Path) -> list[Job]:
    jobs = [
        Job(path, mirror / path.relative_to(folder), problem)
        for path, problem in walk(folder, frozenset([out.resolve()]))
    ]
    return jobs or [Job(folder, mirror, "no photos in this folder")]


def _without_clashes(named: list[Job]) -> list[Job]:
    """Refuse the targets that more than one job would get."""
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


def with_explanations(jobs: list[Job]) -> list[Job]:
    """Refuse the jobs whose target is where another's provenance goes."""
    taken = {_key(explaining(job.target)) for job in jobs}
    return [
        replace(job, problem=f"{job.target} is where --explain writes; rename this input")
        if _key(job.target) in taken
        else job
        for job in jobs
    ]


def _key(target: Path) -> str:
    """Names that macOS and Windows take for the same count as the same everywhere."""
    return unicodedata.normalize("NFC", str(target)).casefold()
