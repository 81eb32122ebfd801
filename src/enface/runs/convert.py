"""Make an ONNX file of a run, or of another maker's checkpoint, and check it against torch."""

from pathlib import Path

import numpy as np
import torch

from enface.errors import ModelError, OutputError
from enface.faces.mtcnn import SIDES
from enface.faces.recogniser_records import choose
from enface.files import atomic
from enface.nets.base import Net
from enface.nets.frozen import Frozen
from enface.nets.makers.mtcnn import MtcnnStage
from enface.runs.presets import PRESETS
from enface.training import checkpoint
from enface.training.export import export
from enface.zoo.models import FORMAT_KEY, Session

_TOLERANCE = 0.01
"""A share of an output's largest value, which leaves room for a byte that rounds the other way."""


def convert(source: str, out: Path) -> dict[Path, float]:
    """The files written, each with its largest difference from torch, as a share of the output."""
    kind, _, folder = source.partition(":")
    nets: dict[Path, Net]
    notes: dict[str, str] = {}
    if kind == "mtcnn":
        nets = {out / f"{stage}.onnx": MtcnnStage(Path(folder), stage) for stage in SIDES}
    elif out.suffix.lower() != ".onnx":
        raise OutputError(f"{out}: give a file that ends in .onnx")
    elif Path(source).is_dir() or Path(source).suffix == ".checkpoint":
        net, notes = _trained(Path(source))
        nets = {out: net}
    else:
        nets = {out: Frozen(choose(source))}
    for path in nets:
        if path.is_file() and FORMAT_KEY.encode() not in path.read_bytes():
            raise OutputError(f"{path}: exists and is not enface's; give another name")
    return {path: _checked_export(net.eval(), path, notes) for path, net in nets.items()}


def _trained(source: Path) -> tuple[Net, dict[str, str]]:
    paths = sorted(source.glob("*.checkpoint")) if source.is_dir() else [source]
    if len(paths) != 1 or paths[0].stem not in PRESETS:
        raise ModelError(
            f"{source}: give a run that has one checkpoint, or name <preset>.checkpoint"
        )
    preset = PRESETS[paths[0].stem]
    with checkpoint.opened(paths[0]) as state:
        net = preset.net(preset.settings.changed(state["settings"]))
        checkpoint.load_average(state, net)
    return net, state["notes"]


def _checked_export(net: Net, path: Path, notes: dict[str, str]) -> float:
    generator = torch.Generator().manual_seed(0)
    inputs = [
        (torch.rand(x.shape, generator=generator) * (255 if x.dtype == torch.uint8 else 1)).to(x)
        for x, _ in net.example().values()
    ]
    with torch.no_grad():
        result = net(*inputs)
    wanted = [x.double().numpy() for x in (result if isinstance(result, tuple) else [result])]
    with atomic(path) as partial:
        export(net, partial, half=False, notes=notes)
        outputs = Session(partial)(*(x.numpy() for x in inputs))
        gaps = [
            np.abs(a - b).max() / max(np.abs(b).max(), 1e-9)
            for a, b in zip(outputs, wanted, strict=True)
        ]
        if not np.max(gaps) < _TOLERANCE:
            raise ModelError(f"{path}: not written: it differs from torch by {np.max(gaps):.1%}")
    return float(np.max(gaps))
