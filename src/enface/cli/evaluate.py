"""The `evaluate` command."""

import json
from pathlib import Path
from typing import Annotated

import typer

from enface.cli.options import (
    DATA_HELP,
    DetectorOption,
    Device,
    DeviceOption,
    JsonOption,
    LightOption,
    emit,
    needing,
    say,
    track,
)
from enface.faces.recogniser_records import BUILTIN

_LINE = "{protocol}, {group}, {row}: {measure} {value:.1f} by {critic}"


def evaluate(
    data: Annotated[list[str], typer.Option(help=DATA_HELP)],
    out: Annotated[Path, typer.Option("--out", "-o", help="A folder for the report's files.")],
    model: Annotated[
        list[str] | None,
        typer.Option(help="A run or an exported file. Repeat for more.", show_default="shipped"),
    ] = None,
    outputs: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=DIR", help="Another method's pictures, named as the data's photos."
        ),
    ] = None,
    critic: Annotated[
        list[str] | None,
        typer.Option(help="A recogniser. Repeat for more.", show_default=BUILTIN),
    ] = None,
    protocol: Annotated[
        list[str] | None,
        typer.Option(help="yaw, sets, pairs or search.", show_default="the data set's own"),
    ] = None,
    fid: Annotated[
        str, typer.Option(help="FID's Inception weights, `dinov2` (a download) or `none`.")
    ] = "dinov2",
    trained_people: Annotated[
        bool, typer.Option("--trained-people", help="Also score people whom a model trained on.")
    ] = False,
    detector: DetectorOption = None,
    normal_light: LightOption = 7,
    device: DeviceOption = Device.cpu,
    as_json: JsonOption = False,
) -> None:
    """Score models by the papers' protocols, beside the baselines without frontalization.

    Example: `enface evaluate --data people/ --model shipped --model run --critic sface -o report`
    """
    with needing("train"):
        from enface.data.layouts import open_data
        from enface.evaluation import evaluate, report

        data_sets = [open_data(spec, normal_light) for spec in data]
        evaluator = evaluate.open_evaluator(
            model or ["shipped"], critic or [BUILTIN], detector, device, track
        )
        evaluate.add_outputs(evaluator, outputs or [], data_sets)
        trained = set() if trained_people else evaluate.trained_marks(model or [])
        results = evaluate.evaluate(data_sets, evaluator, protocol or [], fid, out, device, trained)
    for figure in results["figures"]:
        if as_json:
            emit(json.dumps(figure))
        elif figure["critic"] and figure["measure"][-1] == "%" and figure["group"][-1] != "°":
            kind = {True: " (dependent)", False: " (independent)", None: ""}[figure["dependent"]]
            say(_LINE.format(**figure) + kind)
    for note in results["notes"]:
        say(note)
    say(str(out / report.PAGE))
    if evaluator.problems:
        raise typer.Exit(1)
