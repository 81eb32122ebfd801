"""What the training loop needs to know about a model."""

from abc import ABC, abstractmethod
from typing import Any

from torch import Tensor, nn

from enface.data.samples import Samples
from enface.nets.base import Net

Batch = dict[str, Tensor]


class Task(nn.Module, ABC):
    """A network with its data and losses.

    The loop weighs the losses by `Settings.loss_weights`, sums them, and
    steps every parameter that takes gradients. An adversary is
    one more submodule, whose loss sees detached inputs.
    """

    net: Net
    samples: Samples

    @abstractmethod
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The named losses of one batch."""

    def pictures(self, net: Any, batch: Batch) -> list[Tensor]:
        """Rows of images in -1..1 that show what `net`, a copy of this task's, makes of a batch."""
        return []
