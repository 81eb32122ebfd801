"""Move a network's weights into an ONNX file, and back out of one."""

import copy
import logging
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxscript.optimizer
import torch
from onnx import helper, numpy_helper

from enface.errors import ModelError
from enface.files import atomic
from enface.nets.base import Net
from enface.nets.onnx_module import tensor_of
from enface.zoo.graph import read_onnx
from enface.zoo.models import FORMAT, FORMAT_KEY, KIND_KEY

_HALF = ".half"


def export(
    net: Net,
    path: Path,
    half: bool = True,
    notes: dict[str, str] | None = None,
    trace: onnx.ModelProto | None = None,
) -> None:
    """Write `net` with its weights under their own names, so that `load_weights` can resume it.

    `half` stores kernels in 16 bits. ONNX Runtime widens them on load. Tracing takes seconds, so a
    run gives the `trace` that it made at its first export.
    """
    model, weights = copy.deepcopy(trace or traced(net)), net.state_dict()
    for tensor in model.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(
                numpy_helper.from_array(weights[tensor.name].cpu().numpy(), tensor.name)
            )
    if half:
        halve_kernels(model.graph)
    helper.set_model_props(
        model, {FORMAT_KEY: FORMAT, KIND_KEY: net.kind, **net.notes(), **(notes or {})}
    )
    with atomic(path) as partial:
        partial.write_bytes(model.SerializeToString())


def traced(net: Net) -> onnx.ModelProto:
    """The network's graph. No weight is folded into a constant, so it serves for other weights."""
    net = copy.deepcopy(net).cpu().eval().to(memory_format=torch.contiguous_format)
    inputs = net.example()
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            net,
            tuple(example for example, _ in inputs.values()),
            input_names=list(inputs),
            output_names=list(net.outputs),
            dynamic_shapes=tuple(axes for _, axes in inputs.values()),
            opset_version=18,
            optimize=False,
            verbose=False,
        )
    if program is None:
        raise ModelError(f"the {net.kind} network could not be exported")
    weights = net.state_dict()
    onnxscript.optimizer.inline(program.model)
    onnxscript.optimizer.fold_constants(
        program.model,
        should_fold=lambda node: (
            False if any(x and x.name in weights for x in node.inputs) else None
        ),
    )
    onnxscript.optimizer.remove_unused_nodes(program.model)
    model = program.model_proto
    forget_sources(model.graph)
    return model


def load_weights(net: Net, path: Path) -> None:
    """Set `net` to the weights in a file that `export` wrote."""
    stored = {
        tensor.name.removesuffix(_HALF): tensor_of(tensor)
        for tensor in read_onnx(path).graph.initializer
    }
    wanted = {
        name: value for name, value in net.needed(stored).items() if value.is_floating_point()
    }
    for name, value in wanted.items():
        if name not in stored or stored[name].shape != value.shape:
            raise ModelError(f"{path}: has no weight {name} of shape {tuple(value.shape)}")
    net.load_state_dict({name: stored[name] for name in wanted}, strict=False)


def forget_sources(graph: onnx.GraphProto) -> None:
    """The exporter notes stack traces, with this machine's paths, on every part."""
    del graph.value_info[:]
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer):
        del part.metadata_props[:]


def halve_kernels(graph: onnx.GraphProto) -> None:
    """Store each 32-bit kernel in 16 bits, behind a cast."""
    for tensor in graph.initializer:
        is_kernel = len(tensor.dims) == 4 or tensor.name.endswith(".kernel")
        if is_kernel and tensor.data_type == onnx.TensorProto.FLOAT:
            name = tensor.name
            tensor.CopyFrom(
                numpy_helper.from_array(
                    numpy_helper.to_array(tensor).astype(np.float16), name + _HALF
                )
            )
            graph.node.insert(
                0, helper.make_node("Cast", [name + _HALF], [name], to=onnx.TensorProto.FLOAT)
            )
