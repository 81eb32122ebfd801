"""ONNX operators as torch functions: those that face recognisers' graphs use.

Each takes the node's attributes, then its inputs.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from onnx import helper
from torch import Tensor

Options = dict[str, Any]
STATIC = {
    *("Clip", "Expand", "Pad", "Reshape", "Slice", "Split", "Squeeze", "Unsqueeze"),
    *("ReduceL2", "ReduceMean", "ReduceSum"),
}
"""Operators whose later inputs are read as Python numbers, which export cannot do with tensors."""


def _padding(options: Options, x: Tensor, kernel: Sequence[int]) -> list[int]:
    """Top, left, bottom and right."""
    mode = options.get("auto_pad", b"NOTSET")
    if mode not in (b"SAME_UPPER", b"SAME_LOWER"):
        return options.get("pads", [0] * 4)
    strides, gaps = (options.get(name, [1, 1]) for name in ("strides", "dilations"))
    totals = [
        max((math.ceil(side / stride) - 1) * stride + gap * (reach - 1) + 1 - side, 0)
        for side, stride, gap, reach in zip(x.shape[2:], strides, gaps, kernel, strict=True)
    ]
    before = [(total + (mode == b"SAME_LOWER")) // 2 for total in totals]
    return [*before, totals[0] - before[0], totals[1] - before[1]]


def _padded(
    options: Options, x: Tensor, kernel: Sequence[int], value: float
) -> tuple[Tensor, list[int]]:
    """The input and the even padding that is left to do; torch takes no uneven one."""
    top, left, bottom, right = _padding(options, x, kernel)
    if (top, left) == (bottom, right):
        return x, [top, left]
    return F.pad(x, (left, right, top, bottom), value=value), [0, 0]


def _convolve(options: Options, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    stride, groups = options.get("strides", [1, 1]), options.get("group", 1)
    x, padding = _padded(options, x, weight.shape[2:], 0)
    gaps = options.get("dilations", 1)
    if groups > 1 and stride[0] > 1 and x.requires_grad:
        # On a CPU, the gradient of a strided depthwise convolution is many times slower than this.
        return F.avg_pool2d(F.conv2d(x, weight, bias, 1, padding, gaps, groups), 1, stride)
    return F.conv2d(x, weight, bias, stride, padding, gaps, groups)


def _max_pool(options: Options, x: Tensor) -> Tensor:
    kernel, ceil = options["kernel_shape"], bool(options.get("ceil_mode"))
    x, padding = _padded(options, x, kernel, -math.inf)
    return F.max_pool2d(x, kernel, options.get("strides", 1), padding, ceil_mode=ceil)


def _average_pool(options: Options, x: Tensor) -> Tensor:
    def pool(x: Tensor) -> Tensor:
        kernel, ceil = options["kernel_shape"], bool(options.get("ceil_mode"))
        x, padding = _padded(options, x, kernel, 0)
        return F.avg_pool2d(x, kernel, options.get("strides", 1), padding, ceil)

    return pool(x) if options.get("count_include_pad") else pool(x) / pool(torch.ones_like(x[:1]))


def _gemm(options: Options, a: Tensor, b: Tensor, c: Tensor | float = 0) -> Tensor:
    a, b = (x.T if options.get(name) else x for x, name in ((a, "transA"), (b, "transB")))
    return options.get("alpha", 1) * (a @ b) + options.get("beta", 1) * c


def _listed(options: Options, name: str, given: Tensor | None) -> list[int]:
    """Older operator sets give as an attribute what newer ones give as an input."""
    return list(options.get(name, [])) if given is None else given.tolist()


def _reduce(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda options, x, axes=None: function(
        x,
        dim=_listed(options, "axes", axes) or list(range(x.ndim)),
        keepdim=bool(options.get("keepdims", 1)),
    )


def _unsqueeze(options: Options, x: Tensor, axes: Tensor | None = None) -> Tensor:
    places = _listed(options, "axes", axes)
    for axis in sorted([place % (x.ndim + len(places)) for place in places]):
        x = x.unsqueeze(axis)
    return x


def _squeeze(options: Options, x: Tensor, axes: Tensor | None = None) -> Tensor:
    return x.squeeze(_listed(options, "axes", axes) or list(range(1, x.ndim)))


def _reshape(_: Options, x: Tensor, shape: Tensor) -> Tensor:
    sides = [side or x.shape[axis] for axis, side in enumerate(shape.tolist())]
    if sides[0] == 1 and x.ndim > 1:  # A graph exported for one face at a time.
        sides[0] = x.shape[0]
    return x.reshape(sides)


def _slice(
    options: Options,
    x: Tensor,
    starts: Tensor | None = None,
    ends: Tensor | None = None,
    axes: Tensor | None = None,
    steps: Tensor | None = None,
) -> Tensor:
    first, last = _listed(options, "starts", starts), _listed(options, "ends", ends)
    strides = _listed(options, "steps", steps) or [1] * len(first)
    for number, axis in enumerate(_listed(options, "axes", axes) or range(len(first))):
        kept = range(x.shape[axis])[first[number] : last[number] : strides[number]]
        x = x.index_select(axis, torch.tensor(kept, dtype=torch.long, device=x.device))
    return x


def _split(options: Options, x: Tensor, sizes: Tensor | None = None) -> Sequence[Tensor]:
    axis, parts = options.get("axis", 0), _listed(options, "split", sizes)
    return x.split(parts, axis) if parts else x.chunk(options["outputs"], axis)


def _pad(
    options: Options, x: Tensor, pads: Tensor | None = None, value: Tensor | None = None
) -> Tensor:
    amounts = _listed(options, "pads", pads)
    pairs = [amounts[axis + end] for axis in reversed(range(x.ndim)) for end in (0, x.ndim)]
    if (mode := options.get("mode", b"constant").decode()) != "constant":
        return F.pad(x, pairs[:4], {"edge": "replicate", "wrap": "circular"}.get(mode, mode))
    return F.pad(x, pairs, value=options.get("value", 0) if value is None else float(value))


def _clip(
    options: Options, x: Tensor, low: Tensor | None = None, high: Tensor | None = None
) -> Tensor:
    least = options.get("min", -math.inf) if low is None else float(low)
    return x.clamp(least, options.get("max", math.inf) if high is None else float(high))


def _plain(function: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    return lambda _, x: function(x)


def _cast(options: Options, x: Tensor) -> Tensor:
    return x.to(getattr(torch, helper.tensor_dtype_to_np_dtype(options["to"]).name))


def _gather(options: Options, x: Tensor, at: Tensor) -> Tensor:
    return x[(slice(None),) * (options.get("axis", 0) % x.ndim) + (at.to(x.device),)]


OPERATORS: dict[str, Callable[..., Any]] = {
    "Add": lambda _, a, b: a + b,
    "AveragePool": _average_pool,
    "BatchNormalization": lambda options, x, gain, bias, mean, variance: F.batch_norm(
        x, mean, variance, gain, bias, eps=options.get("epsilon", 1e-5)
    ),
    "Cast": _cast,
    "Clip": _clip,
    "Concat": lambda options, *parts: torch.cat(parts, options["axis"]),
    "Constant": lambda options: torch.as_tensor(next(iter(options.values()))),
    "Conv": _convolve,
    "Div": lambda _, a, b: a / b if a.is_floating_point() else a // b,
    "Dropout": lambda _, x, *rest: x,
    "Expand": lambda _, x, shape: x * x.new_ones(shape.tolist()),
    "Flatten": lambda options, x: x.flatten(options.get("axis", 1)),
    "Gather": _gather,
    "Gemm": _gemm,
    "GlobalAveragePool": lambda _, x: x.permute(0, 2, 3, 1).mean((1, 2))[..., None, None],
    "HardSigmoid": lambda options, x: (
        options.get("alpha", 0.2) * x + options.get("beta", 0.5)
    ).clamp(0, 1),
    "HardSwish": lambda _, x: F.hardswish(x),
    "Identity": lambda _, x: x,
    "LayerNormalization": lambda options, x, gain, bias=None: F.layer_norm(
        x, x.shape[options.get("axis", -1) :], gain, bias, options.get("epsilon", 1e-5)
    ),
    "LeakyRelu": lambda options, x: F.leaky_relu(x, options.get("alpha", 0.01)),
    "MatMul": lambda _, a, b: a @ b,
    "Max": lambda _, a, b: torch.maximum(a, b),
    "MaxPool": _max_pool,
    "Mul": lambda _, a, b: a * b,
    "PRelu": lambda _, x, slope: x.relu() + slope.to(x.dtype) * x.clamp(max=0),
    "Pad": _pad,
    "Pow": lambda _, a, b: a**b,
    "ReduceL2": _reduce(torch.linalg.vector_norm),
    "ReduceMean": _reduce(torch.mean),
    "ReduceSum": _reduce(torch.sum),
    "Reshape": _reshape,
    # Arithmetic on shapes stays on the CPU, with the integer constants that it meets.
    "Shape": lambda options, x: torch.tensor(x.shape[options.get("start", 0) : options.get("end")]),
    "Slice": _slice,
    "Softmax": lambda options, x: x.softmax(options.get("axis", -1)),
    "Split": _split,
    "Squeeze": _squeeze,
    "Sub": lambda _, a, b: a - b,
    "Transpose": lambda options, x: x.permute(options.get("perm", range(x.ndim)[::-1])),
    "Unsqueeze": _unsqueeze,
}
OPERATORS |= {
    name: _plain(getattr(torch, name.lower()))
    for name in ("Erf", "Neg", "Reciprocal", "Relu", "Sigmoid", "Sqrt", "Tanh")
}
