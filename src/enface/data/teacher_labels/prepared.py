"""The folder that the teachers label: face tiles, face-free scenes and the mean head."""

from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from enface.arrays import Floats, Pixels
from enface.data.faces import Faces, Labels
from enface.errors import DataError
from enface.faces.head import Head
from enface.faces.surface import MeanHead
from enface.files import atomic
from enface.zoo.hub import RESNET_FILE, VIT_FILE

FORMAT = "2"
SCENE = 288
TILES, PARTS, SCENES, LABELS = "tiles.npy", "parts.npy", "scenes.npy", "labels.safetensors"
RECOGNISER = "intel_reid_0095.onnx"
RESNET, VIT = "resnet18.safetensors", "vit_base.safetensors"


def save_labels(folder: Path, arrays: dict[str, NDArray[Any]]) -> None:
    """Write the arrays, most with one row a tile, in the current format."""
    with atomic(folder / LABELS) as partial:
        contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
        save_file(contiguous, partial, {"format": FORMAT})


def _from_format_1(arrays: dict[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """It need not say which sittings are one person's. Each then counts as a person."""
    return {"person": arrays["sitting"]} | arrays


class Prepared(Faces):
    """Reads a folder made by `enface prepare --teachers`. Pixels are mapped from disk."""

    points: Floats
    """Each tile's landmarks in its pixels, N x 3."""
    boxes: Floats
    """The teacher detector's box in each tile: x, y, width, height."""
    decoys: Floats
    """Places in the scenes that look like faces: scene, x, y, scale, roll."""

    def __init__(self, folder: Path) -> None:
        try:
            with safe_open(folder / LABELS, "numpy") as file:
                version = (file.metadata() or {}).get("format")
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError) as error:
            raise DataError(
                f"{folder}: not prepared data; make it with `enface prepare --teachers`"
            ) from error
        if version == "1":
            arrays = _from_format_1(arrays)
        elif version != FORMAT:
            raise DataError(
                f"{folder}: prepared data of format {version}; this enface reads 1 to {FORMAT}"
            )
        self.folder, self._arrays = folder, arrays
        self.recogniser = f"intel:{folder / RECOGNISER}"
        self.mean_head = MeanHead(arrays["mean"], arrays["depth"])
        self.labels = Labels(*(arrays[field.name] for field in fields(Labels)))
        self.points, self.boxes, self.decoys = arrays["points"], arrays["box"], arrays["decoys"]
        self.heads = heads = [Head.fit(points, self.mean_head.shape) for points in self.points]
        self.turn = self.preference = np.array([head.turn for head in heads])

    def save(self) -> None:
        """Write the labels, points and decoys as they now are."""
        save_labels(self.folder, self._arrays | {"decoys": self.decoys})

    def resnet(self) -> Path:
        """The folder's own copy, or else the one that its makers publish."""
        return own if (own := self.folder / RESNET).exists() else RESNET_FILE.fetch()

    def vit(self) -> Path:
        """As `resnet`, for the retouch network's second discriminator."""
        return own if (own := self.folder / VIT).exists() else VIT_FILE.fetch()

    @cached_property
    def tiles(self) -> Pixels:
        return np.load(self.folder / TILES, mmap_mode="r")

    @cached_property
    def parts(self) -> Pixels:
        """For the tiles with whole heads, which come first: hair, skin, and the labels' trust."""
        if not (self.folder / PARTS).exists():
            raise self._lacks("hair")
        return np.load(self.folder / PARTS, mmap_mode="r")

    @cached_property
    def agreed(self) -> Floats:
        """For each tile, the share of the person on which the matte teachers agree; 0 if tight."""
        shares = np.zeros(len(self.turn))
        for index, maps in enumerate(self.parts[: len(shares)]):
            person = self.tiles[index][::6, ::6, 3] > 30
            shares[index] = (maps[::6, ::6, 2] * person).sum() / (255 * person.sum() + 1)
        return shares

    @property
    def eyes(self) -> Floats:
        """The points of each tile's eyes, N x 2 x 21 x 2. NaN where the head is turned too far."""
        if "eyes" not in self._arrays:
            raise self._lacks("eye")
        return self._arrays["eyes"]

    def _lacks(self, kind: str) -> DataError:
        return DataError(f"{self.folder}: has no {kind} labels; run `enface prepare` anew")

    @cached_property
    def scenes(self) -> Pixels:
        return np.load(self.folder / SCENES, mmap_mode="r")

    def __getstate__(self) -> dict[str, Any]:
        """Worker processes map the pixels themselves."""
        mapped = ("tiles", "parts", "scenes")
        return {key: value for key, value in vars(self).items() if key not in mapped}
