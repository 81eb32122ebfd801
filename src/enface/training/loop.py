"""The one training loop: any task, on CPU or CUDA, in one process or many, resumable exactly."""

import math
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial
from pathlib import Path
from typing import Any, cast

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from accelerate.utils import send_to_device
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn
from torch.utils.data import DataLoader

from enface.errors import DataError
from enface.nets.base import Net
from enface.training import checkpoint
from enface.training.echo import echoed
from enface.training.export import export, traced
from enface.training.journal import Journal, Report
from enface.training.optimiser import Optimiser
from enface.training.replay import Replayed
from enface.training.settings import Settings
from enface.training.task import Batch, Task
from enface.zoo.models import STEPS_KEY

_REPORT_STEPS, _PICTURE_STEPS = 50, 250
_REPORT_SECONDS, _SAVE_SECONDS = 120, 900
"""Slow steps report and save by the clock."""
Validate = Callable[[Path], dict[str, float]]
"""Scores an exported network."""


def engine(settings: Settings) -> Accelerator:
    """What joins this process to the others of a run."""
    return Accelerator(
        cpu=settings.device == "cpu",
        kwargs_handlers=[DistributedDataParallelKwargs(broadcast_buffers=False)],
    )


def uses_bf16(settings: Settings) -> bool:
    """By default, only where the hardware has it and gains by it."""
    if settings.precision != "auto":
        return settings.precision == "bf16"
    if settings.device == "cpu":
        cpu = torch.cpu.get_capabilities()
        # Without AMX, Intel's bfloat16 instructions take a third longer than 32-bit ones.
        return bool(cpu.get("amx_bf16" if "Intel" in cpu.get("cpu_name", "") else "avx512_bf16"))
    return torch.cuda.is_bf16_supported(including_emulation=False)


def train(
    task: Task,
    settings: Settings,
    run: Path,
    report: Report,
    notes: dict[str, str] | None = None,
    validate: Validate | None = None,
) -> None:
    """Train to `settings.steps`, from the checkpoint in `run` if there is one, and export there.

    `report` gets the step and the mean losses every 50 steps. The exported network is a moving
    average of the trained one, and has `notes` as metadata.
    """
    accelerator, name = engine(settings), task.net.kind
    began, on_gpu = time.monotonic(), settings.device == "cuda"
    deadline = began + 60 * (settings.minutes or math.inf)
    torch.backends.cudnn.benchmark = True
    task.to(accelerator.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    task.samples.seed = settings.seed
    bf16 = uses_bf16(settings)
    autocast = partial(torch.autocast, settings.device, torch.bfloat16, bf16)
    optimiser = Optimiser(task, (settings.momentum, 0.99), settings.optimiser == "muon", bf16)
    decay = 1 - 1 / min(200, 1 + settings.steps / 20)
    average = AveragedModel(task.net, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True)
    averaged = cast(Net, average.module)
    parts: dict[str, Any] = {"task": task, "optimiser": optimiser, "average": average.eval()}
    path, start = run / f"{name}.checkpoint", 0
    if path.exists():
        with checkpoint.opened(path) as state:
            checkpoint.restore(state, task, optimiser)
            checkpoint.load_average(state, averaged)
            average.n_averaged.copy_(state["average"]["n_averaged"])
            start = int(state["step"])
    model = accelerator.prepare(task)

    def gradients(batch: Batch) -> Batch:
        task.zero_grad()
        with autocast():
            losses = {k: settings.loss_weights.get(k, 1) * x for k, x in model(batch).items()}
        accelerator.backward(sum(losses.values()))
        norm = torch.nn.utils.clip_grad_norm_(task.parameters(), 20)
        return {name: x.detach() for name, x in losses.items()} | {"norm": norm}

    learn = Replayed(gradients, task.parameters()) if settings.cuda_graph and on_gpu else gradients

    trace = cache(partial(traced, averaged))

    def save(step: int, exporting: bool) -> None:
        state = {key: part.state_dict() for key, part in parts.items()}
        own = (notes or {}) | {STEPS_KEY: str(step)}
        dumped = settings.model_dump(mode="json")
        checkpoint.save(path, {"step": step, "settings": dumped, "notes": own, **state})
        if exporting:
            export(averaged, run / f"{name}.onnx", notes=own, trace=trace())

    size, processes = settings.batch_size, accelerator.num_processes
    first = start * size * processes + accelerator.process_index
    numbers = range(first, settings.steps * size * processes, processes)
    loader = DataLoader(
        task.samples,
        size,
        sampler=numbers,
        num_workers=settings.workers,
        collate_fn=task.samples.collate,
        pin_memory=on_gpu,
    )
    moved = (send_to_device(batch, accelerator.device, non_blocking=True) for batch in loader)
    batches = echoed(moved, settings.echo, settings.seed)
    with ExitStack() as stack:
        journal = None
        if accelerator.is_main_process:
            journal = stack.enter_context(closing(Journal(run, name, start, report)))
            if start:
                report({"resumed at step": start})
        saved = exported = time.monotonic()
        for step, batch in enumerate(batches, start + 1):
            losses = learn(batch)
            optimiser.step(settings.rate_at(step - 1, time.monotonic() - began))
            if not losses.pop("norm").isfinite():
                raise DataError(f"{run}: diverged at step {step}; go on with a lower --rate")
            average.update_parameters(task.net)
            now = time.monotonic()
            if now > deadline:
                accelerator.set_trigger()  # All processes have to stop at the same step.
            last = step == settings.steps or bool(settings.minutes and accelerator.check_trigger())
            if journal is None:
                if last:
                    break
                continue
            journal.add(losses)
            saving = last or step % settings.save_steps == 0 or now - saved > _SAVE_SECONDS
            scores = {}
            if saving:
                # An export takes seconds on the CPU, in which a GPU would idle.
                exporting = last or not on_gpu or now - exported > _SAVE_SECONDS
                save(step, exporting)
                if exporting and validate:
                    scores = validate(run / f"{name}.onnx")
                saved = time.monotonic()
                exported = saved if exporting else exported
            if saving or step % _REPORT_STEPS == 0 or now - journal.written > _REPORT_SECONDS:
                shown = saving or step % _PICTURE_STEPS == 0
                with torch.no_grad(), autocast():
                    pictures = task.pictures(averaged, batch) if shown else []
                journal.write(step, pictures, scores)
            if last:
                break
    accelerator.wait_for_everyone()
