"""Run a recogniser's ONNX graph in torch, so that gradients pass through it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
import torch.nn.functional as F
from onnx import helper, numpy_helper
from torch import Tensor, nn

from enface.errors import ModelError


def _convolve(
    options: dict[str, Any], x: Tensor, weight: Tensor, bias: Tensor | None = None
) -> Tensor:
    stride, padding, groups = options["strides"], options["pads"][:2], options["group"]
    if groups > 1 and stride[0] > 1:
        # On a CPU, the gradient of a strided depthwise convolution is many times slower than this.
        full = F.conv2d(x, weight, bias, 1, padding, groups=groups)
        return F.avg_pool2d(full, 1, stride)
    return F.conv2d(x, weight, bias, stride, padding, groups=groups)


_OPERATORS: dict[str, Callable[..., Tensor]] = {
    "Add": lambda _, a, b: a + b,
    "Mul": lambda _, a, b: a * b,
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Flatten": lambda _, x: x.flatten(1),
    "GlobalAveragePool": lambda _, x: x.permute(0, 2, 3, 1).mean((1, 2))[..., None, None],
    "LeakyRelu": lambda options, x: F.leaky_relu(x, options["alpha"]),
    "Conv": _convolve,
}


class OnnxModule(nn.Module):
    """A frozen graph with one input. Calling it gives the values named in `taps`."""

    def __init__(self, path: Path, taps: Sequence[str]) -> None:
        super().__init__()
        graph = onnx.load(path, load_external_data=False).graph
        if unknown := {node.op_type for node in graph.node} - _OPERATORS.keys():
            raise ModelError(f"{path}: uses unsupported operators: {', '.join(sorted(unknown))}")
        self._input, self._taps = graph.input[0].name, taps
        self._nodes: list[tuple[str, dict[str, Any], list[str], str]] = [
            (
                node.op_type,
                {a.name: helper.get_attribute_value(a) for a in node.attribute},
                list(node.input),
                node.output[0],
            )
            for node in graph.node
        ]
        self._names = [tensor.name for tensor in graph.initializer]
        for number, tensor in enumerate(graph.initializer):
            self.register_buffer(
                f"constant{number}", torch.tensor(numpy_helper.to_array(tensor)), persistent=False
            )

    def forward(self, x: Tensor) -> list[Tensor]:
        values = dict(zip(self._names, self.buffers(), strict=True)) | {self._input: x}
        for operator, options, inputs, output in self._nodes:
            values[output] = _OPERATORS[operator](options, *(values[name] for name in inputs))
        return [values[name] for name in self._taps]
