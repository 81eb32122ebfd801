"""What export needs to know about a network."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from torch import Tensor, nn

Inputs = dict[str, tuple[Tensor, dict[int, Any]]]


class Net(nn.Module, ABC):
    """A network that can be exported to ONNX."""

    kind: str
    """The exported file is `<kind>.onnx`."""
    outputs: ClassVar[tuple[str, ...]]

    @abstractmethod
    def example(self) -> Inputs:
        """Each input of `forward`: an example, and its free axes."""

    def notes(self) -> dict[str, str]:
        """Metadata for the exported file."""
        return {}
