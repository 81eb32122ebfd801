"""One record a recogniser: how it wants a face, and where its weights come from."""

import json
import tomllib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from enface.arrays import Floats
from enface.errors import ModelError
from enface.faces.align import ARCFACE, PAPER, TIGHT, Alignment, symmetric
from enface.zoo.hub import HubFile, digest_of, locate
from enface.zoo.models import RECORD_KEY, SHIPPED, Session

_MIXES = {"RGB": np.eye(3), "BGR": np.eye(3)[::-1], "grey": np.array([[0.299, 0.587, 0.114]])}
BUILTIN = "builtin"


@dataclass(frozen=True)
class Record:
    """The network's input is `(colour - mean) / scale`, of pixels in 0..255."""

    alignment: Alignment
    colour: str
    mean: float | tuple[float, ...]
    scale: float | tuple[float, ...]
    source: str = ""
    licence: str = ""
    taps: tuple[str, ...] = ()
    """An ONNX graph's maps at about 64, 32, 16 and 8 px. By default, the last of each size."""
    file: HubFile | Path | None = None
    lineage: str = ""
    """Shared by recognisers that learnt from one another. By default, that of the file."""

    def mixing(self) -> tuple[Floats, Floats]:
        """The input as a matrix (channels x 3) and an offset, applied to RGB pixels."""
        mix = _MIXES[self.colour]
        mean, scale = (np.broadcast_to(x, len(mix)) for x in (self.mean, self.scale))
        return (mix / scale[:, None]).astype(np.float32), (-mean / scale).astype(np.float32)

    def as_note(self) -> dict[str, str]:
        """What an exported recogniser carries, so that its path alone names it."""
        kept = {name: getattr(self, name) for name in ("colour", "mean", "scale", "lineage")}
        return {RECORD_KEY: json.dumps(vars(self.alignment) | kept)}


_OXFORD = "robots.ox.ac.uk/~albanie/pytorch-models.html"
_ARCFACE = Record(
    ARCFACE, "RGB", 127.5, 127.5, "github.com/deepinsight/insightface", "non-commercial research"
)
_LOOSE = symmetric(224, (0.30, 0.39), 0.56, (0.25, 0.72))
RECORDS = {
    BUILTIN: Record(
        TIGHT, "RGB", 127.5, 127.5, "in the package", "Apache-2.0",
        file=SHIPPED / "recogniser.onnx", lineage="intel",
    ),
    "intel": Record(
        TIGHT, "BGR", 0, 1, "Open Model Zoo, face-reidentification-retail-0095", "Apache-2.0",
        taps=("prelu_33", "add_238", "add_538", "add_666"), lineage="intel",
    ),
    "sface": Record(
        ARCFACE, "RGB", 0, 1, "huggingface.co/opencv/face_recognition_sface", "Apache-2.0",
        file=HubFile(
            "opencv/face_recognition_sface", "face_recognition_sface_2021dec.onnx", 39,
            "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79",
        ),
    ),
    "auraface": replace(
        _ARCFACE, source="huggingface.co/fal/AuraFace-v1", licence="Apache-2.0",
        file=HubFile(
            "fal/AuraFace-v1", "glintr100.onnx", 261,
            "a7933ea5330113b01c9b60351d8f4c33003f145d8470ac5f0e52ee2effe25c60",
        ),
    ),
    "arcface": _ARCFACE,
    "lightcnn": Record(
        symmetric(128, (0.326, 40 / 128), 0.5, (0.27, 88 / 128)), "grey", 0, 255,
        "github.com/AlfredXiangWu/LightCNN", "MIT",
    ),
    "vggface": Record(_LOOSE, "RGB", (129.1863, 104.7624, 93.5940), 1, _OXFORD, "non-commercial"),
    "vggface2": Record(_LOOSE, "RGB", (131.0912, 103.8827, 91.4953), 1, _OXFORD, "CC BY-SA 4.0"),
    "facenet": Record(
        symmetric(160, (0.395, 0.41), 0.565, (0.33, 0.71)), "RGB", 127.5, 128,
        "github.com/timesler/facenet-pytorch", "MIT",
    ),
    "vgg19": Record(
        PAPER, "RGB", (123.675, 116.28, 103.53), (58.395, 57.12, 57.375),
        "download.pytorch.org/models/vgg19-dcbb9e9d.pth", "ImageNet's terms",
    ),
}  # fmt: skip


@dataclass(frozen=True)
class Choice:
    """A record with its file."""

    name: str
    record: Record
    path: Path

    @cached_property
    def lineage(self) -> str:
        """A critic depends on a model that was trained with a recogniser of its lineage."""
        return self.record.lineage or f"{self.name}-{digest_of(self.path)[:8]}"


def choose(spec: str) -> Choice:
    """The recogniser that `NAME`, `NAME:PATH`, an exported file or a TOML record names."""
    name = spec.partition(":")[0]
    if record := RECORDS.get(name):
        path = locate(spec, record.file, record.source)
        if name == "arcface" and path.suffix.lower() == ".onnx":
            from enface.zoo.graph import scales_its_input  # A cold start does without onnx.

            record = replace(record, mean=0, scale=1) if scales_its_input(path) else record
        return Choice(name, record, path)
    path = Path(spec).expanduser()
    if path.suffix.lower() == ".toml":
        return _from_toml(path)
    if not path.is_file():
        raise ModelError(f"{spec}: neither a file nor one of the recognisers {', '.join(RECORDS)}")
    if path.suffix.lower() == ".onnx" and (note := Session(path).notes.get(RECORD_KEY)):
        return Choice(path.stem, _record(json.loads(note), path), path)
    raise ModelError(
        f"{path}: does not say how it wants a face. Name its kind, as arcface:{path}, or describe "
        "it in a TOML record"
    )


def _from_toml(path: Path) -> Choice:
    try:
        fields = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ModelError(f"{path}: cannot be read as TOML in UTF-8: {error}") from error
    if not isinstance(file := fields.pop("file", None), str):
        raise ModelError(f'{path}: needs a line such as file = "model.onnx"')
    return Choice(path.stem, _record(fields, path), path.parent / Path(file).expanduser())


def _record(fields: dict[str, Any], path: Path) -> Record:
    try:
        side = int(fields.pop("side", ARCFACE.side))
        points = fields.pop("points", np.multiply(ARCFACE.points, side / ARCFACE.side))
        five = np.array(points, float).reshape(5, 2)
        record = Record(Alignment(side, tuple((x, y) for x, y in five.tolist())), **fields)
        if record.colour not in _MIXES or not 8 <= side <= 1024 or not np.all(record.scale):
            raise ValueError(f"colour is one of {', '.join(_MIXES)}, side 8 to 1024, scale not 0")
        record.mixing()
    except (TypeError, ValueError) as error:
        raise ModelError(f"{path}: not a recogniser's record: {error}") from error
    return record
