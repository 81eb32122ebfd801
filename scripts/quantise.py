"""Make the 8-bit copies of the shipped networks, which CPUs run.

    python scripts/quantise.py DATA

The ranges of values are measured on training photos. Only the copies of changed weights are made.
"""

import contextlib
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from unittest import mock

import onnx
import onnxruntime as ort
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

import enface
from enface.data.sources import SOURCES
from enface.training.export import forget_sources, halve_kernels
from enface.zoo.hub import digest_of
from enface.zoo.models import QUANTISED, SHIPPED, SOURCE_KEY, Session

PHOTOS = 24


class Reader(CalibrationDataReader):
    def __init__(self, feeds):
        self._feeds = iter(feeds)

    def get_next(self):
        return next(self._feeds, None)


def feeds_of(data):
    """Each network's inputs, as it gets them from some photos of every source."""
    feeds, run = defaultdict(list), Session.__call__

    def record(session, *inputs, **named):
        feeds[session.kind].append(dict(zip(session.inputs, inputs, strict=False)) | named)
        return run(session, *inputs, **named)

    frontalizer = enface.Frontalizer(SHIPPED, min_confidence=0)
    with mock.patch.object(Session, "__call__", record):
        for source in SOURCES:
            paths = source.paths(data)
            for path in paths[:: len(paths) // PHOTOS + 1]:
                with contextlib.suppress(enface.NoFaceError):
                    frontalizer.frontalize(path)
    return feeds


def body_of(graph):
    """The convolutions and what lies between them. The last layers keep their precision."""
    names, values = [], set()
    for node in graph.node:
        is_hidden = node.op_type == "Conv" and "head" not in node.input[1]
        if is_hidden or (node.op_type in ("Relu", "Add", "Resize") and node.input[0] in values):
            names.append(node.name)
            values.update(node.output)
    return names


def shorten_names(graph):
    """Nothing is trained from these files, and their names weigh as much as a layer."""
    names = {"": "", **{end.name: end.name for end in (*graph.input, *graph.output)}}

    def short(name):
        return names.setdefault(name, str(len(names)))

    for tensor in graph.initializer:
        tensor.name = short(tensor.name)
    for node in graph.node:
        node.ClearField("name")
        node.input[:], node.output[:] = [*map(short, node.input)], [*map(short, node.output)]


def is_stale(kind):
    copy = SHIPPED / f"{kind}.int8.onnx"
    source = Session(copy).notes.get(SOURCE_KEY) if copy.exists() else None
    return source != digest_of(SHIPPED / f"{kind}.onnx")


def quantise(kind, feeds, work):
    source, folded = SHIPPED / f"{kind}.onnx", work / "folded.onnx"
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(folded)
    ort.InferenceSession(source, options)
    quantize_static(
        folded,
        work / "small.onnx",
        Reader(feeds),
        per_channel=True,
        reduce_range=True,  # With 8-bit kernels, an x86 CPU without VNNI can overflow.
        activation_type=QuantType.QUInt8,
        weight_type=QuantType.QInt8,
        nodes_to_quantize=body_of(onnx.load(folded).graph),
    )
    model = onnx.load(work / "small.onnx")
    forget_sources(model.graph)
    halve_kernels(model.graph)
    shorten_names(model.graph)
    model.metadata_props.add(key=SOURCE_KEY, value=digest_of(source))
    onnx.save(model, SHIPPED / f"{kind}.int8.onnx")


if __name__ == "__main__":
    recorded = feeds_of(Path(sys.argv[1]))
    for name in filter(is_stale, QUANTISED):
        with tempfile.TemporaryDirectory() as folder:
            quantise(name, recorded[name], Path(folder))
