"""What a pipeline needs: known faces in, points and mattes out, batches, and streams."""

import base64
import io
import itertools
import multiprocessing
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, STRANGER, command, difference, put, records
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps
from typer.testing import CliRunner

import enface
from enface.cli.main import app
from enface.cli.run import SAMPLE
from enface.media.read import read_image
from enface.media.write import read_stamp
from enface.zoo.models import SHIPPED, Session


def test_a_detected_face_can_be_given_back(frontalizer, two_people):
    first, second = frontalizer.detect(two_people)
    wanted = frontalizer.frontalize(two_people, 2)
    assert (second.box, second.pose, first.five.shape) == (wanted.box, wanted.pose, (5, 2))
    loose = np.array(second.box) + np.array([-30, -40, 30, 20])
    places = {"box": second.box}, {"box": loose}, {"landmarks": second.five}
    for place in (*places, {"landmarks": second.landmarks}):
        assert difference(frontalizer.frontalize(two_people, **place), wanted) < 3
    assert frontalizer.detect(np.zeros((99, 99), np.uint8)) == []
    with pytest.raises(enface.NoFaceError, match="given place"):
        frontalizer.frontalize(two_people, box=(0, 0, 60, 60))


@pytest.mark.parametrize(
    "place", [{"box": (9, 9, 5, 50)}, {"box": (0.1, 0.1, 0.9, 0.9)}, {"landmarks": np.ones((5, 2))}]
)
def test_a_wrong_place_is_refused(place):
    with pytest.raises(ValueError, match="pixels"):
        enface.frontalize(FRONT, **place)


def test_a_small_grey_crop_needs_only_its_box(frontalizer):
    (face,) = frontalizer.detect(SIDE)
    crop = np.asarray(Image.open(SIDE).crop(face.box).resize((48, 48)).convert("L"))
    assert frontalizer.frontalize(crop, box=(0, 0, 48, 48)).pose.yaw < -15


@pytest.mark.parametrize("crop", [None, "arcface"])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_mark_on_the_photo_is_where_the_mapping_says(frontalizer, mirrored, crop):
    image = Image.open(SIDE).resize((1024, 1024))
    pixels = np.array(ImageOps.mirror(image) if mirrored else image)
    (face,) = frontalizer.detect(pixels)
    near = 0 if mirrored else 1
    x, y = spot = (face.five[near] + face.five[3 + near]).astype(int) // 2
    pixels[y - 7 : y + 8, x - 7 : x + 8] = 0, 0, 255
    portrait = frontalizer.frontalize(pixels).finished(crop=crop)
    blue = np.asarray(portrait, int) @ [-1, 0, 1]
    np.array_split(blue, 2, 1)[1 - near][:] = 0  # The far cheek has the mark's mirror image.
    drawn = np.argwhere(blue > 0.7 * blue.max()).mean(0)[::-1]
    assert portrait.from_photo([spot])[0] == pytest.approx(drawn, abs=2.5)
    assert portrait.to_photo([drawn])[0] == pytest.approx(spot, abs=7)
    assert np.isnan(portrait.from_photo([(-500, 0), (np.nan, 1)])).all()
    assert portrait.matte.shape == blue.shape


@pytest.mark.parametrize("path", [FRONT, SIDE, PROFILE])
def test_landmarks_map_to_the_photos(frontalizer, path):
    (face,), portrait = frontalizer.detect(path), frontalizer.frontalize(path)
    assert np.median(abs(portrait.to_photo(portrait.landmarks) - face.landmarks)) < 2
    x, y = portrait.landmarks.mean(0).astype(int)
    assert (portrait.matte[y, x], portrait.matte[0, 0]) == (255, 0)


@given(st.lists(st.tuples(st.floats(130, 170), st.floats(100, 190)), max_size=5))
def test_points_of_the_near_cheek_come_back(clean, points):
    assert clean.from_photo(clean.to_photo(points)) == pytest.approx(
        np.reshape(points, (-1, 2)), abs=1
    )


