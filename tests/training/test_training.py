"""The training half, on a prepared folder made from the blends and the shipped networks."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from conftest import PROFILE, SHARED, SIDE, command, difference, needs_shared, step_on_meta
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch", reason="needs the train extra")

import layouts_of_makers
import onnxruntime
from prepared_blends import add_frozen_networks, prepare, task_of
from safetensors.torch import load_file, save_file

import enface
from enface.data import sources
from enface.data.synthesis.shots import Sitter
from enface.data.teacher_labels import prepared
from enface.data.teacher_labels.prepared import RECOGNISER
from enface.errors import DataError
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.recogniser_records import BUILTIN, choose
from enface.nets.discriminator import StarGanDiscriminator
from enface.nets.frozen import Frozen
from enface.nets.makers.vit import vit_maps
from enface.nets.makers.weights import Weights
from enface.nets.onnx_module import OnnxModule
from enface.recipes.retouch import roughs
from enface.training import loop
from enface.training.echo import echoed
from enface.training.export import export, load_weights, traced
from enface.training.losses import adversarial
from enface.training.optimiser import Optimiser
from enface.training.settings import Settings
from enface.zoo.history import history_of
from enface.zoo.hub import digest_of
from enface.zoo.models import KINDS, SHIPPED, Models


@pytest.fixture(scope="module")
def finder():
    return Finder(Models())


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("prepared"))


@pytest.mark.parametrize("name", KINDS)
def test_a_sample_depends_only_on_its_number(data, name):
    first, second = (task_of(name, data).samples for _ in range(2))
    for number in range(25):
        np.testing.assert_equal(first[number], second[number])
        assert all(np.isfinite(array).all() for array in first[number].values())
    assert any((first[0][key] != first[1][key]).any() for key in first[0])


@pytest.mark.parametrize("seed", range(4))
def test_a_turned_head_shows_the_pose_of_its_label(data, finder, seed):
    rng = np.random.default_rng(seed)
    subject = Sitter(data, 0).turned(rng, 40, 80)
    shot = subject.shoot(subject.head.placement.crop(200, 36), 200, rng)
    head, _ = finder.geometry.locate(Pyramid(shot.image[..., :3].copy()), shot.head.placement)
    assert shot.head.turn > 35
    assert head.angles == pytest.approx(shot.head.angles, abs=0.2)


@pytest.mark.parametrize("name", KINDS)
def test_the_shipped_weights_load_into_torch_and_agree(data, name):
    task = task_of(name, data).eval()
    load_weights(task.net, SHIPPED / f"{name}.onnx")
    sample = task.samples[1]
    if name == "portrait":
        view = sample["view"][..., :3]
        inputs = {"view": view.repeat(2, 0).repeat(2, 1), "small": view, "cues": sample["cues"]}
    elif name == "fusion":
        views = np.pad(sample["views"], [(0, 0)] * 3 + [(0, 1)], constant_values=255)
        inputs = {"views": views.repeat(2, 1).repeat(2, 2), "small": views}
        inputs["cues"] = sample["cues"]
    elif name in ("recogniser", "likeness"):
        inputs = {"face": sample["image"].transpose(2, 0, 1) / np.float32(127.5) - 1}
        if name == "likeness":
            inputs["wanted"] = np.full(256, 1 / 16, np.float32)
    else:
        inputs = {key: sample.get(key, sample.get("image")) for key in task.net.example()}
    inputs = {key: value if name == "fusion" else value[None] for key, value in inputs.items()}
    with torch.no_grad():
        expected = task.net(*map(torch.tensor, inputs.values()))
    expected = [expected] if torch.is_tensor(expected) else expected
    for ours, theirs in zip(Models(SHIPPED)[name](**inputs), expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1 if ours.dtype == np.uint8 else 0.01)


@pytest.mark.parametrize("name", KINDS)
def test_a_fine_tuned_run_works_as_a_model(data, name, tmp_path):
    options = "--init shipped --steps 2 --batch-size 4 --rate 1e-4"
    result = command("train", name, "--data", data.folder, "-o", tmp_path, options)
    assert result.exit_code == 0
    content = (tmp_path / f"{name}.onnx").read_bytes()
    assert content != (SHIPPED / f"{name}.onnx").read_bytes()
    assert b"site-packages" not in content
    tuned, shipped = (
        enface.fuse([SIDE, PROFILE], model=model, same_person=True) for model in (tmp_path, None)
    )
    assert difference(tuned.image, shipped.image) < 12


def test_the_likeness_networks_own_gradient_is_torchs(data):
    task = task_of("likeness", data).eval()
    load_weights(task.net, SHIPPED / "likeness.onnx")
    face = torch.tensor(task.samples[0]["image"]).permute(2, 0, 1)[None] / 127.5 - 1
    wanted = torch.eye(1, 256)
    for block in task.net.blocks:  # It takes the gates as fixed.
        block.gate.register_forward_hook(lambda *parts: parts[-1].detach())
    (true,) = torch.autograd.grad(task.net(face.requires_grad_(), wanted)[0][0, 0], face)
    _, exported = Models()["likeness"](face.detach().numpy(), wanted.numpy())
    assert np.linalg.norm(exported - true.numpy()) < 0.01 * true.norm()


@pytest.mark.parametrize("guided", [False, True])
def test_a_guided_block_learns_alone(data, guided):
    task = task_of("likeness", data)
    task.guided = guided
    task(task.samples.collate([task.samples[0], task.samples[1]]))["embedding"].backward()
    assert task.net.summary.places.grad.any()
    assert all((weight.grad is None) == guided for weight in task.net.blocks.parameters())


def test_training_learns_and_resumes_exactly(data, tmp_path, monkeypatch):
    monkeypatch.setattr(loop, "_REPORT_STEPS", 30)

    def run(folder, report):
        torch.manual_seed(0)
        task = task_of("detector", data)
        settings = Settings(steps=60, batch_size=4, rate=0.004, save_steps=30)
        loop.train(task, settings, folder, report)
        return task.state_dict()

    def interrupt(record):
        raise KeyboardInterrupt

    whole = run(tmp_path / "whole", print)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "parts", interrupt)
    records = []
    torch.testing.assert_close(run(tmp_path / "parts", records.append), whole, rtol=0, atol=0)
    assert records[0] == {"resumed at step": 30}
    early, late = map(json.loads, (tmp_path / "whole" / "detector.jsonl").read_text().splitlines())
    assert late["score"] < 0.7 * early["score"]


def test_one_trace_serves_for_other_weights(data, tmp_path):
    net = task_of("eyes", data).net
    trace = traced(net)
    load_weights(net, SHIPPED / "eyes.onnx")
    export(net, tmp_path / "again.onnx", trace=trace)
    (example, _), *_ = net.example().values()
    eyes = np.random.default_rng(0).uniform(0, 255, example.shape).astype(example.numpy().dtype)
    again, shipped = (Models(x)["eyes"](eyes) for x in (tmp_path / "again.onnx", None))
    np.testing.assert_allclose(again[0], shipped[0], atol=1e-4)


def test_a_run_stops_in_time_and_goes_on(data, tmp_path):
    arguments = "train eyes --data", data.folder, "-o", tmp_path, "--steps 3 --batch-size 2"
    assert "step 1 " in command(*arguments, "--minutes 1e-9").stderr
    assert "resumed at step 1" in command(*arguments).stderr


def test_a_run_does_not_become_another_unasked(data, tmp_path):
    arguments = "train eyes --data", data.folder, "-o", tmp_path, "--batch-size 2"
    command(*arguments, "--steps 1")
    (config := tmp_path / "c.toml").write_text("rate = 0.001\n[loss-weights]\nlids = 0")
    refused = command(*arguments, "--steps 2 --config", config)
    assert (refused.exit_code, "loss-weights.lids from 1.0 to 0.0" in refused.stderr) == (1, True)
    assert "lids 0.0 " in command(*arguments, "--steps 2 --resume-changed --config", config).stderr
    assert (
        "resumed at step 2"
        in command("train eyes --config", tmp_path / "eyes.settings.toml").stderr
    )
    history = history_of(tmp_path / "eyes.onnx")
    runs = [
        (x["steps"], x["settings"]["loss_weights"]["lids"]) for x in (history, history["after"])
    ]
    assert (runs, history["resumed_at"]) == ([(2, 0), (1, 1)], 1)
    config.write_text("[shares]\nlondon = 1\nparis = 1")
    assert "paris is not one of" in command(*arguments, "--config", config).stderr


def test_a_model_says_how_it_was_trained_but_not_where(data, tmp_path):
    options = "--steps 1 --batch-size 2 --init shipped"
    command("train outline --data", data.folder, "-o", tmp_path, options)
    command("export", tmp_path, "-o", tmp_path / "full.onnx")
    for path in (tmp_path / "outline.onnx", tmp_path / "full.onnx"):
        training = json.loads(command("models --json --model", path).stdout)["training"]
        assert (training["steps"], training["settings"]["loss_weights"]["flow"]) == (1, 22)
        assert training["networks"]["matte"] == digest_of(SHIPPED / "matte.onnx")[:12]
        assert training["after"] == history_of(SHIPPED / "outline.onnx")
        assert str(data.folder).encode() not in path.read_bytes()


@pytest.mark.parametrize("kind", KINDS)
def test_every_shipped_network_has_a_history(kind):
    assert history_of(SHIPPED / f"{kind}.onnx")["steps"] > 0


@given(st.integers(1, 5), st.integers(0, 40))
def test_an_echo_gives_each_batch_once_in_order_and_repeats_only_earlier_ones(times, count):
    given_out = [*echoed(range(count), times, 0)]
    assert (len(given_out), given_out[::times]) == (count * times, [*range(count)])
    assert all(batch <= at // times for at, batch in enumerate(given_out))


def test_the_vision_transformer_is_its_makers(tmp_path):
    from transformers import ViTConfig, ViTModel

    save_file(layouts_of_makers.vit(), tmp_path / "model.safetensors", {"format": "pt"})
    sizes = {"hidden_size": 64, "num_attention_heads": 1, "intermediate_size": 32}
    config = ViTConfig(num_hidden_layers=6, **sizes)
    theirs = ViTModel.from_pretrained(tmp_path, config=config, add_pooling_layer=False)
    image = torch.rand(1, 3, 224, 224)
    wanted = theirs(image, output_hidden_states=True).hidden_states[4][:, 1:]
    ours = vit_maps(Weights(tmp_path / "model.safetensors"), image)[1]
    torch.testing.assert_close(ours.flatten(2).mT, wanted, atol=1e-3, rtol=1e-3)


def test_prepared_data_without_hair_labels_trains_the_other_networks(data, tmp_path):
    old = shutil.copytree(data.folder, tmp_path / "old", ignore=shutil.ignore_patterns("parts.*"))
    assert task_of("portrait", prepared.Prepared(old)).samples[0]["view"].any()
    with pytest.raises(DataError, match="no hair labels"):
        task_of("matte", prepared.Prepared(old))


def test_rough_portraits_are_kept_until_a_network_that_drew_them_changes(data, monkeypatch):
    first = roughs.Roughs(data)
    kinds, fronts = np.array(roughs.KINDS)[first.table.kind], first.table.front
    assert set(kinds) == set(roughs.KINDS)
    assert set(kinds[fronts[fronts >= 0]]) == {"front"}
    draw = mock.Mock(return_value=first.table)
    monkeypatch.setattr(roughs, "_draw_all", draw)
    roughs.Roughs(data)
    assert not draw.called
    monkeypatch.setattr(roughs, "digest_of", lambda _: "another")
    roughs.Roughs(data)
    assert draw.called


def test_a_run_that_must_finish_lowers_its_rate_by_the_clock():
    settings = Settings(steps=10**6, batch_size=2, rate=1, minutes=10)
    finishing = settings.changed({"finish": True})
    assert [finishing.rate_at(500, x) for x in (60, 420, 999)] == pytest.approx([1, 0.52, 0.02])
    assert settings.rate_at(500, 999) == 1


def test_muon_in_float32_steps_as_torchs_does():
    torch.manual_seed(0)
    layer = torch.nn.Conv2d(8, 16, 3, bias=False).to(memory_format=torch.channels_last)
    flat = layer.weight.detach().permute(0, 2, 3, 1).flatten(1)
    start, twin = flat.clone(), torch.nn.Parameter(flat.clone())
    ours = Optimiser(torch.nn.Sequential(layer, torch.nn.BatchNorm2d(16)), (0.9, 0.99), muon=True)
    theirs = torch.optim.Muon([twin], 0.01, 0.05, 0.9, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        layer.weight.grad = torch.randn_like(layer.weight)
        twin.grad = layer.weight.grad.permute(0, 2, 3, 1).flatten(1).clone()
        ours.step(0.01)
        theirs.step()
    assert (flat - twin).norm() < 0.05 * (flat - start).norm()


def test_the_built_in_recogniser_runs_on_another_device():
    recogniser = Frozen(choose(BUILTIN)).to("meta")
    assert recogniser.read(torch.zeros(2, 3, 128, 128, device="meta"))[1].is_meta


@pytest.mark.parametrize("name", KINDS)
def test_a_step_runs_on_another_device(data, name):
    task = task_of(name, data)
    step_on_meta(task, task.samples.collate([task.samples[n] for n in range(4)]))


def test_a_pack_trains_from_volumes_that_arrive_apart(data, tmp_path):
    def pack(*arguments):
        script = Path(__file__).parents[2] / "scripts" / "pack.py"
        return subprocess.run([sys.executable, script, *arguments], cwd=tmp_path).returncode

    assert pack("make", data.folder, "pack", "--megabytes", "0.05", "--wheel", "") == 0
    first, *_ = sorted((tmp_path / "pack").iterdir())
    (tmp_path / "late").mkdir()
    first.rename(tmp_path / "late" / first.name)
    options = "work", "eyes", "--", "--steps", "2", "--batch-size", "2"
    assert (pack("train", "pack", *options), pack("train", "late", *options)) == (1, 0)
    assert (tmp_path / "work/run/eyes.onnx").exists()
    assert difference(prepared.Prepared(tmp_path / "work/data").tiles, data.tiles) < 2


def test_a_foreign_checkpoint_is_refused_and_kept(data, tmp_path):
    torch.save({"format": Path("an object")}, tmp_path / "detector.checkpoint")
    result = command("train", "detector", "--data", data.folder, "-o", tmp_path)
    assert (result.exit_code, "not a checkpoint" in result.stderr) == (1, True)
    assert [path.name for path in tmp_path.iterdir()] == ["detector.checkpoint"]


def test_prepared_data_of_another_format_is_refused(data, tmp_path, monkeypatch):
    with pytest.raises(DataError, match="not prepared data"):
        prepared.Prepared(tmp_path)
    monkeypatch.setattr(prepared, "FORMAT", "1.5")
    with pytest.raises(DataError, match="format 2"):
        prepared.Prepared(data.folder)


def test_prepared_data_of_format_1_opens_whole(data, tmp_path):
    old = shutil.copytree(data.folder, tmp_path / "old")
    arrays = load_file(old / prepared.LABELS)
    del arrays["person"]
    save_file(arrays, old / prepared.LABELS, {"format": "1"})
    np.testing.assert_equal(vars(prepared.Prepared(old).labels), vars(data.labels))


def test_each_adversarial_loss_reaches_only_its_own_side():
    judge, fake = StarGanDiscriminator(0.05), torch.rand(1, 3, 128, 128, requires_grad=True)
    losses = adversarial(judge, fake, torch.rand(1, 3, 128, 128))
    reached = [
        [
            grad is not None
            for grad in torch.autograd.grad(loss, [fake, judge.head.bias], allow_unused=True)
        ]
        for loss in losses
    ]
    assert reached == [[True, False], [False, True]]


@pytest.mark.parametrize("real", [False, pytest.param(True, marks=needs_shared)])
def test_a_recogniser_in_torch_matches_onnx_runtime(data, photo, real):
    path = (SHARED / "models" if real else data.folder) / RECOGNISER
    bgr = np.asarray(photo.resize((128, 128)), np.float32).transpose(2, 0, 1)[None]
    (expected,) = onnxruntime.InferenceSession(path).run(["embedding"], {"bgr": bgr})
    (ours,) = OnnxModule(path, ["embedding"]).tapped(torch.tensor(bgr))
    np.testing.assert_allclose(ours, expected, atol=1e-3)


@needs_shared
def test_no_source_reaches_the_people_kept_for_scoring():
    root = SHARED / "data"
    paths = [path.relative_to(root) for source in sources.SOURCES for path in source.paths(root)]
    listed = (Path(__file__).parents[2] / "splits/training.txt").read_text().splitlines()
    assert listed[: len(paths)] == [path.as_posix() for path in paths]
    assert len(paths) > 10_000
    assert not [
        path for path in paths if {"dev", "cfp"} & set(path.parts) or path.name.startswith("val_")
    ]
    assert len(set(sources.SHOWN)) == 24
    assert not set(sources.SHOWN) & {path.stem for path in paths}
    assert not set(sources.scene_paths(root, True)) & set(sources.scene_paths(root, False))


@needs_shared
def test_the_whole_recipe_at_a_tiny_size(tmp_path):
    shutil.copytree(min((SHARED / "data/london/train").iterdir()), tmp_path / "london/train/one")
    (tmp_path / "scenes/images").mkdir(parents=True)
    for scene in sources.scene_paths(SHARED / "data", held_out=False)[:4]:
        shutil.copy(scene, tmp_path / "scenes/images")
    out = tmp_path / "prepared"
    assert (
        command("prepare", "--data", tmp_path, "--teachers", SHARED / "models", "-o", out).exit_code
        == 0
    )
    assert prepared.Prepared(out).labels.trusted.sum() == 6
    assert command("relabel", "--data", out).exit_code == 0
    after = prepared.Prepared(out)
    assert (after.labels.trusted.sum(), (after.turn > 70).sum()) == (10, 4)
    front = int(after.turn.argmin())
    five = five_points(after.points[front])
    (x, y), top = five[2].astype(int), int(after.points[front][:, 1].min())
    hair, skin, _ = np.moveaxis(after.parts[front], 2, 0)
    assert min(hair[top - 22, x], skin[y, x]) > 200 > 50 > hair[y, x]
    assert np.abs(after.eyes[front, :, 16] - five[:2]).max() < 3

    add_frozen_networks(out)
    options = "--init shipped --steps 1 --batch-size 2 --rate 1e-4 -o", tmp_path / "final"
    assert {command("train", x, "--data", out, *options).exit_code for x in KINDS} == {0}
    assert sorted(Models(tmp_path / "final").own) == sorted(KINDS)
    own, shipped = (enface.frontalize(SIDE, model=x).image for x in (tmp_path / "final", None))
    assert 0 < difference(own, shipped) < 12


@pytest.mark.parametrize(
    ("name", "flags", "is_used"),
    [
        ("Intel Xeon", ["avx512_bf16"], False),
        ("Intel Xeon", ["avx512_bf16", "amx_bf16"], True),
        ("AMD EPYC", ["avx512_bf16"], True),
        ("AMD EPYC", [], False),
    ],
)
def test_bfloat16_is_the_default_only_where_it_is_faster(name, flags, is_used):
    cpu = {"cpu_name": name} | dict.fromkeys(flags, True)
    with mock.patch("torch.cpu.get_capabilities", return_value=cpu):
        assert loop.uses_bf16(Settings(steps=1, batch_size=2, rate=1)) == is_used
