"""From a preset's name and a user's settings to a finished run, and from a run to an ONNX file."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch

from enface.data.faces import Faces
from enface.data.layouts import open_data
from enface.data.layouts.split import for_training
from enface.data.people_cache import people
from enface.data.people_cache.gather import gather
from enface.data.teacher_labels import prepared
from enface.errors import DataError
from enface.pool import Track
from enface.runs import notes
from enface.runs.presets import preset_of
from enface.training import loop
from enface.training.export import load_weights
from enface.training.settings import Settings
from enface.zoo.models import shipped_file


def _is_taught(settings: Settings) -> bool:
    return any((Path(spec) / prepared.LABELS).exists() for spec in settings.data)


def resolve_settings(name: str, config: Path | None, flags: Mapping[str, Any]) -> Settings:
    """The preset's settings, under the file's, under the flags."""
    preset = preset_of(name)

    def on_top(base: Settings) -> Settings:
        return (base.with_file(config) if config else base).changed(flags, "--")

    settings = on_top(preset.settings)
    if not settings.data or settings.out is None:
        raise DataError("give --data and -o, or `data` and `out` in the config")
    if settings.device == "cuda" and not torch.cuda.is_available():
        raise DataError("torch finds no CUDA device")
    if _is_taught(settings):
        return settings
    if preset.on_people is None:
        raise DataError(f"{name} learns from a folder made by `enface prepare --teachers`")
    return on_top(preset.settings.changed(preset.on_people))


def launch(
    name: str,
    settings: Settings,
    track: Track,
    tell: Callable[[str], None],
    changed: bool = False,
    validate: loop.Validate | None = None,
) -> None:
    """Train, or resume. With `changed`, a run may go on under other settings than it had."""
    preset, run = preset_of(name), Path(settings.out or "")
    for change in notes.changes(run / f"{name}.checkpoint", settings, changed):
        tell(f"changed: {change}")
    torch.manual_seed(settings.seed)
    net = preset.net(settings)
    faces = _faces(settings, run, track, tell)
    task = preset.task(net, faces, settings)
    if start := _start(name, settings.init):
        load_weights(net, start)
    count = sum(weight.numel() for weight in net.parameters()) / 1e6
    tell(f"{name}: {count:.1f} million weights, {settings.steps} steps on {settings.device}")
    if settings.device == "cpu" and getattr(settings, "width", 0) > 0.5:
        tell("At this size a step takes seconds on a CPU. See --width, --steps and --device.")

    def report(row: Mapping[str, Any]) -> None:
        tell("  ".join(f"{key} {value}" for key, value in row.items()))

    notes.write_settings(run / f"{name}.settings.toml", settings)
    loop.train(task, settings, run, report, notes.of_run(name, settings, faces, start), validate)


def _start(name: str, init: str | None) -> Path | None:
    """The file of the first weights."""
    if init is None:
        return None
    given = shipped_file(name) if init == "shipped" else Path(init)
    return given if given.is_file() else given / f"{name}.onnx"


def _faces(settings: Settings, run: Path, track: Track, tell: Callable[[str], None]) -> Faces:
    """A prepared folder as it is; anything else is prepared inside the run."""
    caches = [spec for spec in settings.data if (Path(spec) / people.FILE).exists()]
    if caches or _is_taught(settings):
        if len(settings.data) > 1:
            raise DataError("a prepared folder goes alone; give `enface prepare` all the data sets")
        return (people.People if caches else prepared.Prepared)(Path(settings.data[0]))
    data_sets = [
        for_training(open_data(spec, settings.normal_light), settings.keep_out, tell)
        for spec in settings.data
    ]
    accelerator = loop.engine(settings)
    if accelerator.is_main_process:
        tell(f"{gather(data_sets, run, settings.detector, track, tell)} faces")
    accelerator.wait_for_everyone()
    return people.People(run)
