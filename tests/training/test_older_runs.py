"""Checkpoints of earlier formats."""

import pytest
from conftest import SIDE, command

torch = pytest.importorskip("torch", reason="needs the train extra")

import onnx
from prepared_blends import prepare, task_of

import enface
from enface.training.optimiser import Optimiser


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("prepared"))


def optimised_names(path, data):
    task = task_of(path.stem, data).to(memory_format=torch.channels_last)
    return Optimiser(task, (0.9, 0.99), muon=True).names


def as_before(path, data, later, version):
    """Rewrite a checkpoint without the layers whose names hold one of `later`."""
    state = torch.load(path)
    for part, own in zip(state["optimiser"]["parts"], optimised_names(path, data), strict=True):
        old = [at for at, name in enumerate(own) if not any(x in name for x in later)]
        part["state"] = {number: part["state"][at] for number, at in enumerate(old)}
        part["param_groups"][0]["params"] = [*range(len(old))]
    for key in ("task", "average"):
        state[key] = {k: x for k, x in state[key].items() if not any(y in k for y in later)}
    torch.save(state | {"format": version}, path)


def assert_only_later_layers_start_afresh(path, data, later):
    moments = torch.load(path)["optimiser"]["parts"][1]["state"]
    steps = [1 if any(x in name for x in later) else 2 for name in optimised_names(path, data)[1]]
    assert {*steps} == {1, 2}
    assert [moments[at]["step"] for at in range(len(steps))] == steps


def test_a_portrait_checkpoint_of_format_1_resumes(data, tmp_path):
    arguments = "train portrait --data", data.folder, "-o", tmp_path, "--batch-size 2 --steps"
    command(*arguments, "1")
    state = torch.load(path := tmp_path / "portrait.checkpoint")
    state["task"] = {
        k.replace("realism.discriminator", "critic"): x for k, x in state["task"].items()
    }
    for part in state["optimiser"]["parts"]:  # Its discriminator had fewer weights.
        del part["state"][part["param_groups"][0]["params"].pop()]
    del state["settings"], state["notes"]
    torch.save(state | {"format": 1}, path)
    assert "resumed at step 1" in command(*arguments, "2").stderr
    assert torch.load(path)["optimiser"]["parts"][1]["state"][0]["step"] == 2


def test_a_retouch_run_from_before_the_cut_resumes_exports_and_draws(data, tmp_path):
    arguments = "train retouch --data", data.folder, "-o", tmp_path, "--batch-size 2 --steps"
    command(*arguments, "1")
    as_before(path := tmp_path / "retouch.checkpoint", data, later := ("cut", "second"), 3)
    assert command("export", tmp_path, "-o", tmp_path / "old.onnx").exit_code == 0
    assert "resumed at step 1" in command(*arguments, "2").stderr
    assert_only_later_layers_start_afresh(path, data, later)

    model = onnx.load(tmp_path / "old.onnx")
    del model.graph.output[4]
    onnx.save(model, tmp_path / "older.onnx")
    old, older = (enface.frontalize(SIDE, model=tmp_path / x) for x in ("old.onnx", "older.onnx"))
    assert old.image == older.image
