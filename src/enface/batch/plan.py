"""Decide which photos to read and where each portrait goes, before any work starts."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from enface.batch.listing import MANIFESTS, Corners, Listed, in_manifest
from enface.errors import OutputError
from enface.media import video, write_video
from enface.media.read import SUFFIXES
from enface.media.search import children, media, members, walk
from enface.media.write import check_writable

_NO_FOLDERS = {".csv", ".tsv", ".json", ".jsonl", ".txt", ".xlsx", ".pdf", ".zip", ".npy", ".npz"}
"""Whoever gives `-o` one of these suffixes does not mean a folder."""


@dataclass(frozen=True, slots=True)
class Job:
    """One input, or one set of them, and the file that it is to give."""

    source: Path
    target: Path
    problem: str | None = None
    """Why this job cannot be done, if that is known already."""
    members: tuple[Path, ...] | None = None
    """The photos and videos of a set."""
    named: bool = False
    """Whether the user named the target, and so asked for that very file to be written."""
    box: Corners | None = None

    @property
    def files(self) -> tuple[Path, ...]:
        return (self.source,) if self.members is None else self.members

    @property
    def is_film(self) -> bool:
        return _is_film(self.target)


def names_file(out: Path) -> bool:
    """Whether `-o` means one file, not a folder."""
    return out.suffix.lower() in SUFFIXES | video.SUFFIXES and not os.path.isdir(out)


def numbered(target: Path, face: int) -> Path:
    """Where one of several faces goes."""
    return target.with_name(f"{target.stem}.face{face}{target.suffix}")


def explaining(target: Path) -> Path:
    """Where the picture of a portrait's provenance goes."""
    return target.with_name(f"{target.stem}.explain.png")


def plan(inputs: Sequence[Path], out: Path, suffix: str = ".png") -> list[Job]:
    """One job for each photo named, listed in a manifest, or in a folder. No two share a target.

    Raises:
        OutputError: `out` cannot take these inputs.
        DataError: A manifest cannot be read.
    """
    manifests = {x for x in inputs if x.suffix.lower() in MANIFESTS and not os.path.isdir(x)}
    if names_file(out):
        if len(inputs) > 1 or os.path.isdir(inputs[0]) or manifests:
            raise OutputError(f"{out}: one file cannot hold several portraits; give a folder")
        _check_kind(inputs[0], out)
        return [Job(inputs[0], out, named=True)]
    _check_folder(inputs, out)
    folders = dict.fromkeys(path for path in inputs if os.path.isdir(path))
    given = [x for y in inputs for x in (in_manifest(y) if y in manifests else [Listed(y)])]
    given = list(dict.fromkeys(given))
    names = _names([x for x in given if x.path not in folders and not x.output])
    jobs = []
    for listed in given:
        path, box, output = listed
        if path in folders:
            found = _folder(path, out / path.resolve().name if len(folders) > 1 else out, out)
            jobs += [job if job.problem else _suffixed(job, suffix) for job in found]
        elif output:
            target = out / (output if names_file(output) else f"{output}{suffix}")
            jobs.append(Job(path, target, box=box))
        else:
            jobs.append(_suffixed(Job(path, out / names[listed], box=box), suffix))
    if not jobs:
        raise OutputError("no photos are listed")
    return _without_clashes(list(dict.fromkeys(jobs)))


def _names(files: list[Listed]) -> dict[Listed, Path]:
    """Files of one name keep the folders that tell them apart. Boxes in one file are numbered."""
    rivals, boxes = defaultdict(set), Counter(listed.path for listed in files)
    for listed in files:
        rivals[_key(Path(listed.path.stem))].add(os.path.abspath(listed.path.parent))
    roots = {stem: os.path.commonpath(folders) for stem, folders in rivals.items()}
    names, seen = {}, Counter[Path]()
    for listed in files:
        name = Path(os.path.relpath(listed.path, roots[_key(Path(listed.path.stem))]))
        seen[listed.path] += 1
        names[listed] = numbered(name, seen[listed.path]) if boxes[listed.path] > 1 else name
    return names


def plan_set(inputs: Sequence[Path], out: Path, like: Path | None) -> Job:
    """One job for all the inputs."""
    if not names_file(out):
        raise OutputError(f"{out}: give an image file, or --each for a portrait of each subfolder")
    check_writable(out)
    if like and os.path.exists(out) and out.samefile(like):
        raise OutputError(f"{out}: is the photo given to --like")
    return replace(_set(inputs, out, frozenset()), named=True)


def plan_each(folders: Sequence[Path], out: Path, suffix: str = ".png") -> list[Job]:
    """One job for each subfolder, video and photo directly in the folders."""
    if names_file(out):
        raise OutputError(f"{out}: one file cannot hold several portraits; give a folder")
    _check_folder(folders, out)
    closed = frozenset([out.resolve()])
    jobs = [
        _set(paths, out / f"{name}{suffix}", closed)
        for folder in folders
        for name, paths in sets_in(folder)
        if paths[0].resolve() not in closed
    ]
    if not jobs:
        raise OutputError(f"{folders[0]}: has no subfolders, videos or photos")
    return _without_clashes(jobs)


def sets_in(folder: Path) -> list[tuple[str, list[Path]]]:
    """The name and path of each subfolder, video and photo. A Live Photo has two paths."""
    try:
        paths = children(folder)
    except OSError as error:
        raise OutputError(f"{folder}: {error.strerror}; --each takes a folder") from error
    sets = {path: (path.name, [path]) for path in paths if os.path.isdir(path)}
    stills: dict[str, Path] = {}
    for path in sorted(media(paths) - sets.keys(), key=lambda path: (_is_film(path), path)):
        if _is_film(path) and path.stem in stills:
            sets[stills[path.stem]][1].append(path)
        else:
            sets[path] = path.stem, [path]
            stills.setdefault(path.stem, path)
    return [sets[path] for path in sorted(sets)]


def _is_film(path: Path) -> bool:
    return path.suffix.lower() in video.SUFFIXES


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


def _suffixed(job: Job, suffix: str) -> Job:
    return replace(job, target=job.target.with_suffix(".mp4" if job.is_film else suffix))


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
