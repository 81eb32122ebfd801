"""Other makers' recognisers and detectors, from files in their layouts."""

import hashlib
import importlib.util
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SHARED, SIDE, STRANGER, command, face_difference, needs_shared

torch = pytest.importorskip("torch", reason="needs the train extra")

import huggingface_hub
import layouts_of_makers as layouts
import onnx
import onnxruntime
from skimage.transform import SimilarityTransform

import enface
from enface.evaluation.features import open_features
from enface.faces.align import ARCFACE, PAPER, five_points
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.other_detectors import Scrfd
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import RECORDS, choose
from enface.media.read import read_image
from enface.nets.frozen import Frozen
from enface.nets.layers import from_bytes
from enface.nets.makers.weights import Weights
from enface.nets.onnx_module import OnnxModule
from enface.zoo.models import Models

PACKAGE = importlib.util.find_spec("facenet_pytorch")
needs_facenet_pytorch = pytest.mark.skipif(
    PACKAGE is None, reason="needs `pip install --no-deps facenet-pytorch`"
)


def face(path):
    photo = Pyramid(read_image(path))
    return photo, five_points(Finder(Models()).find(photo)[0].points)


def saved(state, tmp_path):
    torch.save(state, tmp_path / "weights.pth")
    return tmp_path / "weights.pth"


def graph(tmp_path, body, opset=17, outputs="float y", side=112, **constants):
    model = onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": {opset}]> '
        f"g (float[N, 3, {side}, {side}] x) => ({outputs}) {{ {body} }}"
    )
    for output in model.graph.output:
        output.type.tensor_type.ClearField("shape")
    rng = np.random.default_rng(0)
    for name, value in constants.items():
        array = (
            rng.uniform(0.1, 1, value).astype("f") if isinstance(value, tuple) else np.array(value)
        )
        model.graph.initializer.append(onnx.numpy_helper.from_array(array, name))
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


@pytest.mark.parametrize(
    ("name", "layout", "sides"),
    [
        ("arcface", layouts.iresnet, [56, 28, 14, 7]),
        ("lightcnn", lambda: layouts.lightcnn("9"), [64, 32, 16, 8]),
        ("lightcnn", lambda: layouts.lightcnn("29"), [64, 32, 16, 8]),
        ("lightcnn", lambda: layouts.lightcnn("29v2"), [64, 32, 16, 8]),
        ("vggface", layouts.vggface, [56, 28, 14, 7]),
        ("vggface2", lambda: layouts.vggface2(False), [56, 28, 14, 7]),
        ("vggface2", lambda: layouts.vggface2(True), [56, 28, 14, 7]),
        ("vgg19", layouts.vgg19, [64, 32, 16, 8]),
    ],
)
def test_a_checkpoint_is_used_whole_as_encoder_and_as_loss(
    name, layout, sides, tmp_path, monkeypatch
):
    used, fetch = set(), Weights.__getitem__
    monkeypatch.setattr(Weights, "__getitem__", lambda w, key: used.add(key) or fetch(w, key))
    torch.manual_seed(0)
    state = layout()
    recogniser = Frozen(choose(f"{name}:{saved(state, tmp_path)}"))
    image = torch.rand(2, 3, 128, 128, requires_grad=True)
    maps, embedding = recogniser.read(image)
    assert [x.shape[2] for x in maps] == sides
    assert [x.shape[2] for x in recogniser.encode(image, 4)] == [64, 32, 16, 8]
    embedding[:, 0].sum().backward()
    assert image.grad.abs().max() > 0
    keys = {
        key.removeprefix("module.") for key in state.get("state_dict", state) if "weight" in key
    }
    assert keys - used <= {f"{key}.weight" for key in ("fc2", "fc8", "classifier", "classifier.6")}


def test_an_exported_checkpoint_is_a_critic_of_the_same_lineage(tmp_path):
    spec = f"lightcnn:{saved(layouts.lightcnn('9'), tmp_path)}"
    with pytest.raises(enface.ModelError, match="enface export"):
        Recogniser(choose(spec))
    assert command("export", spec, "-o", tmp_path / "light.onnx").exit_code == 0
    exported, (photo, five) = choose(str(tmp_path / "light.onnx")), face(FRONT)
    assert exported.lineage == choose(spec).lineage != choose("builtin").lineage
    _, expected = Frozen(choose(spec)).read(from_bytes(torch.tensor(PAPER.crop(photo, five)[None])))
    assert Recogniser(exported).embed(photo, five) @ expected[0].numpy() > 0.999


