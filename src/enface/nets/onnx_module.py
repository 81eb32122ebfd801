"""Run a recogniser's ONNX graph in torch, so that gradients pass through it.

The converters on PyPI do not serve: onnx2torch and onnx2pytorch both need torchvision, which must
match torch's build exactly.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from enface.errors import ModelError
from enface.nets.onnx_operators import OPERATORS, STATIC, Options
from enface.zoo.graph import read_onnx


def tensor_of(stored: onnx.TensorProto) -> Tensor:
    return torch.tensor(numpy_helper.to_array(stored))


def _options(node: onnx.NodeProto) -> Options:
    values = {part.name: helper.get_attribute_value(part) for part in node.attribute}
    return {
        name: tensor_of(value) if isinstance(value, onnx.TensorProto) else value
        for name, value in values.items()
    } | {"outputs": len(node.output)}


class OnnxModule(nn.Module):
    """A frozen graph with one input."""

    def __init__(self, path: Path, taps: Sequence[str] = ()) -> None:
        super().__init__()
        graph = read_onnx(path).graph
        if unknown := {node.op_type for node in graph.node} - OPERATORS.keys():
            raise ModelError(f"{path}: uses unsupported operators: {', '.join(sorted(unknown))}")
        if unknown := set(taps) - {name for node in graph.node for name in node.output}:
            raise ModelError(f"{path}: has no value named {', '.join(sorted(unknown))}")
        constants = {tensor.name: tensor_of(tensor) for tensor in graph.initializer}
        self.taps, self.output = list(taps), graph.output[0].name
        self._input = next(x.name for x in graph.input if x.name not in constants)
        self._nodes: list[tuple[str, Options, list[str], list[str]]] = []
        for node in graph.node:
            step = (node.op_type, _options(node), list(node.input), list(node.output))
            if all(name in constants for name in node.input if name):
                constants.update(_apply(*step, constants))
            else:
                self._nodes.append(step)
        self._last_use = {name: at for at, node in enumerate(self._nodes) for name in node[2]}
        arguments = {name for node in self._nodes if node[0] in STATIC for name in node[2][1:]}
        used = {name: value for name, value in constants.items() if name in self._last_use}
        self._names = [n for n, x in used.items() if x.is_floating_point() and n not in arguments]
        self._fixed = {
            name: value.numpy() if name in arguments else value
            for name, value in used.items()
            if name not in self._names
        }
        for number, name in enumerate(self._names):
            self.register_buffer(f"constant{number}", constants[name].clone(), persistent=False)

    def values(self, x: Tensor) -> Iterator[tuple[str, str, Tensor]]:
        """The operator, name and value of each step, computed only as far as they are read."""
        known = dict(zip(self._names, self.buffers(), strict=True)) | self._fixed | {self._input: x}
        for at, node in enumerate(self._nodes):
            results = _apply(*node, known)
            yield from ((node[0], name, value) for name, value in results.items())
            known.update(results)
            for name in node[2]:
                if self._last_use[name] == at:
                    known.pop(name, None)

    def tapped(self, x: Tensor) -> Iterator[Tensor]:
        """The values named in `taps`, in that order."""
        found: dict[str, Tensor] = {}
        steps = self.values(x)
        for tap in self.taps:
            while tap not in found:
                _, name, value = next(steps)
                if name in self.taps:
                    found[name] = value
            yield found[tap]


def _apply(
    operator: str, options: Options, inputs: list[str], outputs: list[str], known: dict[str, Any]
) -> dict[str, Tensor]:
    result = OPERATORS[operator](options, *(known[name] if name else None for name in inputs))
    return dict(zip(outputs, [result] if isinstance(result, Tensor) else result, strict=False))
