"""A checkpoint as frozen layers, called by the names that they have in the file.

Widths and depths come from the file, so one function runs every size of an architecture.
"""

import pickle
import zipfile
from pathlib import Path

import torch
import torch.nn.functional as F
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor, nn

from enface.errors import ModelError
from enface.nets.makers.early_format import read_early


class Weights(nn.Module):
    """The tensors of a `.safetensors` or torch file, and torch's layers over them."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        for name, tensor in _read(path).items():
            if tensor.is_floating_point():
                self.register_buffer(_key(name.removeprefix("module.")), tensor.float(), False)

    def __contains__(self, layer: str) -> bool:
        return _key(f"{layer}.weight") in self._buffers

    def __getitem__(self, name: str) -> Tensor:
        if (tensor := getattr(self, _key(name), None)) is None:
            raise ModelError(f"{self.path}: has no {name}, so it is another kind of checkpoint")
        return tensor

    def count(self, pattern: str, first: int = 0) -> range:
        """The numbers for which `pattern` names a layer; at least the first."""
        end = first + 1
        while pattern.format(end) in self:
            end += 1
        return range(first, end)

    def conv(self, layer: str, x: Tensor, stride: int = 1, padded: bool = True) -> Tensor:
        weight = self[f"{layer}.weight"]
        padding = [side // 2 * padded for side in weight.shape[2:]]
        return F.conv2d(x, weight, self._bias(layer), stride, padding)

    def linear(self, layer: str, x: Tensor) -> Tensor:
        return F.linear(x.flatten(1), self[f"{layer}.weight"], self._bias(layer))

    def norm(self, layer: str, x: Tensor, eps: float = 1e-5) -> Tensor:
        parts = ("running_mean", "running_var", "weight", "bias")
        mean, variance, gain, bias = (self[f"{layer}.{part}"] for part in parts)
        return F.batch_norm(x, mean, variance, gain, bias, eps=eps)

    def prelu(self, layer: str, x: Tensor) -> Tensor:
        return F.prelu(x, self[f"{layer}.weight"])

    def _bias(self, layer: str) -> Tensor | None:
        return getattr(self, _key(f"{layer}.bias"), None)


def _key(name: str) -> str:
    return "w_" + name.replace(".", "__")


def _read(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix == ".safetensors":
            return load_file(path)
        is_zip = zipfile.is_zipfile(path)
        state = torch.load(path, "cpu", weights_only=True) if is_zip else read_early(path)
        return {
            name: value
            for name, value in state.get("state_dict", state).items()
            if isinstance(value, Tensor)
        }
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from error
    except (
        pickle.UnpicklingError,
        SafetensorError,
        RuntimeError,
        EOFError,
        LookupError,
        AttributeError,
        TypeError,
        ValueError,
    ) as error:
        raise ModelError(f"{path}: not a checkpoint that holds only weights") from error
