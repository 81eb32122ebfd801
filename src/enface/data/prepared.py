"""The prepared data folder: labelled face tiles, face-free scenes and the template."""

from dataclasses import asdict, dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from enface.arrays import Floats, Pixels
from enface.data.sources import SHARES, SOURCES
from enface.errors import DataError
from enface.faces.head import Head
from enface.faces.surface import Template
from enface.files import atomic

FORMAT = "1"
TILE, TILE_SPAN = 288, 42.0
SCENE = 288
TILES, SCENES, LABELS = "tiles.npy", "scenes.npy", "labels.safetensors"


@dataclass
class Labels:
    """One row a tile. All of it is model-labelled."""

    points: Floats
    """Landmarks in the tile's pixels, N x 3."""
    trusted: NDArray[np.bool_]
    """Whether the landmarks are sure enough to train on."""
    matted: NDArray[np.bool_]
    """Whether the matte covers the face, so that the person can be cut out."""
    box: Floats
    """The teacher detector's box in the tile: x, y, width, height."""
    bounds: Floats
    """The photo's edges in the tile: left, top, right, bottom."""
    source: NDArray[np.int64]
    """An index into `SOURCES`."""
    sitting: NDArray[np.int64]
    """Shared by the views of one sitting; -1 for a lone photo."""
    decoys: Floats
    """Not by tile: places in the scenes that look like faces. Scene, x, y, scale, roll."""

    def save(self, folder: Path, template: Template) -> None:
        arrays = asdict(self) | {"mean": template.shape, "depth": template.depth}
        with atomic(folder / LABELS) as partial:
            contiguous = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
            save_file(contiguous, partial, {"format": FORMAT})


class Prepared:
    """Reads a folder made by `enface prepare`. Pixels are mapped from disk, not loaded."""

    def __init__(self, folder: Path) -> None:
        try:
            with safe_open(folder / LABELS, "numpy") as file:
                version = (file.metadata() or {}).get("format")
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        except (OSError, SafetensorError) as error:
            raise DataError(
                f"{folder}: not prepared data; make it with `enface prepare`"
            ) from error
        if version != FORMAT:
            raise DataError(
                f"{folder}: prepared data of format {version}; this enface reads {FORMAT}"
            )
        self.folder = folder
        self.template = Template(arrays["mean"], arrays["depth"])
        self.labels = Labels(*(arrays[field.name] for field in fields(Labels)))
        self.heads = [Head.fit(points, self.template.shape) for points in self.labels.points]
        self.turn = np.array([head.turn for head in self.heads])

    @cached_property
    def tiles(self) -> Pixels:
        """RGBA: the alpha is the person's matte, and 0 outside the photo."""
        return np.load(self.folder / TILES, mmap_mode="r")

    @cached_property
    def scenes(self) -> Pixels:
        return np.load(self.folder / SCENES, mmap_mode="r")

    def __getstate__(self) -> dict[str, Any]:
        """Worker processes map the pixels themselves."""
        return {key: value for key, value in vars(self).items() if key not in ("tiles", "scenes")}

    def fronts(self) -> dict[int, int]:
        """For each sitting, its most frontal trusted tile."""
        usable = np.flatnonzero(self.labels.trusted & (self.labels.sitting >= 0))
        most_frontal_last = usable[np.argsort(-self.turn[usable])]
        return {int(self.labels.sitting[index]): int(index) for index in most_frontal_last}


class Picker:
    """Draws trusted tiles: each source by its share, and within it by `weights`."""

    def __init__(
        self, data: Prepared, weights: Floats | NDArray[np.bool_], shares: dict[str, float] = SHARES
    ) -> None:
        chances = weights * data.labels.trusted.astype(float)
        for index, source in enumerate(SOURCES):
            own = data.labels.source == index
            chances[own] *= shares.get(source.name, 0) / max(chances[own].sum(), 1e-9)
        if not chances.any():
            raise DataError(f"{data.folder}: too few usable faces for this network")
        self._cumulative = np.cumsum(chances / chances.sum())

    def __call__(self, rng: np.random.Generator) -> int:
        return int(np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1], "right"))
