"""The `prepare`, `relabel` and `train` commands. They import the training half only when called."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from enface.cli.options import Device, DeviceOption, ModelOption, exit_on_error, say, track
from enface.faces.finder import Finder
from enface.zoo.models import SHIPPED, load_networks

PreparedOption = Annotated[Path, typer.Option("--data", help="A folder made by `enface prepare`.")]


@contextmanager
def _training_half() -> Iterator[None]:
    try:
        with exit_on_error(1):
            yield
    except ModuleNotFoundError as error:
        say(f"error: {error.name} is missing. Install the `train` extra: pip install '.[train]'")
        raise typer.Exit(2) from error


def prepare(
    data: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="The folder of data sets.")
    ],
    teachers: Annotated[
        Path, typer.Option(exists=True, file_okay=False, help="The folder of teacher models.")
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The prepared folder to make.")],
) -> None:
    """Label training photos with the teacher models, once."""
    with _training_half():
        from enface.data import prepare

        say(f"{out}: {prepare.prepare(data, teachers, out, track)} faces")


def relabel(data: PreparedOption, model: ModelOption = None) -> None:
    """Label the prepared profiles, and the scenes' false faces, with trained networks."""
    with _training_half():
        from enface.data import prepared, relabel

        finder = Finder(load_networks(model))
        say(f"{data}: {relabel.relabel(prepared.Prepared(data), finder, track)} trusted faces")


def train(
    preset: Annotated[str, typer.Argument(help="detector, geometry or portrait.")],
    data: PreparedOption,
    out: Annotated[
        Path, typer.Option("--out", "-o", help="The run's folder; it then works as --model.")
    ],
    init: Annotated[
        str | None,
        typer.Option(
            help="Start from a run's folder, or from `shipped`.", show_default="random weights"
        ),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, show_default="the preset's")] = None,
    batch_size: Annotated[int | None, typer.Option(min=2, show_default="the preset's")] = None,
    rate: Annotated[
        float | None, typer.Option(min=0, help="Peak learning rate.", show_default="the preset's")
    ] = None,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    device: DeviceOption = Device.cpu,
    workers: Annotated[int, typer.Option(min=0, help="Extra processes that make samples.")] = 0,
) -> None:
    """Train one network. The same command resumes an interrupted run."""
    with _training_half():
        import torch

        from enface.data.prepared import Prepared
        from enface.training import loop
        from enface.training.export import load_weights
        from enface.training.presets import PRESETS

        if preset not in PRESETS:
            raise typer.BadParameter(f"{preset!r} is not one of {', '.join(PRESETS)}")
        if device == Device.cuda and not torch.cuda.is_available():
            raise typer.BadParameter("torch finds no CUDA device")
        given = {"steps": steps, "batch_size": batch_size, "rate": rate, "seed": seed}
        changes: dict[str, Any] = {
            name: value for name, value in given.items() if value is not None
        }
        schedule = replace(PRESETS[preset].schedule, **changes)
        torch.manual_seed(seed)
        task = PRESETS[preset].task(Prepared(data))
        if init is not None:
            load_weights(
                task.net, (SHIPPED if init == "shipped" else Path(init)) / f"{task.name}.onnx"
            )
        loop.train(task, schedule, out, _report, device, workers)


def _report(record: dict[str, float]) -> None:
    say("  ".join(f"{name} {value}" for name, value in record.items()))
