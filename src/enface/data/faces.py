"""Labelled face tiles, which every training set draws from, however they are stored."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from enface.arrays import Floats, Pixels
from enface.data.sources import SHARES, SOURCES, Source
from enface.errors import DataError
from enface.faces.head import Head
from enface.faces.surface import MeanHead

TILE, TILE_SPAN = 288, 42.0


class Indexed[T_co](Protocol):
    """Anything that gives one value for a tile's number."""

    def __getitem__(self, index: int, /) -> T_co: ...


@dataclass
class Labels:
    """One row a tile. All of it is model-labelled."""

    trusted: NDArray[np.bool_]
    """Whether the landmarks are sure enough to train on."""
    matted: NDArray[np.bool_]
    """Whether the matte covers the face, so that the person can be cut out."""
    bounds: Floats
    """The photo's edges in the tile: left, top, right, bottom."""
    source: NDArray[np.int64]
    """An index into `Faces.sources`."""
    sitting: NDArray[np.int64]
    """Shared by the views of one set; -1 for a lone photo."""
    person: NDArray[np.int64]
    """Shared by one person's sets; -1 for a lone photo."""


class Faces:
    """Tiles of 288 px that span 42 cm, each around one head."""

    sources: tuple[Source, ...] = SOURCES
    folder: Path
    labels: Labels
    mean_head: MeanHead
    heads: Indexed[Head]
    turn: Floats
    """Each head's, in degrees."""
    preference: Floats
    """The tile with the least is its set's frontal target."""
    recogniser: str
    """The one for the shipped networks' identity loss."""

    def resnet(self) -> Path | None:
        """The frozen network of their adversarial loss, if they are to have one."""
        return None

    @property
    def tiles(self) -> Indexed[Pixels]:
        """RGBA: the alpha is the person's matte, and 0 outside the photo."""
        raise NotImplementedError

    @property
    def scenes(self) -> Pixels:
        """Pictures without faces."""
        raise NotImplementedError

    def fronts(self, groups: NDArray[np.int64] | None = None) -> dict[int, int]:
        """For each sitting, or each of `groups`, its most frontal trusted tile."""
        groups = self.labels.sitting if groups is None else groups
        usable = np.flatnonzero(self.labels.trusted & (groups >= 0))
        best_last = usable[np.argsort(-self.preference[usable], kind="stable")]
        return dict(zip(groups[best_last].tolist(), best_last.tolist(), strict=True))


class Picker:
    """Draws trusted tiles: each source by its share, and within it by `weights`.

    Where none of those sources has a tile, any source serves. A picker with no tile is false.
    """

    def __init__(
        self, data: Faces, weights: Floats | NDArray[np.bool_], shares: dict[str, float] = SHARES
    ) -> None:
        plain = weights * data.labels.trusted.astype(float)
        chances = plain.copy()
        for index, source in enumerate(data.sources):
            own = data.labels.source == index
            chances[own] *= source.share(shares) / max(chances[own].sum(), 1e-9)
        self._folder = data.folder
        self._cumulative = np.cumsum(chances if chances.any() else plain)

    def __bool__(self) -> bool:
        return bool(self._cumulative[-1])

    def __call__(self, rng: np.random.Generator) -> int:
        if not self:
            raise DataError(f"{self._folder}: too few usable faces for this network")
        return int(np.searchsorted(self._cumulative, rng.random() * self._cumulative[-1], "right"))
