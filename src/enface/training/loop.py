"""The one training loop: any task, on CPU or CUDA, resumable to the step."""

import json
import pickle
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from accelerate import Accelerator
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from enface.errors import DataError
from enface.files import atomic
from enface.training.export import export
from enface.training.optimiser import Optimiser
from enface.training.task import Task

FORMAT = 1
_REPORT_STEPS = 50


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    """For each process."""
    rate: float
    momentum: float = 0.9
    seed: int = 0

    def rate_at(self, step: int) -> float:
        """A short warm-up, a plateau, and a linear fall over the last 60% of the run."""
        warm_up = min(100, self.steps // 10) + 1
        return self.rate * min((step + 1) / warm_up, 1, (1 - step / self.steps) / 0.6 + 0.02)


def train(
    task: Task,
    schedule: Schedule,
    run: Path,
    report: Callable[[dict[str, float]], None],
    device: str = "cpu",
    workers: int = 0,
    save_steps: int = 500,
) -> None:
    """Train to `schedule.steps`, from the checkpoint in `run` if there is one, and export there.

    `report` gets the step and the mean losses every 50 steps. The exported network is a moving
    average of the trained one.
    """
    fast_bf16 = device != "cpu" or torch.cpu._is_avx512_bf16_supported()
    accelerator = Accelerator(cpu=device == "cpu", mixed_precision="bf16" if fast_bf16 else "no")
    task.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    task.samples.seed = schedule.seed
    optimiser = Optimiser(task, (schedule.momentum, 0.99))
    decay = 1 - 1 / min(200, 1 + schedule.steps / 20)
    average = AveragedModel(task.net, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    checkpoint = _Checkpoint(
        run / f"{task.name}.checkpoint", {"task": task, "optimiser": optimiser, "average": average}
    )
    start = checkpoint.load()
    if start and accelerator.is_main_process:
        report({"resumed at step": start})
    model = accelerator.prepare(task)

    size, processes = schedule.batch_size, accelerator.num_processes
    numbers = range(
        start * size * processes + accelerator.process_index,
        schedule.steps * size * processes,
        processes,
    )
    loader = DataLoader(task.samples, size, sampler=numbers, num_workers=workers)
    history: dict[str, list[float]] = defaultdict(list)
    clock = time.monotonic()
    for step, batch in enumerate(loader, start + 1):
        losses = model({name: value.to(accelerator.device) for name, value in batch.items()})
        accelerator.backward(sum(losses.values()))
        if not torch.nn.utils.clip_grad_norm_(task.parameters(), 20).isfinite():
            raise DataError(f"{run}: training diverged at step {step}; go on with a lower --rate")
        optimiser.step(schedule.rate_at(step - 1))
        task.zero_grad()
        average.update_parameters(task.net)
        if not accelerator.is_main_process:
            continue
        for name, loss in losses.items():
            history[name].append(loss.item())
        if step % save_steps == 0 or step == schedule.steps:
            export(task, average.module, run / f"{task.name}.onnx")
            checkpoint.save(step)
        if step % _REPORT_STEPS == 0 or step == schedule.steps:
            means = {name: round(sum(values) / len(values), 4) for name, values in history.items()}
            record = {"step": step, "seconds": round(time.monotonic() - clock, 1), **means}
            history.clear()
            run.mkdir(parents=True, exist_ok=True)
            with (run / f"{task.name}.jsonl").open("a") as log:
                print(json.dumps(record), file=log)
            report(record)


@dataclass
class _Checkpoint:
    path: Path
    parts: dict[str, torch.nn.Module | Optimiser]

    def save(self, step: int) -> None:
        state = {name: part.state_dict() for name, part in self.parts.items()}
        with atomic(self.path) as partial, partial.open("wb") as file:
            torch.save({"format": FORMAT, "step": step, **state}, file)

    def load(self) -> int:
        """Restore every part, and return the number of steps done."""
        if not self.path.exists():
            return 0
        try:
            state = torch.load(self.path, "cpu", weights_only=True)
            if state["format"] != FORMAT:
                raise DataError(
                    f"{self.path}: format {state['format']}; this enface reads {FORMAT}"
                )
            for name, part in self.parts.items():
                part.load_state_dict(state[name])
        except (RuntimeError, KeyError, EOFError, OSError, pickle.UnpicklingError) as error:
            raise DataError(f"{self.path}: not a checkpoint of this network") from error
        return int(state["step"])
