"""The base of the training sets, which draw each sample afresh from its number."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.utils.data import Dataset, default_collate

from enface.errors import DataError

Sample = dict[str, NDArray[Any]]
Shares = dict[str, float]
"""How often each named kind of sample is drawn."""
_ECHOES, _POOL = 3, 768


def one_of(shares: Shares, rng: Generator) -> str:
    """A kind, by its share. They need not sum to 1."""
    if not (total := sum(shares.values())):
        raise DataError("the data has none of the kinds of sample that have a share")
    return str(rng.choice(list(shares), p=np.divide(list(shares.values()), total)))


class Samples(Dataset[Sample], ABC):
    """Sample n depends only on the seed and n, so a resumed run sees the same data."""

    seed = 0

    @abstractmethod
    def draw(self, rng: Generator) -> Sample:
        """One random sample."""

    def __getitem__(self, index: int) -> Sample:
        return {
            name: array if array.dtype == np.uint8 else array.astype(np.float32)
            for name, array in self._numbered(index).items()
        }

    @staticmethod
    def collate(samples: list[Sample]) -> dict[str, Tensor]:
        """A batch of them."""
        return default_collate(samples)

    def _numbered(self, index: int) -> Sample:
        return self.draw(np.random.default_rng([self.seed, index]))


class EchoedSamples(Samples):
    """For samples that are slow to draw: each is used three times, and varied anew each time."""

    def __init__(self) -> None:
        self._drawn: dict[int, tuple[tuple[int, int], Sample]] = {}

    @abstractmethod
    def varied(self, sample: Sample, rng: Generator) -> Sample:
        """A quick, random change. `sample` must stay as it is."""

    def _numbered(self, index: int) -> Sample:
        slot, key = index % _POOL, (self.seed, index // (_ECHOES * _POOL))
        if slot not in self._drawn or self._drawn[slot][0] != key:
            self._drawn[slot] = key, self.draw(np.random.default_rng([*key, slot, 1]))
        return self.varied(self._drawn[slot][1], np.random.default_rng([self.seed, index]))
