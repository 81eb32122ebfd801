import json
import os
import shutil
from pathlib import Path

import pytest
from conftest import FRONT, PROFILE, command, records
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from enface.batch.plan import plan


@pytest.fixture(autouse=True)
def _folder_of_photos(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in/sub").mkdir(parents=True)
    shutil.copyfile(FRONT, "in/a.jpg")
    shutil.copyfile(PROFILE, "in/sub/[b] é.JPEG")


def statuses(line):
    return [json.loads(row)["status"] for row in command(f"{line} --json").stdout.splitlines()]


def files(folder):
    return sorted(
        path.relative_to(folder).as_posix() for path in Path(folder).rglob("*") if path.is_file()
    )


def test_one_photo():
    result = command("run in/a.jpg -o front.jpg --size 100 --json")
    record = json.loads(result.stdout)
    assert (result.exit_code, record["output"], record["faces"]) == (0, "front.jpg", 1)
    assert Image.open("front.jpg").size == (100, 100)


def test_demo():
    assert command("demo").exit_code == 0
    assert Image.open("enface-demo.png").size == (256, 256)


def test_models_are_listed(monkeypatch):
    monkeypatch.setenv("ENFACE_MODELS", "my-models")
    result = command("models --json")
    rows = records(result)
    assert all(row["source"] and row["licence"] for row in rows)
    assert 20 < sum(row["megabytes"] for row in rows if row["source"] == "in the package") <= 60
    assert {"sface", "yunet", "builtin"} <= {row["name"] for row in rows}
    assert "my-models" in result.stderr


def test_a_folder_is_mirrored_past_bad_files():
    Path("in/0.jpg").write_bytes(FRONT.read_bytes()[:3000])
    Path("in/notes.txt").write_text("not a photo")
    Path("in/._a.jpg").write_text("macOS metadata")
    Image.new("RGB", (200, 200)).save("in/blank.png")
    result = command("run in -o out")
    assert (result.exit_code, result.stdout) == (1, "")
    assert files("out") == ["a.png", "sub/[b] é.png"]
    assert "0.jpg: the image is cut off" in result.stderr
    assert "blank.png: no face found" in result.stderr
    assert "2 done, 0 unchanged, 2 failed" in result.stderr


def test_a_folder_takes_photos_with_any_suffix_but_not_raw_files():
    Path("in/a.jpg").rename("in/a")
    Image.open(FRONT).save("in/a.NEF", "TIFF")
    assert statuses("run in -o out") == ["done", "done"]


def test_a_second_run_does_only_what_changed():
    assert statuses("run in -o out") == ["done", "done"]
    assert statuses("run in -o out") == ["unchanged", "unchanged"]
    Path("out/a.png").unlink()
    assert statuses("run in -o out") == ["done", "unchanged"]
    before = os.stat("in/a.jpg")
    shutil.copyfile(PROFILE, "in/a.jpg")
    os.utime("in/a.jpg", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert statuses("run in -o out") == ["done", "unchanged"]
    assert statuses("run in -o out --size 128") == ["done", "done"]


def test_a_cut_off_output_is_made_again():
    command("run in/a.jpg -o a.png")
    Path("a.png").write_bytes(Path("a.png").read_bytes()[:5000])
    assert statuses("run in/a.jpg -o a.png") == ["done"]


def test_an_old_portrait_never_hides_a_failure():
    command("run in -o out")
    Image.new("RGB", (200, 200)).save("in/a.jpg")
    assert statuses("run in -o out") == ["failed", "unchanged"]
    assert statuses("run in -o out") == ["failed", "unchanged"]


def test_outputs_inside_the_input_folder_are_not_inputs():
    command("run in -o in/out")
    assert statuses("run in -o in/out") == ["unchanged", "unchanged"]


def test_two_photos_never_share_an_output():
    Image.open(FRONT).save("in/A.png")
    result = command("run in -o out")
    assert (result.exit_code, files("out")) == (1, ["sub/[b] é.png"])
    assert result.stderr.count("would share the output") == 2


@given(
    st.lists(st.from_regex(r"[aAb](\.x)?\.(jpg|png|JPG)", fullmatch=True), min_size=1, unique=True)
)
def test_plans_give_each_photo_its_own_target(names):
    jobs = plan([Path(name) for name in names], Path("out"))
    assert [job.source.name for job in jobs] == names
    targets = [str(job.target).lower() for job in jobs]
    assert [job.problem is None for job in jobs] == [
        targets.count(target) == 1 for target in targets
    ]


@pytest.mark.parametrize("out", ["in/a.jpg", "in/sub/../a.jpg", "link.jpg"])
def test_an_input_is_never_overwritten(out):
    os.link("in/a.jpg", "link.jpg")
    result = command(f"run in/a.jpg -o {out} --overwrite")
    assert (result.exit_code, "one of the inputs" in result.stderr) == (1, True)
    assert Path("in/a.jpg").read_bytes() == FRONT.read_bytes()


def test_other_files_are_replaced_only_on_request():
    shutil.copyfile(PROFILE, "mine.jpg")
    assert statuses("run in/a.jpg -o mine.jpg") == ["failed"]
    assert Path("mine.jpg").read_bytes() == PROFILE.read_bytes()
    assert statuses("run in/a.jpg -o mine.jpg --overwrite") == ["done"]


def test_a_failed_write_keeps_the_old_portrait(monkeypatch):
    command("run in/a.jpg -o out")
    before = Path("out/a.png").read_bytes()

    def fill_the_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    assert "No space left" in command("run in/a.jpg -o out --size 64").stderr
    assert (files("out"), Path("out/a.png").read_bytes()) == (["a.png"], before)


def test_several_faces(two_people):
    two_people.save("two.png")
    assert "2 faces; took the largest" in command("run two.png -o one.png").stderr
    assert (
        json.loads(command("run two.png -o one.png --face 2 --json").stdout)["box"]["right"] < 388
    )
    assert statuses("run two.png -o out --all-faces") == ["done", "done"]
    assert statuses("run two.png -o out --all-faces") == ["unchanged", "unchanged"]
    assert files("out") == ["two.face1.png", "two.face2.png"]
    Image.open(FRONT).save("two.png")
    assert statuses("run two.png -o out --all-faces") == ["done"]
    assert files("out") == ["two.face1.png"]


def test_a_link_loop_ends():
    Path("in/sub/loop").symlink_to(Path("in").resolve())
    assert statuses("run in -o out") == ["done", "done"]


@pytest.mark.parametrize("name", ["missing.jpg", "empty"])
def test_nothing_to_read_is_a_failure(name):
    Path("empty").mkdir()
    result = command(f"run {name} -o out")
    assert (result.exit_code, name in result.stderr, Path("out").exists()) == (1, True, False)


@pytest.mark.parametrize(
    "arguments",
    [
        "in -o x.png",
        "in -o in",
        "in/a.jpg -o x.bmp",
        "in/a.jpg -o x.mp4",
        "in -o out --size 9",
        "in -o out --face 0",
        "in -o out --face 1 --all-faces",
        "in -o out --model nowhere",
        "in -o out --background sparkly",
        "in -o out --background #11223344",
        "in -o out --crop square",
        "in -o out --paste --crop arcface",
        "in -o out --min-confidence 2",
        "in/a.jpg -o x.jpg --background transparent",
    ],
)
def test_wrong_calls(arguments):
    assert command(f"run {arguments}").exit_code == 2
    assert files(".") == ["in/a.jpg", "in/sub/[b] é.JPEG"]