def test_map_is_lazy_in_order_and_yields_failures(frontalizer, clean, photo):
    taken = itertools.count()
    images = (x for x in itertools.cycle([photo, b"x", np.zeros((9, 9))]) if next(taken) >= 0)
    first, second, third = itertools.islice(frontalizer.map(images), 3)
    assert (difference(first, clean), type(second), type(third)) == (
        0,
        enface.ImageError,
        enface.NoFaceError,
    )
    assert next(taken) < 40
    assert len([*frontalizer.styled("face").map(np.stack([photo, photo]))]) == 2
    with pytest.raises(TypeError, match="several"):
        frontalizer.map(np.asarray(photo))


def test_map_takes_each_file_before_it_is_closed(frontalizer):
    def opened():
        for path in (FRONT, SIDE, FRONT):
            with path.open("rb") as file:
                yield file

    assert [abs(x.pose.yaw) > 20 for x in frontalizer.map(opened())] == [False, True, False]


def test_other_arrays_and_open_files_are_images(photo, frontalizer):
    rgb, grey = np.asarray(photo), np.asarray(photo.convert("L"))
    opaque = np.asarray(photo.convert("RGBA"))
    for form in (rgb / 255, rgb.astype("f4"), rgb * np.uint16(257), opaque, opaque / 255):
        assert difference(read_image(form), rgb) == 0
    for form in (grey, grey[..., None], grey / 255):
        assert difference(read_image(form), grey[..., None]) == 0
    with SAMPLE.open("rb") as file:
        assert difference(read_image(file), rgb) == 0
        assert len(frontalizer.fuse(file).views) == 1


def test_bytes_and_open_files_keep_the_mark(clean):
    clean.save(file := io.BytesIO(), "webp")
    for content, kind in ((file.getvalue(), "WEBP"), (clean.to_bytes("jpeg"), "JPEG")):
        assert Image.open(io.BytesIO(content)).format == kind
        assert read_stamp(io.BytesIO(content))["face"] == 1
    with pytest.raises(enface.OutputError, match="transparent"):
        clean.finished("transparent").to_bytes("jpg")


def test_detect_prints_a_line_a_photo(tmp_path, two_people):
    two_people.save(tmp_path / "a.png")
    (tmp_path / "b.jpg").write_text("not a photo")
    result = command("detect", tmp_path)
    found, failed = records(result)
    assert (result.exit_code, failed["status"], len(found["faces"])) == (1, "failed", 2)
    assert np.shape(found["faces"][0]["landmarks"]) == (101, 2)


def test_records_have_the_landmarks_and_on_request_the_rest(tmp_path, clean):
    for status in ("done", "unchanged"):
        (record,) = records(command("run", SAMPLE, "-o", tmp_path, "--json"))
        assert (record["status"], difference(record["landmarks"], clean.landmarks) < 0.1) == (
            status,
            True,
        )
    (record,) = records(command("run", SAMPLE, "-o", tmp_path, "--geometry"))
    assert difference(Image.open(io.BytesIO(base64.b64decode(record["matte"]))), clean.matte) == 0
    for name in ("to_photo", "from_photo"):
        rows = np.array(record[name], float)
        assert np.nanmedian(abs(getattr(clean, name)(rows[:, :2]) - rows[:, 2:])) < 0.2


@pytest.mark.parametrize(
    ("columns", "boxes"),
    [
        ("left,top,right,bottom", ["110,180,250,340", "530,140,720,390"]),
        ("x,y,w,h", ["110,180,140,160", "530,140,190,250"]),
        ("Box", ['"[110, 180, 250, 340]"', "530 140 720 390"]),
    ],
)
def test_a_manifest_gives_boxes_and_outputs(tmp_path, two_people, columns, boxes):
    two_people.save(tmp_path / "two.png")
    lines = [f"output,path,{columns}", *(f",two.png,{box}" for box in boxes)]
    (table := tmp_path / "m.csv").write_text("\n".join([*lines, "a/b.c,two.png", ",gone.jpg"]))
    *done, gone = records(command("run", table, "-o", tmp_path / "o", "--format jpg --json"))
    names = [Path(record["output"]).relative_to(tmp_path / "o").as_posix() for record in done]
    assert (names, gone["status"]) == (["two.face1.jpg", "two.face2.jpg", "a/b.c.jpg"], "failed")
    assert [record["box"]["left"] > 388 for record in done] == [False, True, True]


