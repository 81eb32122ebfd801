"""The teachers' converters, on small files in their makers' formats."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

import torch.nn.functional as F

SCRIPT = Path(__file__).parents[2] / "scripts" / "convert_teachers.py"


def convert(*arguments):
    subprocess.run([sys.executable, SCRIPT, *arguments], check=True)


def test_the_head_mesh_loses_its_teeth_and_gets_triangles(tmp_path):
    vertices = "".join(f"v {n} 1 2\nvt 0 0\n" for n in range(11251))
    faces = "\nf 1/1 2/2 3/3 4/4\nf 11249/1 11250/1 11251/1\n"
    (tmp_path / "generic_neutral_mesh.obj").write_text(vertices + faces)
    (tmp_path / "vertex_indices.json").write_text(json.dumps({"idx_to_landmark_verts": [3, 1]}))
    convert("ict", tmp_path, tmp_path)
    head = np.load(tmp_path / "ict_head.npz")
    assert head["neutral"][-1].tolist() == [11247, 1, 2]
    assert head["triangles"].tolist() == [[0, 1, 2], [0, 2, 3]]
    assert head["landmarks68"].tolist() == [3, 1]


def test_an_openvino_network_keeps_its_outputs(tmp_path):
    kernel, slope = torch.randn(3, 1, 1, 3, 3).half(), torch.tensor([0.25]).half()
    (tmp_path / "net.bin").write_bytes(kernel.numpy().tobytes() + slope.numpy().tobytes())
    padded = 'pads_begin="{0}, {0}" pads_end="{0}, {0}" strides="{1}, {1}"'.format
    layers = [
        ("Parameter", "", []),
        ("Const", 'element_type="f16" shape="3, 1, 1, 3, 3" offset="0" size="54"', []),
        ("Convert", "", [1]),
        ("GroupConvolution", padded(1, 2), [0, 2]),
        ("Const", 'element_type="f16" shape="1" offset="54" size="2"', []),
        ("PReLU", "", [3, 4]),
        ("AvgPool", padded(0, 64) + ' kernel="64, 64"', [5]),
        ("Result", "", [6]),
    ]
    parts = [
        f'<layer id="{at}" type="{kind}"><data {options}/></layer>'
        + "".join(
            f'<edge from-layer="{x}" to-layer="{at}" to-port="{n}"/>' for n, x in enumerate(xs)
        )
        for at, (kind, options, xs) in enumerate(layers)
    ]
    (tmp_path / "net.xml").write_text(f"<net>{''.join(parts)}</net>")
    convert("intel", tmp_path / "net.xml", tmp_path)
    x = torch.randn(2, 3, 128, 128)
    expected = F.leaky_relu(F.conv2d(x, kernel[:, 0].float(), None, 2, 1, 1, 3), 0.25).mean((2, 3))
    session = onnxruntime.InferenceSession(tmp_path / "intel_reid_0095.onnx")
    np.testing.assert_allclose(session.run(None, {"bgr": x.numpy()})[0], expected, atol=1e-4)
