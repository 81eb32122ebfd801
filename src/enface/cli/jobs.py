"""What `run` and `fuse` share: the loaded networks, the progress, the records and the exit code."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import cv2
import typer

from enface.batch.listing import in_stream
from enface.batch.plan import Job, names_file
from enface.batch.runner import JsonLine, Runner
from enface.cli.options import STREAM, emit, say, track
from enface.errors import OutputError
from enface.frontalizer import SIZE, Frontalizer
from enface.media.write import suffix_of
from enface.pool import cores, default_workers
from enface.portrait.drawing import Style
from enface.portrait.result import CROPS


def checked[T](kind: Callable[..., T], **options: Any) -> T:
    """An `Order` or a `Style` of these options, or a usage error."""
    try:
        return kind(**options)
    except ValueError as error:
        raise typer.BadParameter(str(error)) from error


def check_size(size: int, crop: str | None) -> None:
    if crop in CROPS and size not in (SIZE, CROPS[crop].side):
        raise typer.BadParameter(f"--crop {crop} is always {CROPS[crop].side} px; leave --size out")


def with_listed(inputs: Sequence[Path]) -> list[Path]:
    """With the paths on standard input in place of `-`."""
    listed = in_stream(typer.get_binary_stream("stdin")) if STREAM in inputs else []
    if not (paths := [x for given in inputs for x in (listed if given == STREAM else [given])]):
        raise OutputError("standard input lists no paths")
    return paths


def suffix_for(out: Path, kind: str | None) -> str:
    """That of `--format`. A file's own suffix must agree with it."""
    suffix = suffix_of(kind or "png")
    if kind and names_file(out) and out.suffix.lower()[:3] != suffix[:3]:
        raise OutputError(f"{out}: is not of --format {kind}")
    return suffix


def load(
    jobs: Sequence[Job],
    workers: int | None,
    model: Path | None,
    size: int,
    device: str,
    detector: str | None,
    min_confidence: float,
    style: Style,
) -> tuple[Frontalizer, int]:
    """A frontalizer, and how many jobs to do at a time. Workers left over share a set or video."""
    workers = workers or default_workers()
    at_a_time = min(workers, len(jobs))
    within = workers // at_a_time if any(job.members or job.is_film for job in jobs) else 1
    threads = max(1, cores() // (at_a_time * within))
    cv2.setNumThreads(threads)
    frontalizer = Frontalizer(model, size, device, threads, detector, within, min_confidence)
    return frontalizer.styled(*style.options), at_a_time


def carry_out(
    runner: Runner,
    jobs: Sequence[Job],
    workers: int,
    as_json: bool,
    tell: Callable[[JsonLine], None],
) -> None:
    """Run the jobs and report each result. Exits with 1 if any failed."""
    counts: Counter[str] = Counter()
    for records in track(runner.run(jobs, workers), len(jobs)):
        for record in records:
            counts[record["status"]] += 1
            counts["failures"] += record.get("failures", 0)
            if as_json:
                emit(json.dumps(record))
            if record["status"] == "failed":
                say(f"error: {record['input']}: {record['error']}")
            else:
                tell(record)
    if len(jobs) > 1:
        say(", ".join(f"{counts[status]} {status}" for status in ("done", "unchanged", "failed")))
    if counts["failed"] or counts["failures"]:
        raise typer.Exit(1)
