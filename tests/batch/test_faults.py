"""Kills, Ctrl-C, a full disk and a folder that cannot be written, during each long command."""

import os
import shutil
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest
from conftest import FRONT, SIDE, command, make_people, make_video, records
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import enface
from enface.media.video import Video
from enface.zoo.models import SHIPPED

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

LINES = {
    "run": "run sets -o {} --json",
    "video": "run clip.mp4 -o {}/front.mp4 --json",
    "fuse": "fuse --each sets -o {} --json",
    "enroll": "enroll --each sets -g {}/people.db --json",
    "prepare": "prepare --data people -o {}",
    "train": "train set-unet --data people -o {} --width 0.06 --views 2 --batch-size 2 --steps 1",
    "evaluate": "evaluate --data people -o {} --fid none --protocol yaw",
}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    make_people(folder / "people")
    for number in range(16):
        (folder / "sets" / str(number)).mkdir(parents=True)
        shutil.copyfile(SIDE, folder / "sets" / str(number) / "a.jpg")
    make_video(folder / "clip.mp4", [Image.open(FRONT).reduce(2)] * 40)
    return folder


@pytest.fixture(autouse=True)
def _among_the_inputs(inputs, monkeypatch):
    monkeypatch.chdir(inputs)


def start(name, out, limit=None):
    if name in ("prepare", "train", "evaluate") and not find_spec("torch"):
        pytest.skip("needs the train extra")

    def set_up():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # A shell's background job ignores it.
        if limit:
            resource.setrlimit(limit[0], (limit[1], limit[1]))

    return subprocess.Popen(
        [sys.executable, "-B", "-m", "enface", *LINES[name].format(out).split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=set_up,
    )


def assert_whole(folder):
    for path in folder.rglob("*.png"):
        Image.open(path).load()
    for path in folder.rglob("*.mp4"):
        assert len([*Video(path).frames()]) == 40


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("name", ["run", "fuse", "enroll"])
def test_what_was_reported_outlives_a_kill(name, ending, tmp_path):
    with start(name, tmp_path) as process:
        reported = [process.stdout.readline() for _ in range(3)]
        process.send_signal(ending)
        errors = process.communicate()[1]
    assert (all(reported), process.returncode != 0, "Traceback" in errors) == (True, True, False)
    assert_whole(tmp_path)
    if name == "enroll":
        with enface.Gallery(tmp_path / "people.db") as gallery:
            assert 3 <= len(gallery.people()) < 16
    else:
        statuses = [row["status"] for row in records(command(LINES[name].format(tmp_path)))]
        assert (statuses[:3], statuses[-1], len(statuses)) == (["unchanged"] * 3, "done", 16)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("name", ["video", "prepare"])
def test_a_second_run_finishes_a_killed_one(name, ending, tmp_path):
    with start(name, tmp_path) as process:
        while not [*tmp_path.iterdir()] and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(ending)
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode != 0, [*tmp_path.glob("*.mp4")]) == (True, [])
    assert ending == signal.SIGKILL or not [*tmp_path.glob(".enface-*.part")]
    assert command(LINES[name].format(tmp_path)).exit_code == 0
    assert len([*tmp_path.iterdir()]) == 1
    assert_whole(tmp_path)


@pytest.mark.parametrize("name", LINES)
def test_a_full_disk_is_an_error_and_leaves_nothing_half_written(name, tmp_path):
    room = 200_000 if name == "train" else 3000
    with start(name, tmp_path, (resource.RLIMIT_FSIZE, room)) as process:
        errors = process.communicate()[1]
    assert (process.returncode in (1, 2), "error: " in errors) == (True, True), errors
    assert "Traceback" not in errors
    assert not [*tmp_path.rglob("*.part"), *tmp_path.rglob("*.html"), *tmp_path.rglob("*.onnx")]
    assert_whole(tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a folder that even root cannot write")
@pytest.mark.parametrize("name", LINES)
def test_a_folder_that_cannot_be_written_is_named(name):
    if name in ("prepare", "train", "evaluate"):
        pytest.importorskip("torch", reason="needs the train extra")
    result = command(LINES[name].format("/proc/self/fdinfo"))
    assert (result.exit_code in (1, 2), "/proc/self/fdinfo" in result.stderr) == (True, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory that is enforced")
def test_a_photo_too_large_for_the_memory_fails_alone(tmp_path):
    Image.new("1", (14_000, 11_000)).save(tmp_path / "large.png")
    line = [
        sys.executable,
        "-m",
        "enface",
        "run",
        tmp_path / "large.png",
        SIDE,
        "-o",
        tmp_path / "o",
    ]
    result = subprocess.run(
        [*line, "--workers", "1"],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
    )
    assert (result.returncode, "large.png: there is not enough memory" in result.stderr) == (
        1,
        True,
    )
    assert (tmp_path / "o" / "side.png").exists()


@given(st.floats(0, 1, exclude_max=True), st.binary(max_size=40), st.booleans())
def test_a_damaged_video_gives_frames_or_an_image_error(place, damage, cut):
    content = Path("clip.mp4").read_bytes()
    at = int(place * len(content))
    try:
        frames = Video(content[:at] + damage + content[at + len(damage) :] * (not cut)).frames()
        assert len([frame.pixels() for frame in frames]) <= 40
    except enface.ImageError as error:
        assert str(error).startswith("the ")  # noqa: PT017


@given(st.floats(0, 0.9))
def test_a_cut_off_model_is_named(tmp_path_factory, share):
    content = (SHIPPED / "detector.onnx").read_bytes()
    (path := tmp_path_factory.mktemp("m") / "detector.onnx").write_bytes(
        content[: int(share * len(content))]
    )
    with pytest.raises(enface.ModelError, match=r"detector\.onnx"):
        enface.Frontalizer(path)


@given(st.integers(1, 10**6), st.floats(0, 1), st.booleans(), st.sampled_from(["\n", "\r\n"]))
def test_a_config_reads_as_its_flags_do(tmp_path_factory, steps, rate, mark, newline):
    settings = pytest.importorskip("enface.training.settings", reason="needs the train extra")
    path, base = tmp_path_factory.mktemp("c") / "a.toml", {"steps": 1, "batch_size": 2, "rate": 1}
    text = f"steps = {steps}{newline}rate = {rate!r}{newline}data = 'é'"
    path.write_bytes(text.encode("utf-8-sig" if mark else "utf-8"))
    wanted = settings.Settings(**base | {"steps": steps, "rate": rate, "data": ["é"]})
    assert settings.Settings(**base).with_file(path) == wanted
