"""A run's state on disk. Only tensors and plain values are ever read back."""

import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from enface.errors import DataError, OutputError
from enface.files import atomic
from enface.nets.base import Net
from enface.training.optimiser import Optimiser
from enface.training.task import Task

FORMAT = 4
_ONCE_OPTIONAL: dict[str, Any] = {"settings": {}, "notes": {}}
"""What formats 1 and 2 may lack."""


def save(path: Path, state: dict[str, Any]) -> None:
    """Write tensors and plain values, whole or not at all."""
    try:
        with atomic(path, slow=True) as partial, partial.open("wb") as file:
            torch.save({"format": FORMAT, **state}, file)
    except RuntimeError as error:  # How torch reports a full disk.
        raise OutputError(f"{path}: cannot be written: {error}") from error


def restore(state: dict[str, Any], task: Task, optimiser: Optimiser) -> None:
    """Load the task's weights and the optimiser's moments from a state of any format."""
    if state["format"] < FORMAT:
        _migrate(state, task, optimiser)
    task.load_state_dict(state["task"])
    optimiser.load_state_dict(state["optimiser"])


def load_average(state: dict[str, Any], net: Net) -> None:
    """Set `net` to the moving average of its weights."""
    stored = {name.removeprefix("module."): x for name, x in state["average"].items()}
    net.load_state_dict({name: stored[name] for name in net.needed(stored)}, strict=False)


def _migrate(state: dict[str, Any], task: Task, optimiser: Optimiser) -> None:
    """What an earlier format lacks starts afresh: `Net.later` layers, and new discriminators.

    Formats 1 and 2 call a discriminator `critic`. The portrait network's was another one, which
    came last, and is dropped.
    """
    stored = {re.sub(r"^critic\.", "discriminator.", k): x for k, x in state["task"].items()}
    own = task.state_dict()
    needed = task.net.needed({name.removeprefix("net.") for name in stored})
    kept = (own.keys() & stored.keys()) | {f"net.{name}" for name in needed}
    state["task"] = own | {name: stored[name] for name in kept}
    parts = state["optimiser"]["parts"], optimiser.state_dict()["parts"], optimiser.names
    for old, new, names in zip(*parts, strict=True):
        numbers = [number for number, name in enumerate(names) if name in kept]
        old["state"] = {numbers[at]: x for at, x in old["state"].items() if at < len(numbers)}
        old["param_groups"] = new["param_groups"]


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """The stored state. A part that the block cannot load is reported as the file's fault."""
    try:
        state = torch.load(path, "cpu", weights_only=True)
        if state["format"] not in range(1, FORMAT + 1):
            raise DataError(f"{path}: format {state['format']}; this enface reads 1 to {FORMAT}")
        yield state if state["format"] == FORMAT else _ONCE_OPTIONAL | state
    except (
        RuntimeError,
        LookupError,
        ValueError,
        EOFError,
        OSError,
        pickle.UnpicklingError,
    ) as error:
        raise DataError(
            f"{path}: not a checkpoint of this network; give the run's own settings, or another -o"
        ) from error
