"""The likeness network: a recogniser that also tells how a face could look more like a person.

ONNX Runtime has no gradients, so each layer gives its own, as a function beside its output.
"""

from collections.abc import Callable, Iterable

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.export import Dim

from enface.nets.base import Inputs, Net

Back = Callable[[Tensor], Tensor]
"""From the gradient at a layer's output to that at its input."""


class Layer(nn.Module):
    """Convolution, batch normalisation, and if `bent`, a leaky ReLU with a learnt slope."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1, bent: bool = True
    ) -> None:
        super().__init__()
        self.stride, self.padding = stride, kernel // 2
        self.groups = inputs if inputs == outputs and kernel > 1 else 1
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, self.padding, 1, self.groups, False)
        self.norm = nn.BatchNorm2d(outputs)
        self.slope = nn.Parameter(torch.tensor(0.25)) if bent else None

    def forward(self, x: Tensor) -> tuple[Tensor, Back]:
        y, slope = self.norm(self.conv(x)), self.slope
        if slope is None:
            return y, self._back
        if torch.compiler.is_exporting():
            factor = _factor(y, slope)
            return y * factor, lambda g: self._back(g * factor)
        # PReLU's own gradient takes a CPU five times as long.
        bent = torch.lerp(y.relu(), y, slope.to(y.dtype))
        return bent, lambda g: self._back(g * _factor(y, slope))

    def _back(self, g: Tensor) -> Tensor:
        scale = self.norm.weight / (self.norm.get_buffer("running_var") + self.norm.eps).sqrt()
        kernel = self.conv.weight * scale[:, None, None, None]
        if self.stride > 1:
            return F.conv_transpose2d(g, kernel, None, self.stride, self.padding, 1, self.groups)
        kernel = kernel.flip(2, 3) if self.groups > 1 else kernel.transpose(0, 1)
        return F.conv2d(g, kernel, None, 1, self.padding, 1, self.groups)


def _factor(y: Tensor, slope: Tensor) -> Tensor:
    """1 where `y` is positive, and else `slope`. ONNX Runtime's `Where` is far slower."""
    return (y * (1e6 * (1 - slope).sign())).clamp(slope.clamp(max=1), slope.clamp(min=1))


class Block(nn.Module):
    """Three layers and a gate on their channels, added to the input if that has the same shape."""

    def __init__(self, *layers: Layer) -> None:
        super().__init__()
        self.layers = nn.ModuleList(layers)
        self.adds = all(layer.stride == 1 for layer in layers)
        width = layers[-1].conv.out_channels
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(width, width // 8, 1),
            nn.LeakyReLU(0.25),
            nn.Conv2d(width // 8, width, 1),
            nn.Sigmoid(),
        )

    def forward(self, x: Tensor) -> tuple[Tensor, Back]:
        """The gradient takes the gate as fixed."""
        y, back = chained(self.layers, x)
        gate = self.gate(y)
        if self.adds:
            return x + y * gate, lambda g: g + back(g * gate)
        return y * gate, lambda g: back(g * gate)


class Summary(nn.Module):
    """From the last map to the embedding."""

    def __init__(self) -> None:
        super().__init__()
        self.widen = Layer(128, 512)
        self.places = nn.Parameter(torch.randn(1, 512, 8, 8) / 8)
        self.mix = nn.Conv2d(512, 256, 1)

    def forward(self, x: Tensor) -> tuple[Tensor, Back]:
        y, back = self.widen(x)
        embedding = self.mix(16 * (y * self.places).mean((2, 3), keepdim=True)).flatten(1)
        weights = self.mix.weight.flatten(1) / 4
        return embedding, lambda g: back((g @ weights)[..., None, None] * self.places)


def inverted(inputs: int, hidden: int, outputs: int, stride: int = 1) -> Block:
    """MobileNetV2's block."""
    return Block(
        Layer(inputs, hidden), Layer(hidden, hidden, 3, stride), Layer(hidden, outputs, bent=False)
    )


def chained(parts: Iterable[nn.Module], x: Tensor) -> tuple[Tensor, Back]:
    """One after another."""
    backs = []
    for part in parts:
        x, back = part(x)
        backs.append(back)

    def whole(g: Tensor) -> Tensor:
        for back in reversed(backs):
            g = back(g)
        return g

    return x, whole


class LikenessNet(Net):
    """Thirteen blocks, each of which learns one of the teacher's maps, and a summary."""

    kind = "likeness"
    outputs = ("embedding", "gradient")

    def __init__(self) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            [
                Block(Layer(3, 24, 3, 2), Layer(24, 96, 3, 2), Layer(96, 64, bent=False)),
                *(inverted(64, 160, 64) for _ in range(2)),
                inverted(64, 192, 128, 2),
                *(inverted(128, 256, 128) for _ in range(6)),
                inverted(128, 384, 128, 2),
                *(inverted(128, 256, 128) for _ in range(2)),
            ]
        )
        self.summary = Summary()

    def forward(self, face: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """For one face, 1 x 3 x 128 x 128 RGB in -1..1, and N x 256 unit embeddings.

        Returns its unit embedding, and the N gradients of its cosines to those. N can be 0.
        """
        raw, back = chained([*self.blocks, self.summary], face)
        length = raw.norm(dim=1, keepdim=True).clamp(min=1e-6)
        own = raw / length
        return own, back((wanted - own * (own * wanted).sum(1, keepdim=True)) / length)

    def example(self) -> Inputs:
        return {
            "face": (torch.zeros(1, 3, 128, 128), {}),
            "wanted": (torch.zeros(2, 256), {0: Dim("people")}),
        }