@pytest.mark.parametrize(
    "spec",
    ["builtin", pytest.param(f"intel:{SHARED}/models/intel_reid_0095.onnx", marks=needs_shared)],
)
def test_real_weights_tell_people_apart_in_torch_as_in_onnx_runtime(spec):
    faces = [face(path) for path in (FRONT, SIDE, STRANGER)]
    critic = np.array([Recogniser(choose(spec)).embed(*one) for one in faces])
    crops = torch.tensor(np.array([PAPER.crop(*one) for one in faces]))
    maps, loss = Frozen(choose(spec)).read(from_bytes(crops))
    assert [x.shape[2] for x in maps] == [64, 32, 16, 8]
    assert (critic * loss.numpy()).sum(1).min() > 0.96
    assert critic[0] @ critic[1] > critic[0] @ critic[2] + 0.3


@needs_facenet_pytorch
def test_facenet_matches_its_makers_network(tmp_path):
    source = (Path(PACKAGE.origin).parent / "models" / "inception_resnet_v1.py").read_text()
    lines = [
        line
        for line in source.splitlines()
        if "requests" not in line and "download import" not in line
    ]
    exec("\n".join(lines), makers := {})
    theirs, x = makers["InceptionResnetV1"](), torch.randn(2, 3, 160, 160)
    theirs(x)
    ours = Frozen(choose(f"facenet:{saved(theirs.eval().state_dict(), tmp_path)}"))
    assert ours.widths == [64, 192, 256, 896, 512]
    torch.testing.assert_close(torch.nn.functional.normalize(ours(x)), theirs(x))


def test_inception_weights_give_the_standard_fid(tmp_path):
    features = open_features(str(saved(layouts.inception(), tmp_path)), "cpu")
    images = [read_image(path) for path in (FRONT, STRANGER)]
    first, second = features(images)
    assert (features.name, len(first)) == ("FID (Inception)", 6 * layouts.C)
    assert np.abs(first - second).max() > 0


@pytest.mark.parametrize(
    ("body", "opset", "constants"),
    [
        ('y = Conv <auto_pad = "SAME_UPPER", strides = [2, 2]> (x, w)', 17, {"w": (4, 3, 3, 3)}),
        (
            "y = Conv <pads = [0, 1, 2, 3], dilations = [2, 2], group = 3> (x, w)",
            17,
            {"w": (6, 1, 3, 3)},
        ),
        ("y = MaxPool <kernel_shape = [3, 3], strides = [2, 2], ceil_mode = 1> (x)", 17, {}),
        ("y = AveragePool <kernel_shape = [3, 3], pads = [1, 1, 1, 1]> (x)", 17, {}),
        (
            "n = BatchNormalization (x, v, v, v, v) y = PRelu (n, s)",
            17,
            {"v": (3,), "s": (3, 1, 1)},
        ),
        ("a, b, c = Split <axis = 1> (x) m = Max (a, b) y = Concat <axis = 1> (m, c)", 13, {}),
        (
            "g = GlobalAveragePool (x) f = Flatten (g) "
            "y = Gemm <transB = 1, alpha = 2.0> (f, w, b)",
            17,
            {"w": (5, 3), "b": (5,)},
        ),
        ("n = ReduceL2 <axes = [1]> (x) c = Clip <min = 1.0> (n) y = Div (x, c)", 9, {}),
        (
            "m = ReduceMean <keepdims = 0> (x, axes) u = Unsqueeze (m, axes) y = Sub (x, u)",
            18,
            {"axes": [2, -1]},
        ),
        (
            "s = Shape (x) n = Gather (s, zero) u = Unsqueeze <axes = [0]> (n) "
            "c = Concat <axis = 0> (u, rest) y = Reshape (x, c)",
            11,
            {"zero": 0, "rest": [-1]},
        ),
        (
            "p = Pad (x, pads) s = Slice (p, a, b, axes, steps) "
            "y = Transpose <perm = [0, 3, 1, 2]> (s)",
            17,
            {"pads": [0, 0, 1, 2, 0, 1, 3, 4], "a": [-1], "b": [2], "axes": [3], "steps": [-2]},
        ),
        (
            "h = HardSigmoid (x) t = Tanh (h) k = Constant <value = float {2}> () "
            "p = Pow (t, k) y = Softmax <axis = 1> (p)",
            17,
            {},
        ),
    ],
)
def test_operators_match_onnx_runtime(tmp_path, body, opset, constants):
    path = graph(tmp_path, body, opset, side=8, **constants)
    x = torch.randn(2, 3, 8, 8, requires_grad=True)
    (ours,) = OnnxModule(path, ["y"]).tapped(x)
    (expected,) = onnxruntime.InferenceSession(path).run(None, {"x": x.detach().numpy()})
    np.testing.assert_allclose(ours.detach(), expected, atol=1e-5)
    assert ours.requires_grad


