"""The `run` and `demo` commands."""

import json
import os
from collections import Counter
from pathlib import Path
from typing import Annotated

import cv2
import typer

from enface.batch.plan import plan
from enface.batch.runner import Record, Runner
from enface.cli.options import (
    Device,
    DeviceOption,
    JsonOption,
    ModelOption,
    SizeOption,
    exit_on_error,
    progress_bar,
    say,
)
from enface.portrait.frontalizer import Frontalizer

SAMPLE = Path(__file__).parents[1] / "zoo" / "sample.jpg"
_MAX_DEFAULT_WORKERS = 8

OutOption = Annotated[
    Path,
    typer.Option(
        "--out",
        "-o",
        help="A file if it has an image suffix, else a folder that mirrors the input folder.",
    ),
]


def run(
    inputs: Annotated[
        list[Path], typer.Argument(help="Photos, or folders to search for photos.", readable=False)
    ],
    out: OutOption,
    face: Annotated[
        int | None,
        typer.Option(min=1, help="Which face, counted from the largest.", show_default="1"),
    ] = None,
    all_faces: Annotated[
        bool,
        typer.Option(
            "--all-faces", help="Every face, as NAME.face1.png, NAME.face2.png and so on."
        ),
    ] = False,
    size: SizeOption = 256,
    model: ModelOption = None,
    device: DeviceOption = Device.cpu,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="Photos at a time.", show_default="one a core, up to 8"),
    ] = None,
    overwrite: Annotated[
        bool,
        typer.Option("--overwrite", help="Replace files that enface did not make. Never an input."),
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Make a frontal portrait from each photo.

    Run it again to finish an interrupted folder: only new and changed photos are done.

    Exit 0: all done. Exit 1: some photos failed, and each is named. Exit 2: wrong call.

    Examples: `enface run photo.jpg -o front.png`, `enface run photos/ -o fronts/ --size 512`
    """
    if all_faces and face is not None:
        raise typer.BadParameter("give --face or --all-faces, not both")
    with exit_on_error(2):
        jobs = plan(inputs, out)
        workers = min(workers or min(_cores(), _MAX_DEFAULT_WORKERS), len(jobs))
        threads = max(1, _cores() // workers)
        frontalizer = Frontalizer(model, size, device, threads)
    cv2.setNumThreads(threads)
    runner = Runner(frontalizer, None if all_faces else face or 1, overwrite)
    counts: Counter[str] = Counter()
    with progress_bar(len(jobs) > 1) as bar:
        for records in bar.track(runner.run(jobs, workers), len(jobs), description=""):
            for record in records:
                counts[record["status"]] += 1
                if as_json:
                    print(json.dumps(record), flush=True)
                _tell(record, alone=len(jobs) == 1, chosen=all_faces or face is not None)
    if len(jobs) > 1:
        say(", ".join(f"{counts[status]} {status}" for status in ("done", "unchanged", "failed")))
    if counts["failed"]:
        raise typer.Exit(1)


def demo(
    out: OutOption = Path("enface-demo.png"),
    size: SizeOption = 256,
    model: ModelOption = None,
    device: DeviceOption = Device.cpu,
    as_json: JsonOption = False,
) -> None:
    """Make a portrait from the bundled sample: a side view of a blend of several people."""
    run([SAMPLE], out, size=size, model=model, device=device, as_json=as_json)


def _tell(record: Record, alone: bool, chosen: bool) -> None:
    name, status = record["input"], record["status"]
    if status == "failed":
        say(f"error: {name}: {record['error']}")
        return
    if record["faces"] > 1 and not chosen:
        say(f"{name}: {record['faces']} faces; took the largest. See --face and --all-faces.")
    if alone:
        say(f"{name} -> {record['output']} ({status}, yaw {record['pose']['yaw']:.0f})")


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
