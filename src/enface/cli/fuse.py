"""The `fuse` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from enface.batch.order import Order
from enface.batch.plan import plan_each, plan_set
from enface.batch.runner import JsonLine
from enface.cli import jobs as shared
from enface.cli.options import (
    BackgroundOption,
    ConfidenceOption,
    CropOption,
    DetectorOption,
    Device,
    DeviceOption,
    EachOption,
    ExplainOption,
    FormatOption,
    FramingOption,
    GazeOption,
    JsonOption,
    LikeOption,
    ModelOption,
    OverwriteOption,
    RetouchOption,
    SamePersonOption,
    SetArgument,
    SizeOption,
    WorkersOption,
    exit_on_error,
    say,
)
from enface.faces.quality import MIN_CONFIDENCE
from enface.portrait.drawing import USUAL, Style
from enface.portrait.finish import PLAIN


def fuse(
    inputs: SetArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="An image file; a folder with --each.")],
    each: EachOption = False,
    like: LikeOption = None,
    same_person: SamePersonOption = False,
    all_faces: Annotated[
        bool, typer.Option("--all-faces", help="Every person, as NAME.face1.png and so on.")
    ] = False,
    kind: FormatOption = None,
    size: SizeOption = 256,
    framing: FramingOption = USUAL.framing,
    gaze: GazeOption = USUAL.gaze,
    retouch: RetouchOption = USUAL.retouch,
    background: BackgroundOption = PLAIN,
    crop: CropOption = None,
    explain: ExplainOption = False,
    min_confidence: ConfidenceOption = MIN_CONFIDENCE,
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
    if all_faces + bool(like) + same_person > 1:
        raise typer.BadParameter("give only one of --like, --all-faces and --same-person")
    shared.check_size(size, crop)
    style = shared.checked(Style, framing=framing, gaze=gaze, retouch=retouch)
    order = shared.checked(
        Order,
        same_person=same_person,
        all_faces=all_faces,
        background=background,
        crop=crop,
        explain=explain,
        overwrite=overwrite,
    )
    with exit_on_error(2):
        suffix = shared.suffix_for(out, kind)
        jobs = order.checked(
            plan_each(inputs, out, suffix) if each else [plan_set(inputs, out, like)]
        )
        networks = model, size, device, detector, min_confidence, style
        frontalizer, workers = shared.load(jobs, workers, *networks)
        runner = order.set_runner(frontalizer, like, resumes=each and not like)

    def tell(record: JsonLine) -> None:
        dropped = record.get("dropped", [])
        for drop in dropped:
            if drop["failed"]:
                say(f"error: {drop['source']}: {drop['reason']}")
        if not each:
            reasons = Counter(drop["reason"] for drop in dropped if not drop["failed"])
            left = "; ".join(f"{count} left out: {reason}" for reason, count in reasons.items())
            say(f"{record['fused']} used -> {record['output']}" + f" ({left})" * bool(left))

    shared.carry_out(runner, jobs, workers, as_json, tell)
