"""The `fuse` command."""

from collections import Counter
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from enface.batch.plan import Job, plan_each, plan_set
from enface.batch.runner import Product, Record, Runner
from enface.cli import jobs as shared
from enface.cli.options import (
    DetectorOption,
    Device,
    DeviceOption,
    EachOption,
    JsonOption,
    LikeOption,
    ModelOption,
    OverwriteOption,
    SetArgument,
    SizeOption,
    WorkersOption,
    exit_on_error,
    say,
)
from enface.media.write import write_image
from enface.portrait.result import FusedPortrait


def fuse(
    inputs: SetArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="An image file; a folder with --each.")],
    each: EachOption = False,
    like: LikeOption = None,
    all_faces: Annotated[
        bool, typer.Option("--all-faces", help="Every person, as NAME.face1.png and so on.")
    ] = False,
    size: SizeOption = 256,
    model: ModelOption = None,
    detector: DetectorOption = None,
    device: DeviceOption = Device.cpu,
    workers: WorkersOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make one frontal portrait from photos, folders and videos of a person.

    Views of anyone else are left out. If no one has a majority, nothing is written.

    Examples: `enface fuse left.jpg right.jpg clip.mp4 -o front.png`,
    `enface fuse --each people/ -o fronts/`
    """
    if all_faces and like:
        raise typer.BadParameter("give --like or --all-faces, not both")
    with exit_on_error(2):
        jobs = plan_each(inputs, out) if each else [plan_set(inputs, out, like)]
        frontalizer, workers = shared.load(jobs, workers, model, size, device, detector)
        options = frontalizer.set_fingerprint + f" {all_faces}" if each and not like else None

    def make(job: Job) -> list[Product]:
        views = job.members or ()
        found = frontalizer.fuse_all(views) if all_faces else [frontalizer.fuse(views, like)]
        return [Product(p.facts(), partial(write_image, p.image), _report(p)) for p in found]

    def tell(record: Record) -> None:
        dropped = record.get("dropped", [])
        for drop in dropped:
            if drop["failed"]:
                say(f"error: {drop['source']}: {drop['reason']}")
        if not each:
            reasons = Counter(drop["reason"] for drop in dropped if not drop["failed"])
            left = "; ".join(f"{count} left out: {reason}" for reason, count in reasons.items())
            say(f"{record['fused']} used -> {record['output']}" + f" ({left})" * bool(left))

    runner = Runner(make, (lambda _: options) if options else None, all_faces, overwrite)
    shared.carry_out(runner, jobs, workers, as_json, tell)


def _report(portrait: FusedPortrait) -> Record:
    views = [
        view._asdict() | {"box": view.box._asdict(), "pose": view.pose._asdict()}
        for view in portrait.views
    ]
    dropped = [drop._asdict() for drop in portrait.dropped]
    return {"views": views, "dropped": dropped, "failures": sum(drop["failed"] for drop in dropped)}
