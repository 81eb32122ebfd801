import json
import os
import sys
from fractions import Fraction
from pathlib import Path
from unittest import mock

import av
import numpy as np
import onnxruntime
import pytest
from hypothesis import settings
from PIL import Image, ImageOps
from typer.testing import CliRunner

import enface
from enface.cli.main import app
from enface.cli.run import SAMPLE

os.environ.setdefault("OMP_NUM_THREADS", "1")  # Two processes share the tests.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parent / "data"
FRONT, SIDE, PROFILE = DATA / "front.jpg", DATA / "side.jpg", DATA / "profile.jpg"
"""Three views of one blend of people."""
STRANGER = DATA / "stranger.jpg"
"""The frontal view of another, whose side view is the sample."""
SHARED = Path(__file__).parents[2] / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="needs the data sets and teachers in ../shared"
)
_MADE = {}


def command(*arguments):
    """Run `enface`. Text is split at spaces, and paths are not."""
    words = [word for x in arguments for word in (x.split() if isinstance(x, str) else [str(x)])]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def put(source, path, mirrored=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.open(source)
    (ImageOps.mirror(image) if mirrored else image).save(path)
    return path


def make_people(root):
    """Two people, in four and three photos."""
    for name, views in (("al", (SIDE, FRONT, PROFILE, SIDE)), ("bé", (SAMPLE, STRANGER, SAMPLE))):
        for number, view in enumerate(views):
            put(view, root / name / f"{number}.jpg", mirrored=number == len(views) - 1)
    return root


def make_video(path, images, codec="libx264", pixels="yuv420p", times=None, sound=None, **tags):
    """Ten frames a second, unless `times` gives milliseconds. `sound` is a codec, for a tone."""
    with av.open(path, "w") as file:
        width, height = images[0].size
        stream = file.add_stream(codec, 10, tags.pop("options", {}), width=width, height=height)
        stream.cctx.pix_fmt, stream.cctx.time_base = pixels, Fraction(1, 1000)
        if turn := tags.pop("rotation", 0):
            stream.set_display_rotation(turn)
        for name, value in tags.items():
            setattr(stream.cctx, name, value)
        voice = sound and file.add_stream(sound, 48_000, layout="mono")
        for time, image in zip(times or range(0, 10**6, 100), images, strict=False):
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
        if voice:
            tone = np.sin(np.arange(48 * time) * 2 * np.pi * 440 / 48_000, dtype=np.float32)
            frame = av.AudioFrame.from_ndarray(tone[None] / 2, "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = 48_000, 0, Fraction(1, 48_000)
            file.mux(voice.encode(frame) + voice.encode(None))
    return path


def step_on_meta(task, batch):
    """Torch's `meta` device, like a GPU, refuses a tensor that was left on the CPU."""
    batch = {name: x.to("meta") for name, x in batch.items()}
    with (  # It has no autocast, and cannot count a mask's values.
        mock.patch("torch.autocast"),
        mock.patch("torch.fx.experimental._config.meta_nonzero_assume_all_nonzero", True),
    ):
        total = sum(task.to("meta")(batch).values())
        total.backward()
    assert total.is_meta
    assert any(weight.grad is not None for weight in task.net.parameters())


def difference(a, b):
    """The mean difference between two images, in 8-bit levels."""
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def face_difference(a, b):
    """The same between the faces of two portraits."""
    return difference(*(portrait.image.crop((80, 96, 176, 208)) for portrait in (a, b)))


def _once(function, key):
    def call(*arguments):
        if (name := (function, os.getpid(), key(*arguments))) not in _MADE:
            _MADE[name] = function(*arguments)
        return _MADE[name]

    return call


def _session_key(file, options=None, providers=()):
    return file, options and options.intra_op_num_threads, *providers


@pytest.fixture(autouse=True)
def shared_networks(monkeypatch):
    """Opening and tracing networks would take half of the tests' time, so each is done once."""
    opened = _once(onnxruntime.InferenceSession, _session_key)
    monkeypatch.setattr(onnxruntime, "InferenceSession", opened)
    if loop := sys.modules.get("enface.training.loop"):
        traced = _once(loop.traced, lambda net: (repr(net), *net.notes().values()))
        monkeypatch.setattr(loop, "traced", traced)


@pytest.fixture(scope="session")
def frontalizer():
    return enface.Frontalizer()


@pytest.fixture(scope="session")
def photo():
    return Image.open(SAMPLE).convert("RGB")


@pytest.fixture(scope="session")
def clean(frontalizer, photo):
    return frontalizer.frontalize(photo)


@pytest.fixture(scope="session")
def two_people(photo):
    """The sample on the right, and a smaller, frontal face on the left."""
    canvas = Image.new("RGB", (900, 512), "white")
    canvas.paste(Image.open(FRONT).resize((320, 320)), (20, 100))
    canvas.paste(photo, (388, 0))
    return canvas
