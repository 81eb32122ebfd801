"""`prepare`, a training step and `evaluate`."""

from functools import partial

from photos import decoding_ms
from timing import command, median_ms

STEPS = {
    "portrait": {},
    "pft-gan": {"width": 0.25, "batch_size": 4},
    "set-unet": {"width": 0.25, "batch_size": 4, "views": "4"},
}


def prepare(data, work):
    for name in ("london/dev", "london/train"):
        photos = sorted((data / name).glob("*/*"))
        seconds, peak = command("prepare", "--data", data / name, "-o", work / name)
        print(f"prepare, {len(photos)} photos: {seconds:.1f} s, {peak:.0f} MB", flush=True)
    print(f"decoding one of them: {decoding_ms(photos[:5]):.1f} ms")


def step(data, work):
    """The loop's own work, with new samples and with one batch again and again."""
    command("prepare", "--data", data / "pointing04/train", "-o", work)
    import torch

    from enface.data.people_cache.people import People
    from enface.runs import launch
    from enface.runs.presets import PRESETS
    from enface.training import loop
    from enface.training.optimiser import Optimiser

    def learn(model, optimiser, batches):
        sum(model(next(batches)).values()).backward()
        optimiser.step(1e-5)
        model.zero_grad()

    for name, flags in STEPS.items():
        preset = PRESETS[name]
        settings = launch.resolve_settings(name, None, flags | {"data": str(work), "out": work})
        task = preset.task(preset.net(settings), People(work), settings)
        task.to(memory_format=torch.channels_last)
        optimiser = Optimiser(task, (0.9, 0.99), settings.optimiser == "muon")
        run = partial(learn, loop.engine(settings).prepare(task), optimiser)
        new = iter(
            torch.utils.data.DataLoader(task.samples, settings.batch_size, sampler=range(999))
        )
        fixed, whole = (median_ms(partial(run, x), 9) for x in (iter([next(new)] * 9), new))
        print(f"{name} step: {whole:.0f} ms; fixed batch {fixed:.0f} ms; {fixed / whole:.0%}")


def evaluate(data, work):
    for name in ("london/dev", "pointing04/dev"):
        count = len([*(data / name).glob("*/*")])
        seconds, peak = command("evaluate", "--data", data / name, "-o", work, "--fid", "none")
        print(f"evaluate, {count} photos: {seconds:.1f} s, {peak:.0f} MB", flush=True)
