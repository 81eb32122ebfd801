"""A run's losses and pictures: on the terminal, in JSON lines and in TensorBoard."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor
from torch.utils.tensorboard import SummaryWriter

from enface.files import atomic

Report = Callable[[dict[str, float]], None]


class Journal:
    """Writes `<name>.jsonl` and `tensorboard/<name>` in a run's folder."""

    def __init__(self, run: Path, name: str, start: int, report: Report) -> None:
        """Drops what an interrupted run noted after step `start`, which it will do again."""
        self._path, self._report = run / f"{name}.jsonl", report
        lines = self._path.read_text().splitlines(keepends=True) if self._path.exists() else []
        kept = [line for line in lines if line.endswith("\n") and json.loads(line)["step"] <= start]
        with atomic(self._path) as partial:
            partial.write_text("".join(kept))
        self._board = SummaryWriter(str(run / "tensorboard" / name), purge_step=start + 1)
        self._losses: dict[str, list[Tensor]] = defaultdict(list)
        self._began = self.written = time.monotonic()

    def add(self, losses: dict[str, Tensor]) -> None:
        """Take in one step's losses."""
        for name, loss in losses.items():
            self._losses[name].append(loss.detach().float())

    def write(self, step: int, rows: list[Tensor], scores: dict[str, float]) -> None:
        """The mean losses since the last call, `scores`, and these rows of images in -1..1."""
        means = {name: torch.stack(losses).mean().item() for name, losses in self._losses.items()}
        self._losses.clear()
        for name, mean in means.items():
            self._board.add_scalar(f"loss/{name}", mean, step)
        for name, score in scores.items():
            self._board.add_scalar(name.replace(" ", "/"), score, step)
        if rows:
            grid = torch.cat([torch.cat(row[:8].float().unbind(), 2) for row in rows], 1)
            self._board.add_image("samples", (grid / 2 + 0.5).clamp(0, 1), step)
        self._board.flush()
        self.written = time.monotonic()
        record = {"step": step, "seconds": round(self.written - self._began, 1)}
        record |= {name: round(mean, 4) for name, mean in means.items()} | scores
        with self._path.open("a") as log:
            print(json.dumps(record), file=log)
        self._report(record)

    def close(self) -> None:
        self._board.close()
