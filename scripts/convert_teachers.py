"""Convert the two teachers whose makers publish them in other formats.

python scripts/convert_teachers.py ict ICT-FaceKit/FaceXModel TEACHERS
python scripts/convert_teachers.py intel face-reidentification-retail-0095.xml TEACHERS
"""

import json
import sys
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import onnx
from onnx import helper, numpy_helper

from enface.data.teacher_labels.prepared import RECOGNISER
from enface.data.teacher_labels.teachers import ICT_HEAD

HEAD_VERTICES = 11248
"""The face, head and neck come first; eyes, teeth and lashes follow."""
PLAIN = {"Multiply": "Mul", "Add": "Add", "Sigmoid": "Sigmoid"}


def ict(folder, teachers):
    """The neutral mesh in triangles, and the vertex numbers of its 68 landmarks."""
    lines = [x.split() for x in (folder / "generic_neutral_mesh.obj").read_text().splitlines()]
    vertices = [line[1:4] for line in lines if line[:1] == ["v"]]
    faces = [[int(x.split("/")[0]) - 1 for x in line[1:]] for line in lines if line[:1] == ["f"]]
    faces = [face for face in faces if max(face) < HEAD_VERTICES]
    triangles = [[face[0], *face[n : n + 2]] for face in faces for n in range(1, len(face) - 1)]
    indices = json.loads((folder / "vertex_indices.json").read_text())
    np.savez(
        teachers / ICT_HEAD,
        neutral=np.array(vertices[:HEAD_VERTICES], np.float32),
        triangles=np.array(triangles, np.int32),
        landmarks68=np.array(indices["idx_to_landmark_verts"], np.int32),
    )


def intel(xml, teachers):
    """From OpenVINO's format, with the `.bin` beside it. A value is named `<type>_<layer id>`."""
    net, content = ElementTree.parse(xml), xml.with_suffix(".bin").read_bytes()
    sources = defaultdict(dict)
    for edge in net.iter("edge"):
        sources[edge.get("to-layer")][int(edge.get("to-port"))] = edge.get("from-layer")
    names, constants, nodes = {}, {}, []
    for layer in net.iter("layer"):
        kind, number = layer.get("type"), layer.get("id")
        options = {key: x for data in layer.findall("data") for key, x in data.items()}
        inputs = [names[source] for _, source in sorted(sources[number].items())]
        names[number] = name = f"{kind.lower()}_{number}"
        if kind == "Parameter":
            names[number] = "bgr"
        elif kind == "Convert":
            names[number] = inputs[0]
        elif kind == "Const":
            stored = content[int(options["offset"]) :][: int(options["size"])]
            values = np.frombuffer(stored, {"f16": "<f2", "f32": "<f4"}[options["element_type"]])
            constants[name] = values.reshape(numbers(options["shape"])).astype(np.float32)
        elif kind == "Result":
            nodes.append(helper.make_node("Flatten", inputs, ["embedding"]))
        else:
            nodes.append(node_of(kind, options, inputs, name, constants))
    used = {name for node in nodes for name in node.input}
    graph = helper.make_graph(
        nodes,
        xml.stem,
        [helper.make_tensor_value_info("bgr", onnx.TensorProto.FLOAT, ["N", 3, 128, 128])],
        [helper.make_tensor_value_info("embedding", onnx.TensorProto.FLOAT, ["N", "features"])],
        [numpy_helper.from_array(x, name) for name, x in constants.items() if name in used],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.checker.check_model(model)
    onnx.save(model, teachers / RECOGNISER)


def node_of(kind, options, inputs, name, constants):
    if kind in PLAIN:
        return helper.make_node(PLAIN[kind], inputs, [name])
    if kind == "PReLU":  # Each has one slope.
        return helper.make_node("LeakyRelu", inputs[:1], [name], alpha=constants[inputs[1]].item())
    if kind not in ("Convolution", "GroupConvolution", "AvgPool"):
        sys.exit(f"a {kind} layer: this is not face-reidentification-retail-0095 of 2022 or later")
    window = {
        "strides": numbers(options["strides"]),
        "pads": numbers(options["pads_begin"]) + numbers(options["pads_end"]),
    }
    if kind == "AvgPool":
        window["kernel_shape"] = numbers(options["kernel"])
        return helper.make_node("AveragePool", inputs, [name], **window)
    kernel = constants[inputs[1]]
    constants[f"{name}_kernel"] = kernel.reshape(-1, *kernel.shape[-3:])
    window["group"] = len(kernel) if kind == "GroupConvolution" else 1
    return helper.make_node("Conv", [inputs[0], f"{name}_kernel"], [name], **window)


def numbers(text):
    return [int(x) for x in text.split(",") if x.strip()]


if __name__ == "__main__":
    Path(sys.argv[3]).mkdir(parents=True, exist_ok=True)
    {"ict": ict, "intel": intel}[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