@pytest.mark.parametrize(
    "row", ["a.jpg,../x.png,", "a.jpg,/x.png,", "a.jpg,x\0,", "a.jpg,,1 2 3", "a.jpg,,9 9 5 5"]
)
def test_a_wrong_manifest_is_refused_by_its_line(tmp_path, row):
    (table := tmp_path / "m.csv").write_text(f"path,output,box\n{row}")
    result = command("run", table, "-o", tmp_path / "o")
    assert (result.exit_code, "line 2" in result.stderr) == (2, True)


def test_listed_files_of_one_name_keep_their_folders(tmp_path):
    paths = [put(FRONT, tmp_path / name) for name in ("x/1/a.jpg", "x/2/a.jpg", "x/2/b.jpg")]
    listing = "".join(f"{path}\r\n" for path in paths)
    assert CliRunner().invoke(app, ["run", "-", "-o", str(tmp_path / "o")], listing).exit_code == 0
    made = sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*.png"))
    assert made == ["o/1/a.png", "o/2/a.png", "o/b.png"]


def test_a_portrait_goes_to_standard_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    content = command("run", FRONT, "-o - --format webp --size 64").stdout_bytes
    assert (Image.open(io.BytesIO(content)).format, [*tmp_path.iterdir()]) == ("WEBP", [])
    assert read_stamp(io.BytesIO(content))
    assert command("run missing.jpg -o -").exit_code == 1


def code_under(heading):
    page = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text("utf-8")
    return re.search(f"## {heading}.*?```python\n(.*?)```", page, re.DOTALL)[1]


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    """Runs the code under one heading of docs/recipes.md, beside a folder of staff."""
    monkeypatch.chdir(tmp_path)
    for name, source in (("ada/1.jpg", FRONT), ("ada/2.jpg", SIDE), ("bo/1.jpg", STRANGER)):
        put(source, tmp_path / "staff" / name)

    def run(heading):
        exec(code_under(heading), names := {})
        return names

    return run


def test_the_data_loader_recipe(recipe):
    pytest.importorskip("torch", reason="needs the train extra")
    Path("script.py").write_text(code_under("A torch"))
    shapes = subprocess.check_output([sys.executable, "script.py"], text=True).splitlines()
    assert sorted(shapes) == ["1 3 112 112", "2 3 112 112"]


def test_a_forked_worker_outlives_its_parents_networks(monkeypatch):
    monkeypatch.undo()  # A shared network would never be freed.
    networks = [Session(SHIPPED / "eyes.onnx", threads=4)]
    worker = multiprocessing.get_context("fork").Process(target=networks.clear, daemon=True)
    worker.start()
    worker.join(30)
    code = worker.exitcode
    worker.kill()
    assert code == 0


def test_the_insightface_recipe(recipe, frontalizer):
    def get(bgr):  # What the recipe uses of `FaceAnalysis`.
        return [SimpleNamespace(kps=face.five) for face in frontalizer.detect(bgr[..., ::-1])]

    models = {"recognition": SimpleNamespace(get_feat=lambda bgr: bgr.mean((0, 1))[None])}
    analysis = SimpleNamespace(get=get, models=models)
    ((blue, _, red),) = recipe("An insightface")["embeddings"](
        analysis, read_image(SIDE)[..., ::-1]
    )
    assert red > blue + 20


def test_the_web_handler_recipe(recipe):
    client = pytest.importorskip("fastapi.testclient", reason="needs the app extra")
    post = client.TestClient(recipe("A web")["app"]).post
    assert read_stamp(io.BytesIO(post("/portrait", files={"photo": SIDE.read_bytes()}).content))
    assert post("/portrait", files={"photo": b"not a photo"}).status_code == 422


def test_the_staff_directory_recipe(recipe):
    recipe("A staff")
    assert sorted(path.name for path in Path("directory").iterdir()) == ["ada.jpg", "bo.jpg"]