def test_any_onnx_recogniser_is_described_by_a_record(tmp_path):
    path = graph(tmp_path, "c = Identity (x) g = GlobalAveragePool (c) y = Flatten (g)", side=64)
    with pytest.raises(enface.ModelError, match="arcface:"):
        choose(str(path))
    (record := tmp_path / "own.toml").write_text(
        'file = "model.onnx"\nside = 64\ncolour = "BGR"\nmean = [10, 20, 30]\nscale = 2'
    )
    embedding = Recogniser(choose(str(record))).read(np.full((64, 64, 3), (30, 80, 90), np.uint8))
    np.testing.assert_allclose(embedding, [0.8, 0.6, 0], atol=1e-6)
    record.write_text('file = "model.onnx"\ncolour = "CMYK"\nmean = 0\nscale = 1')
    with pytest.raises(enface.ModelError, match="colour is one of"):
        choose(str(record))


@pytest.mark.parametrize(
    ("opening", "mean"), [("s = Sub (x, k) m = Mul (s, k)", 0), ("m = Relu (x)", 127.5)]
)
def test_an_arcface_graph_that_scales_its_input_gets_plain_pixels(tmp_path, opening, mean):
    body = f"{opening} c = Conv (m, w) d = Sub (c, k) y = Mul (d, k)"
    assert choose(f"arcface:{graph(tmp_path, body, k=(1,), w=(2, 3, 1, 1))}").record.mean == mean


def test_a_hub_model_is_fetched_by_name_and_checked(tmp_path, monkeypatch):
    asked = []
    (file := tmp_path / "model.onnx").write_bytes(b"something else")
    monkeypatch.setattr(
        huggingface_hub, "hf_hub_download", lambda *a, **_: asked.append(a[0]) or file
    )
    record = RECORDS["auraface"]
    pinned = replace(record.file, sha256=hashlib.sha256(b"something else").hexdigest())
    monkeypatch.setitem(RECORDS, "auraface", replace(record, file=pinned))
    assert choose("auraface").path == file
    with pytest.raises(enface.ModelError, match="not the file"):
        choose("sface")
    assert asked == ["fal/AuraFace-v1", "opencv/face_recognition_sface"]


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_a_checkpoint_that_holds_objects_is_not_unpickled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(enface.ModelError, match="only weights"):
        Weights(saved({"conv1.weight": Trap()}, tmp_path))
    assert not Path("sprung").exists()
    with pytest.raises(enface.ModelError, match="another kind"):
        Frozen(choose(f"arcface:{saved(layouts.vgg19(), tmp_path)}"))


def test_alignment_agrees_with_scikit_image():
    five = np.random.default_rng(0).normal(100, 40, (5, 2))
    expected = SimilarityTransform.from_estimate(five, np.array(ARCFACE.points))
    np.testing.assert_allclose(ARCFACE.matrix(five), expected.params[:2])


def test_insightfaces_outputs_are_decoded(tmp_path):
    constants = {}
    for stride in (8, 16, 32):
        anchors = 2 * (64 // stride) ** 2
        constants |= {
            f"s{stride}": np.zeros((anchors, 1), "f"),
            f"b{stride}": np.ones((anchors, 4), "f"),
        }
    constants["s16"][2 * (1 * 4 + 2) + 1] = 0.9  # Row 1, column 2, second anchor.
    constants["b16"][13] = 1, 0.5, 0.25, 2
    names = sorted(constants, key=lambda name: (name[0] == "b", int(name[1:])))
    body = " ".join(f"o{name} = Identity ({name})" for name in names)
    path = graph(tmp_path, body, 17, ", ".join(f"float o{name}" for name in names), 64, **constants)
    rows = Scrfd(path, "cpu", 1)(np.zeros((128, 128, 3), np.uint8))
    np.testing.assert_allclose(rows, [[32, 16, 40, 80, 0.9]])


def check_detector(spec, frontalizer, two_people):
    other = enface.Frontalizer(detector=spec)
    assert len(other.frontalize_all(two_people)) == 2
    assert face_difference(other.frontalize(PROFILE), frontalizer.frontalize(PROFILE)) < 4
    assert other.fingerprint != frontalizer.fingerprint
    with pytest.raises(enface.NoFaceError):
        other.frontalize(np.zeros((90, 90, 3), np.uint8))


@needs_shared
def test_yunet(frontalizer, two_people):
    check_detector(f"yunet:{SHARED}/models/yunet_n_dynamic.onnx", frontalizer, two_people)


@needs_facenet_pytorch
def test_mtcnn(tmp_path, frontalizer, two_people):
    assert (
        command(f"export mtcnn:{Path(PACKAGE.origin).parent / 'data'} -o", tmp_path).exit_code == 0
    )
    check_detector(f"mtcnn:{tmp_path}", frontalizer, two_people)


@pytest.mark.parametrize(
    "spec", ["nothing", "scrfd", "scrfd:missing.onnx", f"yunet:{FRONT}", "mtcnn:."]
)
def test_a_wrong_detector_is_named(spec):
    with pytest.raises(enface.ModelError):
        enface.Frontalizer(detector=spec)
