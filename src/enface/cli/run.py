"""The `run` and `demo` commands."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from enface.batch.order import Order
from enface.batch.plan import plan
from enface.batch.runner import JsonLine
from enface.cli import jobs as shared
from enface.cli.options import (
    STREAM,
    BackgroundOption,
    ConfidenceOption,
    CropOption,
    DetectorOption,
    Device,
    DeviceOption,
    ExplainOption,
    FormatOption,
    FramingOption,
    GazeOption,
    JsonOption,
    ModelOption,
    OverwriteOption,
    RetouchOption,
    SizeOption,
    WorkersOption,
    emit,
    exit_on_error,
    say,
)
from enface.errors import OutputError
from enface.faces.quality import MIN_CONFIDENCE
from enface.portrait.drawing import USUAL, Style
from enface.portrait.finish import PLAIN

SAMPLE = Path(__file__).parents[1] / "zoo" / "sample.jpg"

OutOption = Annotated[
    Path,
    typer.Option(
        "--out",
        "-o",
        help="A file if it has an image or video suffix, - for standard output, else a folder.",
    ),
]


def run(
    inputs: Annotated[
        list[Path],
        typer.Argument(
            help="Photos, videos, folders, CSV manifests, or - for a list of paths.", readable=False
        ),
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
    kind: FormatOption = None,
    size: SizeOption = 256,
    framing: FramingOption = USUAL.framing,
    gaze: GazeOption = USUAL.gaze,
    keep_pose: Annotated[
        bool, typer.Option("--keep-pose", help="Crop, level and matte, without turning the head.")
    ] = False,
    retouch: RetouchOption = USUAL.retouch,
    background: BackgroundOption = PLAIN,
    crop: CropOption = None,
    paste: Annotated[
        bool, typer.Option("--paste", help="Give the whole photo, with the face made frontal.")
    ] = False,
    explain: ExplainOption = False,
    geometry: Annotated[
        bool, typer.Option("--geometry", help="As --json, with the matte and both point mappings.")
    ] = False,
    min_confidence: ConfidenceOption = MIN_CONFIDENCE,
    model: ModelOption = None,
    device: DeviceOption = Device.cpu,
    detector: DetectorOption = None,
    workers: WorkersOption = None,
    overwrite: OverwriteOption = False,
    as_json: JsonOption = False,
) -> None:
    """Make a frontal portrait from each photo, and a frontal video from each video.

    Run it again to finish an interrupted folder: only new and changed photos are done.

    Exit 0: all done. Exit 1: some photos failed, and each is named. Exit 2: wrong call.

    Examples: `enface run photo.jpg -o front.png`, `enface run photos/ -o fronts/ --size 512`
    """
    if all_faces and face is not None:
        raise typer.BadParameter("give --face or --all-faces, not both")
    if paste and (keep_pose or framing != USUAL.framing):
        raise typer.BadParameter("--paste goes with neither --keep-pose nor --framing")
    shared.check_size(size, crop)
    style = shared.checked(Style, framing=framing, gaze=gaze, retouch=retouch, keep_pose=keep_pose)
    order = shared.checked(
        Order,
        face=face or 1,
        all_faces=all_faces,
        background=background,
        crop=crop,
        paste=paste,
        explain=explain,
        overwrite=overwrite,
        geometry=geometry,
    )
    as_json |= geometry
    networks = model, size, device, detector, min_confidence, style
    with exit_on_error(2):
        suffix, inputs = shared.suffix_for(out, kind), shared.with_listed(inputs)
        if out == STREAM:
            if as_json or explain or all_faces or len(inputs) != 1 or sys.stdout.isatty():
                raise OutputError("-o - sends one portrait, and nothing else, to a pipe or a file")
            jobs = order.checked(plan(inputs, Path(f"standard output{suffix}")))
            frontalizer, _ = shared.load(jobs, workers, *networks)
            with exit_on_error(1):
                emit(order.portrait(frontalizer, jobs[0]).to_bytes(suffix))
            return
        jobs = order.checked(plan(inputs, out, suffix))
        frontalizer, workers = shared.load(jobs, workers, *networks)

    def tell(record: JsonLine) -> None:
        name, is_photo = record["input"], "pose" in record
        if record["faces"] > 1 and not all_faces and face is None:
            taken = "largest" if is_photo else "most often seen"
            say(f"{name}: {record['faces']} faces; took the {taken}. See --face and --all-faces.")
        if len(jobs) == 1:
            about = f"yaw {record['pose']['yaw']:.0f}" if is_photo else f"{record['frames']} frames"
            say(f"{name} -> {record['output']} ({record['status']}, {about})")

    shared.carry_out(order.runner(frontalizer), jobs, workers, as_json, tell)


def demo(
    out: OutOption = Path("enface-demo.png"),
    size: SizeOption = 256,
    model: ModelOption = None,
    device: DeviceOption = Device.cpu,
    as_json: JsonOption = False,
) -> None:
    """Make a portrait from the bundled sample: a side view of a blend of several people."""
    run([SAMPLE], out, size=size, model=model, device=device, as_json=as_json)
