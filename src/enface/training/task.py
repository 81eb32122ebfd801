"""What the training loop needs to know about a model."""

from abc import ABC, abstractmethod
from typing import ClassVar

from torch import Tensor, nn
from torch.export import Dim

from enface.data.samples import Samples

Batch = dict[str, Tensor]


class Task(nn.Module, ABC):
    """A network with its data and losses.

    The loop sums the losses and steps every parameter that takes gradients. An adversary is
    one more submodule, whose loss sees detached inputs.
    """

    name: ClassVar[str]
    """The exported file is `<name>.onnx`."""
    outputs: ClassVar[tuple[str, ...]]
    net: nn.Module
    samples: Samples

    @abstractmethod
    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The named, weighted losses of one batch."""

    @abstractmethod
    def example(self) -> dict[str, tuple[Tensor, dict[int, Dim]]]:
        """Each input of the exported network: an example, and its free axes."""
