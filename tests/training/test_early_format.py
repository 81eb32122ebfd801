"""Makers' checkpoints in torch's format from before 1.6."""

import io
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

torch = pytest.importorskip("torch", reason="needs the train extra")

from enface.errors import ModelError
from enface.nets.makers.weights import Weights


def saved(state):
    torch.save(state, file := io.BytesIO(), _use_new_zipfile_serialization=False)
    return file.getvalue()


def test_its_tensors_are_read_as_they_were_saved(tmp_path):
    state = torch.nn.Sequential(torch.nn.Conv2d(2, 3, 2), torch.nn.BatchNorm2d(3)).state_dict()
    state |= {"view": state["0.weight"][1:].transpose(0, 1), "half": torch.rand(5).half()}
    state["own"] = torch.nn.Parameter(torch.rand(2))
    (tmp_path / "w.pth").write_bytes(saved({"epoch": 3, "state_dict": state}))
    weights = Weights(tmp_path / "w.pth")
    for name in state.keys() - {"1.num_batches_tracked"}:
        assert torch.equal(weights[name], state[name].float())


def test_no_other_object_is_built(tmp_path):
    class Touch:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    (tmp_path / "w.pth").write_bytes(saved({"weight": torch.ones(2), "extra": Touch()}))
    with pytest.raises(ModelError, match="only weights"):
        Weights(tmp_path / "w.pth")
    assert not (tmp_path / "touched").exists()


@given(st.floats(0, 0.999))
def test_a_file_that_is_cut_off_is_refused(tmp_path_factory, share):
    content, path = saved({"weight": torch.ones(99)}), tmp_path_factory.mktemp("cut") / "w.pth"
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(ModelError, match="only weights"):
        Weights(path)
