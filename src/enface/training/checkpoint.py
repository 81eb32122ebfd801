"""A run's state on disk. Only tensors and plain values are ever read back."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch

from enface.errors import DataError, OutputError
from enface.files import atomic

FORMAT = 2
_ADDED = "feature_critic."
"""The weights that the portrait task has in format 2, and lacked in format 1."""


def save(path: Path, state: dict[str, Any]) -> None:
    try:
        with atomic(path, slow=True) as partial, partial.open("wb") as file:
            torch.save({"format": FORMAT, **state}, file)
    except RuntimeError as error:  # How torch reports a full disk.
        raise OutputError(f"{path}: cannot be written: {error}") from error


def migrate(state: dict[str, Any], fresh: dict[str, Any]) -> None:
    """Bring a state of format 1 up to date, with what it lacks taken from a `fresh` run's."""
    added = {name: x for name, x in fresh["task"].items() if name.startswith(_ADDED)}
    if state["format"] == 1 and added:
        state["task"] |= added
        # They come last, so the optimiser's numbers for the other weights still hold.
        for old, new in zip(state["optimiser"]["parts"], fresh["optimiser"]["parts"], strict=True):
            old["param_groups"] = new["param_groups"]


@contextmanager
def opened(path: Path) -> Iterator[dict[str, Any]]:
    """The stored state. A part that the block cannot load is reported as the file's fault."""
    try:
        state = torch.load(path, "cpu", weights_only=True)
        if state["format"] not in (1, FORMAT):
            raise DataError(f"{path}: format {state['format']}; this enface reads 1 and {FORMAT}")
        yield state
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
