"""The `detect` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from enface.batch.runner import JsonLine
from enface.cli.jobs import with_listed
from enface.cli.options import (
    DetectorOption,
    Device,
    DeviceOption,
    ModelOption,
    WorkersOption,
    emit,
    exit_on_error,
    say,
    track,
)
from enface.errors import ImageError
from enface.frontalizer import Frontalizer
from enface.media.search import members
from enface.media.video import SUFFIXES
from enface.pool import default_workers, in_order


def detect(
    inputs: Annotated[
        list[Path],
        typer.Argument(help="Photos, folders, or - for a list of paths.", readable=False),
    ],
    model: ModelOption = None,
    detector: DetectorOption = None,
    device: DeviceOption = Device.cpu,
    workers: WorkersOption = None,
) -> None:
    """Print one JSON line a photo, with each face's box, pose, landmarks and confidence.

    Example: `enface detect photos/ > faces.jsonl`
    """
    with exit_on_error(2):
        frontalizer = Frontalizer(model, device=device, threads=1, detector=detector)
        named = with_listed(inputs)
    paths = [x for y in named for x in members(y) if x == y or x.suffix.lower() not in SUFFIXES]

    def look(path: Path) -> JsonLine:
        try:
            return {"status": "done", "faces": [face.facts() for face in frontalizer.detect(path)]}
        except ImageError as error:
            say(f"error: {error}")
            return {"status": "failed", "error": str(error).removeprefix(f"{path}: ")}

    failed = not paths
    records = in_order(look, paths, workers or default_workers())
    for record, path in zip(track(records, len(paths)), paths, strict=True):
        failed |= record["status"] == "failed"
        emit(json.dumps({"input": str(path)} | record))
    if not paths:
        say("error: no photos")
    if failed:
        raise typer.Exit(1)
