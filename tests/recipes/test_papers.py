"""Both papers' networks and losses, and their training through the command."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from conftest import (
    FRONT,
    PROFILE,
    SIDE,
    STRANGER,
    command,
    difference,
    make_people,
    put,
    records,
    step_on_meta,
)
from PIL import Image

torch = pytest.importorskip("torch", reason="needs the train extra")

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import enface
from enface.cli.run import SAMPLE
from enface.data.people_cache.people import People
from enface.data.synthesis.sets import Sets, SetSamples
from enface.nets.discriminator import ConditionalPatchGan, StarGanDiscriminator
from enface.recipes.pft_gan.net import Attention, CrossTransformation
from enface.recipes.set_unet.losses import feature_matching, triplet_loss
from enface.recipes.set_unet.net import SetAttention
from enface.recipes.vgg_simplex.losses import simplex
from enface.runs.launch import resolve_settings
from enface.runs.presets import PRESETS

SMALL = "--width 0.05 --batch-size 2"


@pytest.fixture(scope="module")
def people(tmp_path_factory):
    return make_people(tmp_path_factory.mktemp("people"))


@pytest.fixture(scope="module")
def cache(people, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    assert command("prepare --data", people, "-o", folder).exit_code == 0
    return folder


def build(name, cache, **changes):
    torch.manual_seed(0)
    preset = PRESETS[name]
    settings = preset.settings.changed({"width": 0.05} | changes)
    task = preset.task(preset.net(settings), People(cache), settings)
    return task, task.samples.collate([task.samples[n] for n in range(3)])


def weights(run, name):
    return torch.load(run / f"{name}.checkpoint", weights_only=True)["task"]


def test_the_presets_have_the_papers_settings():
    pft, sets = PRESETS["pft-gan"].settings, PRESETS["set-unet"].settings
    assert (pft.optimiser, pft.rate_at(10**4), pft.momentum, pft.seed_size) == (
        "adam",
        1e-4,
        0.5,
        32,
    )
    assert (pft.reconstruction, pft.identity, pft.adversarial) == (1, 1, 0.1)
    assert (sets.batch_size, sets.views, sets.reconstruction) == (8, "16", 100)


def test_the_discriminators_have_their_published_shapes():
    assert StarGanDiscriminator(0.05)(torch.zeros(2, 3, 128, 128)).shape == (2, 1, 1, 1)
    assert ConditionalPatchGan(0.05)(torch.zeros(2, 6, 128, 128)).shape == (2, 1, 14, 14)


def test_attention_is_equation_2():
    attention, x, source = Attention(4, 6, 8, 3), torch.randn(1, 4, 3, 3), torch.randn(1, 6, 3, 3)
    q = (attention.query(x) + attention.place)[0].flatten(1)
    k = (attention.key(source) + attention.place)[0].flatten(1)
    expected = attention.value(source)[0].flatten(1) @ (q.T @ k / 8**0.5).softmax(1).T
    torch.testing.assert_close(attention(x, source)[0].flatten(1), expected)


def test_the_encoders_answers_are_summed():
    cross, x = CrossTransformation([4, 6], 8, 3, fat=True), torch.randn(1, 8, 3, 3)
    maps = [torch.randn(1, width, 3, 3) for width in (4, 6)]
    answers = [read(cross.query_norm(x), m) for read, m in zip(cross.readers, maps, strict=True)]
    torch.testing.assert_close(cross(x, maps), x + answers[0] + answers[1])


def test_set_attention_is_equations_2_to_7():
    attention, maps = SetAttention(4, 3, crossed=True), torch.randn(5, 4, 3, 3)
    torch.nn.init.normal_(attention.kernel, std=5)
    query, key, value = attention.cross
    a = (maps.permute(0, 2, 3, 1).flatten(1) @ attention.kernel / 6).softmax(0)
    r = torch.einsum("n,nchw->chw", a, maps)[None]
    asked = (key(maps).flatten(1) @ query(r).flatten() / 6).softmax(0)
    expected = attention.finish(torch.einsum("n,nchw->chw", asked, value(maps)) + r)
    torch.testing.assert_close(attention(maps, 1), (expected, a[None]))


def test_the_triplet_loss_agrees_with_torchs_and_spares_the_same_person():
    made, true = torch.randn(2, 3, 5).unbind()
    anchors, others = torch.tensor([[0, 1, 2, 2], [2, 2, 0, 1]])
    expected = torch.nn.functional.triplet_margin_with_distance_loss(
        made[anchors], true[anchors], true[others],
        distance_function=lambda a, b: (a - b).square().sum(1), margin=4,
    )  # fmt: skip
    assert expected > 0
    torch.testing.assert_close(triplet_loss(made, true, torch.tensor([7, 7, 9]), 4), expected)
    assert triplet_loss(made, true, torch.tensor([7, 7, 7]), 4) == 0


def test_feature_matching_does_not_depend_on_a_layers_scale():
    ones = torch.ones(1, 2, 3, 3)
    assert feature_matching([(3 * ones, ones), (100 * ones, 100 * ones)]) == pytest.approx(2)


def test_the_simplex_is_regular():
    vertices = simplex(6, 5)
    torch.testing.assert_close(vertices @ vertices.T, 1.2 * torch.eye(6) - 0.2)


@pytest.mark.parametrize(
    ("name", "changes", "losses"),
    [
        ("pft-gan", {}, "identity adversarial discriminator r1"),
        ("pft-gan", {"fat": False, "seed_size": 8, "r1": 0}, "identity adversarial discriminator"),
        ("pft-gan", {"seed_size": 16, "encoder": 2 * ["builtin"], "adversarial": 0}, "identity"),
        ("set-unet", {"views": "1-3"}, "feature_matching triplet adversarial discriminator"),
        (
            "set-unet",
            {"attention": False, "feature_matching": 0, "triplet": 0, "adversarial": 0},
            "",
        ),
    ],
)
def test_each_ablation_trains_all_its_weights_and_no_frozen_one(cache, name, changes, losses):
    task, batch = build(name, cache, **changes)
    terms = task(batch)
    assert set(terms) == {"reconstruction", *losses.split()}
    sum(terms.values()).backward()
    assert [key for key, weight in task.named_parameters() if weight.grad is None] == []
    assert not any("encoders" in key or "loss_network" in key for key in task.state_dict())


@pytest.mark.parametrize("name", ["pft-gan", "set-unet"])
def test_a_few_steps_lower_the_loss(cache, name):
    task, batch = build(name, cache, **({"views": 2} if "set" in name else {"fat": False}))
    optimiser, history = torch.optim.Adam(task.parameters(), 2e-3), []
    for _ in range(12):
        losses = task(batch)
        optimiser.zero_grad()
        sum(losses.values()).backward()
        optimiser.step()
        history.append(losses["reconstruction"].item())
    assert history[-1] < 0.85 * history[0]


def test_a_set_is_the_same_in_any_order_and_when_repeated(cache):
    net, views = build("set-unet", cache)[0].net, torch.randn(1, 3, 3, 128, 128)
    for attention in net.attentions:
        torch.nn.init.normal_(attention.kernel, std=5)
    portrait, shares = net.paint(views)
    assert shares.std() > 0.01
    for order in ([2, 0, 1], [0, 1, 2, 0, 1, 2]):
        torch.testing.assert_close(net.paint(views[:, order])[0], portrait, atol=1e-4, rtol=0)


def test_the_target_is_picked_by_measured_pose_and_kept_out_of_its_set(cache):
    data = People(cache)
    assert sorted(Sets(data).targets.values()) == [1, 5]
    samples = SetSamples(data, (1, 16), None)
    counts = set()
    for sample in map(samples.__getitem__, range(12)):
        assert len(sample["views"]) == 16
        assert min(difference(view, sample["target"]) for view in sample["views"]) > 10
        counts.add(int(sample["count"]))
    assert len(counts) > 4


@pytest.mark.parametrize("synthetic", [0, 0.01])
def test_views_that_are_cut_out_have_no_outline(cache, synthetic):
    def edges(cut_out):
        samples = SetSamples(People(cache), (3, 3), synthetic, cut_out)
        views = np.stack([samples[number]["views"] for number in range(4)]).astype(float)
        return np.quantile(abs(np.diff(views, axis=3)), 0.99)

    assert edges(True) < 0.85 * edges(False)


def test_preparing_again_reads_only_what_changed(people, tmp_path, monkeypatch):
    own = shutil.copytree(people, tmp_path / "people")
    (own / "al" / "broken.jpg").write_bytes(b"no")
    first = command("prepare --data", own, "-o", tmp_path / "cache")
    assert "broken.jpg" in first.stderr
    assert "7 faces" in first.stderr
    (own / "al" / "broken.jpg").unlink()
    (own / "al" / "0.jpg").unlink()
    put(PROFILE, own / "al" / "3.jpg")
    read, real = [], enface.faces.crop.read_image
    monkeypatch.setattr(enface.faces.crop, "read_image", lambda x: read.append(x.name) or real(x))
    assert "6 faces" in command("prepare --data", own, "-o", tmp_path / "cache").stderr
    assert read == ["3.jpg"]
    assert "also holds" in command("prepare --data", people, "-o", tmp_path / "cache").stderr
    both = command("prepare --data", own, "--data", people, "-o", tmp_path / "cache")
    assert "13 faces" in both.stderr
    assert len(set(People(tmp_path / "cache").labels.person)) == 4


@pytest.mark.parametrize(("name", "options"), [("pft-gan", ""), ("set-unet", "--views 4")])
def test_from_a_folder_to_a_model(people, tmp_path, name, options):
    run = tmp_path / "run"
    assert (
        command("train", name, "--data", people, "-o", run, SMALL, options, "--steps 2").exit_code
        == 0
    )
    board = EventAccumulator(str(run / "tensorboard" / name)).Reload().Tags()
    assert ("loss/reconstruction" in board["scalars"], board["images"]) == (True, ["samples"])

    assert command("run", SIDE, "--model", run, "-o", tmp_path / "one.png").exit_code == 0
    fused = command("fuse", people / "al", "--model", run, "-o", tmp_path / "all.png", "--json")
    assert sum(view["weight"] for view in records(fused)[0]["views"]) == pytest.approx(1, abs=1e-3)
    assert command("export", run, "-o", tmp_path / "model.onnx").exit_code == 0
    exported = enface.frontalize(SIDE, model=tmp_path / "model.onnx")
    assert difference(exported.image, Image.open(tmp_path / "one.png")) < 0.5


def test_a_simplex_network_serves_as_the_loss_network(cache, tmp_path):
    result = command("train vgg-simplex --data", cache, "-o", tmp_path, SMALL, "--steps 2")
    assert result.exit_code == 0
    task, batch = build("set-unet", cache, views=2, loss_network=str(tmp_path / "vgg-simplex.onnx"))
    assert task(batch)["feature_matching"] > 0
    assert task.net.lineages[0].startswith("vgg-simplex-")


def test_the_shipped_model_is_fine_tuned_on_a_folder_of_people(cache, tmp_path, clean):
    result = command("train portrait --data", cache, "-o", tmp_path, "--steps 2 --batch-size 4")
    assert result.exit_code == 0
    assert (
        0
        < difference(enface.frontalize(enface.cli.run.SAMPLE, model=tmp_path).image, clean.image)
        < 6
    )


def test_validation_keeps_the_best_network_and_bars_its_people_from_scoring(tmp_path):
    others = tmp_path / "others"
    for name, views in (("cy", (FRONT, SIDE)), ("di", (STRANGER, SAMPLE))):
        for number, view in enumerate(views):
            put(view, others / name / f"{number}.png")
    run, people = tmp_path / "run", make_people(tmp_path / "people")
    line = "train portrait --batch-size 2 --save-steps 1 --data", people, "-o", run, "--validate-on"
    assert "does not train on" in command(*line, people, "--steps 1").stderr
    command(*line, others, "--steps 2")
    command(*line, others, "--steps 5 --rate 0.2 --resume-changed")
    noted = [json.loads(x) for x in (run / "portrait.jsonl").read_text().splitlines()]
    best = max(noted, key=lambda record: record["validation cosine"])
    assert best["validation cosine"] > max(0.5, noted[-1]["validation cosine"])
    assert torch.load(run / "best/portrait.checkpoint")["step"] == best["step"]
    scored = command("evaluate --fid none --data", others, "--model", run / "best", "-o", tmp_path)
    assert "as are 2 whom a model was trained on" in scored.stderr


@pytest.mark.parametrize("name", ["pft-gan", "set-unet", "vgg-simplex"])
def test_a_step_runs_on_another_device(cache, name):
    step_on_meta(*build(name, cache))


def test_a_killed_run_and_two_processes_both_match_one_unbroken_run(cache, tmp_path):
    options = f"train pft-gan --data {cache} --width 0.05 --no-fat --precision fp32 --steps 4"
    assert command(options, "--batch-size 2 -o", tmp_path / "one").exit_code == 0
    whole = weights(tmp_path / "one", "pft-gan")

    # A fresh process may have other threads, and so other rounding; Adam's steps are about 1e-4.
    def assert_matches(run):
        gaps = [
            (a - b).abs().flatten()
            for a, b in zip(weights(run, "pft-gan").values(), whole.values(), strict=True)
        ]
        assert torch.cat(gaps).mean() < 3e-6

    killed = tmp_path / "killed"
    line = f"-m enface {options} --batch-size 2 --save-steps 2 -o {killed}"
    with subprocess.Popen([sys.executable, *line.split()]) as process:
        while not (killed / "pft-gan.checkpoint").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGKILL)
    assert "resumed at step 2" in command(options, "--batch-size 2 -o", killed).stderr
    assert_matches(killed)

    launcher = "-m torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d"
    launcher += " --rdzv-endpoint 127.0.0.1:0 --local-addr 127.0.0.1"
    line = f"{launcher} -m enface {options} --batch-size 1 -o {tmp_path / 'two'}"
    loopback = {"GLOO_SOCKET_IFNAME": "lo"} if sys.platform == "linux" else {}
    subprocess.run([sys.executable, *line.split()], check=True, env=os.environ | loopback)
    assert_matches(tmp_path / "two")
    losses = [json.loads((tmp_path / run / "pft-gan.jsonl").read_text()) for run in ("one", "two")]
    assert losses[0]["reconstruction"] != losses[1]["reconstruction"]  # Each saw half a batch.


def test_flags_win_over_the_config(tmp_path):
    config = tmp_path / "run.toml"
    config.write_text(
        'data = "a"\r\nout = "b"\r\nbatch-size = 3\r\nsteps = 5\r\nviews = 8', "utf-8-sig"
    )
    settings = resolve_settings("set-unet", config, {"steps": 9})
    assert (settings.data, settings.batch_size, settings.steps, settings.views) == (
        ["a"],
        3,
        9,
        "8",
    )


@pytest.mark.parametrize(
    ("text", "flags", "named"),
    [
        ("stpes = 5", "", "stpes"),
        ("rate = nan", "", "rate"),
        ("rate = 0,1", "", "TOML"),
        ("", "--views 9-3", "views"),
        ("", "--no-fat", "--fat"),
        ("", "--width 0", "--width"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, text, flags, named):
    (config := tmp_path / "run.toml").write_text(text)
    result = command("train set-unet --data x -o", tmp_path / "run", "--config", config, flags)
    assert (result.exit_code, named in result.stderr) == (2, True)
    assert not (tmp_path / "run").exists()


def test_people_without_a_frontal_photo_are_refused(tmp_path):
    put(PROFILE, tmp_path / "people" / "al" / "1.jpg")
    result = command("train set-unet --data", tmp_path / "people", "-o", tmp_path / "run", SMALL)
    assert (result.exit_code, "frontal" in result.stderr) == (1, True)
    assert np.all(People(tmp_path / "run").turn > 60)
