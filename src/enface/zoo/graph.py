"""Read an ONNX file's graph. ONNX Runtime shows only its inputs and outputs."""

from itertools import takewhile
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError

from enface.errors import ModelError


def read_onnx(path: Path) -> onnx.ModelProto:
    """The model in one file. Weights kept in other files are not followed."""
    try:
        model = onnx.load_model_from_string(path.read_bytes())
    except (OSError, DecodeError) as error:
        raise ModelError(f"{path}: cannot be read as an ONNX model: {error}") from error
    if not model.graph.node or any(tensor.external_data for tensor in model.graph.initializer):
        raise ModelError(f"{path}: not an ONNX model that holds its own weights")
    return model


def scales_its_input(path: Path) -> bool:
    """Whether it subtracts and multiplies before its first convolution, as MXNet's graphs do."""
    operators = (node.op_type for node in read_onnx(path).graph.node)
    return {"Sub", "Mul"} <= set(takewhile(lambda name: name != "Conv", operators))
