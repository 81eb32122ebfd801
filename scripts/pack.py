"""Carry prepared data, and wheels, to a machine with no network, and train there in short legs.

    python scripts/pack.py make PREPARED PACK [--megabytes 12] [--vit] [--wheel NAME ...]
    python scripts/pack.py collect PACK WORK
    python scripts/pack.py train PACK WORK PRESET [--minutes 9] [-- OPTIONS OF enface train]

`make` writes numbered volumes of at most the given size. `collect` copies those that it finds into
WORK, so they may arrive one at a time, and unpacks them once it has all. `train` does so too, and
then trains on all cores until the time is up; the same command goes on from there, in WORK/run.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import safetensors.numpy
from PIL import Image

ALPHA_QUALITY = {"roughs.npy": 70, "rough_cues.npy": 70}
"""The retouch network learns from these edges. Other arrays get 30."""
WHEELS = (
    *("pillow-heif", "pillow"),
    *("pydantic", "pydantic-core", "annotated-types", "typing-inspection", "typing-extensions"),
)
PLATFORMS = ("manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64")
SOURCE = Path(__file__).parents[1] / "src"


def webp(name, quality, pixels):
    file, alpha = io.BytesIO(), ALPHA_QUALITY.get(name, 30)
    Image.fromarray(pixels).save(file, "WEBP", quality=quality, alpha_quality=alpha, exact=True)
    return file.getvalue()


def first_layers(path):
    """Those of a frozen network that the discriminators use, with kernels in 16 bits."""
    from enface.nets.makers.vit import BLOCKS

    weights = safetensors.numpy.load_file(path)
    unused = ("layer4", "fc", "classifier", *(f"vit.encoder.layer.{n}." for n in range(BLOCKS, 12)))
    used = {name: x for name, x in weights.items() if not name.startswith(unused)}
    halved = {name: x.astype(np.float16) for name, x in used.items() if x.ndim > 1}
    return safetensors.numpy.save(used | halved)


def rounded_labels(path):
    """With landmarks to a 64th of a pixel, which deflate to a third of their size."""
    with safetensors.safe_open(path, "numpy") as file:
        arrays, notes = safetensors.numpy.load_file(path), file.metadata()
    rounded = {
        name: np.round(64 * arrays[name]) / 64 for name in arrays.keys() & {"points", "eyes"}
    }
    return safetensors.numpy.save(arrays | rounded, notes)


def archive(prepared, wheels, quality, with_vit):
    """One zip of everything, with each picture of the arrays as WebP."""
    # `train` must start without enface.
    from enface.data.teacher_labels.prepared import LABELS, RESNET, VIT, Prepared

    file, shapes, data = io.BytesIO(), {}, Prepared(prepared)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as pack, ThreadPoolExecutor() as pool:
        for path in sorted(set(prepared.iterdir()) - {prepared / x for x in (RESNET, VIT, LABELS)}):
            if path.suffix != ".npy":
                pack.write(path, f"data/{path.name}")
                continue
            array = np.load(path, mmap_mode="r")
            shapes[path.name] = array.shape
            for index, picture in enumerate(pool.map(partial(webp, path.name, quality), array)):
                pack.writestr(f"{path.name}/{index}", picture)
        pack.writestr(f"data/{LABELS}", rounded_labels(prepared / LABELS))
        pack.writestr(f"data/{RESNET}", first_layers(data.resnet()))
        if with_vit:
            pack.writestr(f"data/{VIT}", first_layers(data.vit()))
        for wheel in wheels.iterdir():
            pack.write(wheel, f"wheels/{wheel.name}")
        pack.writestr("shapes.json", json.dumps(shapes))
    return file.getvalue()


def make(options):
    with tempfile.TemporaryDirectory() as wheels:
        if names := [f"{name}=={version(name)}" for name in options.wheel or WHEELS if name]:
            target = ["--python-version", options.python, *(f"--platform={p}" for p in PLATFORMS)]
            pip("download", "--no-deps", "--only-binary=:all:", *target, "-d", wheels, *names)
        content = archive(options.prepared, Path(wheels), options.quality, options.vit)
    size = int(options.megabytes * 2**20)
    starts = range(0, len(content), size)
    options.pack.mkdir(parents=True)
    for number, start in enumerate(starts, 1):
        path = options.pack / f"volume-{number:03}-of-{len(starts):03}"
        path.write_bytes(content[start : start + size])
    print(f"{options.pack}: {len(starts)} volumes, {len(content) / 2**20:.0f} MiB")


def unpack(volumes, work):
    with zipfile.ZipFile(io.BytesIO(b"".join(path.read_bytes() for path in volumes))) as pack:
        pack.extractall(work, [n for n in pack.namelist() if n.startswith(("data/", "wheels/"))])
        for name, shape in json.loads(pack.read("shapes.json")).items():
            array = np.lib.format.open_memmap(work / "data" / name, "w+", np.uint8, tuple(shape))

            def read(index, name=name, array=array):
                # Pillow would decode on one core only.
                content = np.frombuffer(pack.read(f"{name}/{index}"), np.uint8)
                picture = cv2.imdecode(content, cv2.IMREAD_UNCHANGED)
                array[index] = cv2.cvtColor(picture, cv2.COLOR_BGRA2RGBA)[..., : array.shape[3]]

            with ThreadPoolExecutor() as pool:
                list(pool.map(read, range(len(array))))
    if wheels := list(work.glob("wheels/*.whl")):
        pip("install", "--no-index", "--no-deps", "--upgrade", "--target", work / "site", *wheels)
    (work / "unpacked").touch()


def collect(options):
    work = options.work
    work.mkdir(parents=True, exist_ok=True)
    if not (work / "unpacked").exists():
        for path in options.pack.glob("volume-*"):
            (work / path.name).write_bytes(path.read_bytes())
        volumes = sorted(work.glob("volume-*"))
        if not volumes or len(volumes) < int(volumes[0].name[-3:]):
            sys.exit(f"{work}: has {len(volumes)} volumes, and waits for the rest")
        unpack(volumes, work)


def train(options):
    work, end = options.work, time.monotonic() + 60 * options.minutes
    collect(options)
    command = [sys.executable, "-m", "enface", "train", options.preset, "--data", work / "data"]
    command += ["-o", work / "run", "--workers", str(max(0, os.cpu_count() - 1)), "--minutes"]
    command += [str(max(0.01, (end - time.monotonic()) / 60)), *options.rest]
    paths = os.pathsep.join([str(SOURCE), str(work / "site")])
    threads = {"OMP_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}
    sys.exit(subprocess.call(command, env=os.environ | threads | {"PYTHONPATH": paths}))


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    verbs = parser.add_subparsers(required=True)
    maker, collector, trainer = map(verbs.add_parser, ("make", "collect", "train"))
    maker.add_argument("prepared", type=Path)
    maker.add_argument("pack", type=Path)
    maker.add_argument("--megabytes", type=float, default=12)
    maker.add_argument("--quality", type=int, default=80)
    maker.add_argument("--vit", action="store_true", help="which the retouch network needs")
    maker.add_argument("--python", default="3.12", help="the other machine's version")
    maker.add_argument("--wheel", action="append", help=f"in place of {WHEELS}; '' for none")
    maker.set_defaults(act=make)
    for verb in (collector, trainer):
        verb.add_argument("pack", type=Path)
        verb.add_argument("work", type=Path)
    collector.set_defaults(act=collect)
    trainer.add_argument("preset")
    trainer.add_argument("--minutes", type=float, default=9)
    trainer.set_defaults(act=train)
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    parsed = parser.parse_args(words[:split], argparse.Namespace(rest=words[split + 1 :]))
    parsed.act(parsed)
