"""Read checkpoints in torch's format from before 1.6, in which many makers published theirs.

Torch 2.16 reads that format only by unpickling arbitrary objects. This builds nothing but
dictionaries, plain values and tensors.
"""

import pickle
from collections import OrderedDict
from pathlib import Path
from typing import IO, Any

import torch
from torch import Tensor

_MAGIC = 0x1950A86A20F9469CFC6C
_STORAGES = {
    "FloatStorage": torch.float32,
    "HalfStorage": torch.float16,
    "DoubleStorage": torch.float64,
    "LongStorage": torch.int64,
    "IntStorage": torch.int32,
    "ByteStorage": torch.uint8,
    "BoolStorage": torch.bool,
}


class _Reader(pickle.Unpickler):
    """Its tensors are views of `storages`, whose values follow the pickles in the file."""

    def __init__(self, file: IO[bytes], room: int) -> None:
        super().__init__(file, encoding="latin-1")
        self.storages: dict[str, Tensor] = {}
        self._room = room

    def find_class(self, module: str, name: str) -> Any:
        if module in ("torch", "torch.cuda") and name in _STORAGES:
            return _STORAGES[name]
        match f"{module}.{name}":
            case "collections.OrderedDict":
                return OrderedDict
            case "torch._utils._rebuild_tensor" | "torch._utils._rebuild_tensor_v2":
                return lambda flat, start, shape, steps, *_: flat.as_strided(shape, steps, start)
            case "torch._utils._rebuild_parameter":
                return lambda tensor, *_: tensor
        raise pickle.UnpicklingError(f"{module}.{name} is no weight")

    def persistent_load(self, pid: Any) -> Tensor:
        _, dtype, key, _, count, part = pid
        if key not in self.storages:
            self._room -= count * dtype.itemsize
            if part is not None or self._room < 0:
                raise pickle.UnpicklingError(f"storage {key} is not whole in the file")
            self.storages[key] = torch.zeros(count, dtype=dtype)
        return self.storages[key]


def read_early(path: Path) -> Any:
    """What `torch.save` was given. A fault raises as unpickling does."""
    with path.open("rb") as file:
        readers = [_Reader(file, path.stat().st_size) for _ in range(5)]
        magic, _, _, state, keys = (reader.load() for reader in readers)
        storages = readers[3].storages
        if magic != _MAGIC or sorted(keys) != sorted(storages):
            raise pickle.UnpicklingError("not a file of torch")
        for key in keys:
            file.read(8)  # Its length again.
            content = storages[key].view(torch.uint8).numpy()
            if file.readinto(content.data) != len(content):
                raise EOFError
    return state
