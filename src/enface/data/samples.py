"""The base of the training sets, which draw each sample afresh from its number."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from torch.utils.data import Dataset

from enface.errors import DataError

Sample = dict[str, NDArray[Any]]
Shares = dict[str, float]
"""How often each named kind of sample is drawn."""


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
        sample = self.draw(np.random.default_rng([self.seed, index]))
        return {
            name: array if array.dtype == np.uint8 else array.astype(np.float32)
            for name, array in sample.items()
        }
