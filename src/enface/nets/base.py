"""What export needs to know about a network."""

from abc import ABC, abstractmethod
from collections.abc import Container
from typing import Any, ClassVar

from torch import Tensor, nn

Inputs = dict[str, tuple[Tensor, dict[int, Any]]]


class Net(nn.Module, ABC):
    """A network that can be exported to ONNX."""

    kind: str
    """The exported file is `<kind>.onnx`."""
    outputs: ClassVar[tuple[str, ...]]
    later: ClassVar[tuple[str, ...]] = ()
    """Layers that an earlier release's files lack. As they start out, they change nothing."""

    @abstractmethod
    def example(self) -> Inputs:
        """Each input of `forward`: an example, and its free axes."""

    def needed(self, stored: Container[str]) -> dict[str, Tensor]:
        """The weights to read from a file that has those named in `stored`."""
        weights = self.state_dict().items()
        return {k: x for k, x in weights if k in stored or not k.startswith(self.later)}

    def notes(self) -> dict[str, str]:
        """Metadata for the exported file."""
        return {}
