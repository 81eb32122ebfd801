"""Backgrounds, crops, pasting, provenance, confidence and refusal."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, command, difference, records
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageFilter, ImageOps

import enface
from enface.faces.align import ARCFACE, five_points
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.quality import MIN_CONFIDENCE, Quality
from enface.zoo.models import SHIPPED, Models

LEFT, RIGHT = (..., slice(130, 170), slice(88, 108)), (..., slice(130, 170), slice(148, 168))
"""The cheeks of a 256 px portrait."""


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@given(st.tuples(*[st.integers(0, 255)] * 3))
def test_a_colour_is_the_transparent_portrait_laid_on_it(clean, colour):
    cut_out = clean.finished("transparent").image
    laid = Image.alpha_composite(Image.new("RGBA", cut_out.size, colour), cut_out).convert("RGB")
    coloured = clean.finished("#{:02x}{:02x}{:02x}".format(*colour)).image
    assert np.abs(np.asarray(laid, int) - coloured).max() <= 2
    assert coloured.getpixel((2, 2)) == colour
    assert coloured.getpixel((128, 150)) == clean.image.getpixel((128, 150))


@pytest.mark.parametrize("verb", ["run", "fuse"])
def test_the_commands_finish_their_portraits(verb):
    assert command(verb, SIDE, "-o a.png --background transparent --crop arcface").exit_code == 0
    image = Image.open("a.png")
    assert (image.mode, image.size, image.getpixel((56, 70))[3]) == ("RGBA", (112, 112), 255)
    command(verb, SIDE, "-o a.png --background Red")
    assert Image.open("a.png").getpixel((0, 0)) == (255, 0, 0)


def test_the_arcface_crop_has_its_five_points(frontalizer):
    for portrait in (
        frontalizer.frontalize(SIDE),
        frontalizer.fuse([SIDE, PROFILE], same_person=True),
    ):
        crop = np.asarray(portrait.finished(crop="arcface").image)
        found = five_points(Finder(Models()).find(Pyramid(crop))[0].points)
        assert np.linalg.norm(found - ARCFACE.points, axis=1).mean() < 3.5


def test_a_pasted_face_changes_only_the_face(frontalizer):
    photo = Image.open(FRONT).rotate(15, Image.Resampling.BICUBIC)
    pasted = frontalizer.paste(photo)
    change = np.abs(np.asarray(pasted.image, int) - photo).max(2)
    left, top, right, bottom = pasted.box
    assert 0 < change[top:bottom, left:right].mean() < 6
    change[top - 4 : bottom + 4, left - 4 : right + 4] = 0
    assert not change.any()


@pytest.mark.parametrize("path", [SIDE, PROFILE])
def test_a_large_turn_is_not_pasted(path):
    result = command("run", path, "-o a.png --paste")
    assert (result.exit_code, "turned by" in result.stderr, Path("a.png").exists()) == (1, 1, 0)


def test_provenance_follows_the_pose(frontalizer):
    front, profile = (frontalizer.frontalize(path).provenance() for path in (FRONT, PROFILE))
    assert min(front.seen[LEFT].mean(), front.seen[RIGHT].mean()) > 0.95
    assert profile.seen[LEFT].mean() > 0.5 > 0.1 > profile.seen[RIGHT].mean()
    assert profile.mirrored[RIGHT].mean() > 0.5
    assert profile.invented.sum() > 10 * front.invented.sum()
    whole = profile.seen[0] + profile.mirrored[0] + profile.invented
    assert (whole[LEFT].min(), whole[0, 0]) == pytest.approx((1, 0), abs=0.01)


def test_what_lies_beyond_the_photo_is_invented(frontalizer):
    photo = Image.open(FRONT)
    cut = photo.crop((0, frontalizer.frontalize(photo).box.top + 15, *photo.size))
    assert (
        frontalizer.styled("fixed").frontalize(cut).provenance().invented[50:60, 118:138].min()
        > 0.9
    )


def test_provenance_names_the_view_of_each_cheek(frontalizer):
    portrait = frontalizer.fuse([Image.open(PROFILE), ImageOps.mirror(Image.open(PROFILE))])
    seen = portrait.provenance().seen
    sources = [portrait.views[seen[cheek].sum((1, 2)).argmax()].source for cheek in (LEFT, RIGHT)]
    assert sources == [0, 1]


def test_a_model_file_without_provenance_still_draws(photo, monkeypatch):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    model = onnx.load(SHIPPED / "portrait.int8.onnx")
    del model.graph.output[2]
    onnx.save(model, "portrait.onnx")
    # Of the steps that `retouch` turns on, this one needs no provenance.
    monkeypatch.setattr("enface.portrait.warper.softened", lambda _, seen: seen)
    portrait = enface.frontalize(photo, model="portrait.onnx")
    plain = enface.frontalize(photo, retouch=False)  # The retouch network needs the provenance.
    assert difference(portrait.finished("red").image, plain.finished("red").image) == 0
    with pytest.raises(enface.ModelError, match="no provenance"):
        portrait.provenance()


def test_explanations_are_written_resumed_and_never_replace_a_photo():
    Path("in").mkdir()
    shutil.copyfile(SIDE, "in/a.jpg")

    def statuses():
        return [row["status"] for row in records(command("run in -o out --explain --json"))]

    command("run in -o out")
    assert (statuses(), statuses()) == (["done"], ["unchanged"])
    assert Image.open("out/a.explain.png").width == 640
    shutil.copyfile(FRONT, "in/a.explain.jpg")
    assert statuses() == ["failed", "unchanged"]
    Path("in/a.explain.jpg").replace("out/a.explain.png")
    assert statuses() == ["failed"]
    assert Path("out/a.explain.png").read_bytes() == FRONT.read_bytes()


def test_sorting_by_confidence_puts_the_better_photo_first():
    portray = enface.Frontalizer(min_confidence=0).frontalize
    front = Image.open(FRONT)
    for worse in (
        [Image.open(PROFILE)],
        [front.filter(ImageFilter.GaussianBlur(radius)) for radius in (6, 9)],
        [front.reduce(factor) for factor in (8, 12)],
    ):
        assert (np.diff([portray(photo).confidence for photo in (front, *worse)]) < 0).all()


def test_a_hopeless_face_is_refused_with_its_cause(frontalizer):
    Image.open(PROFILE).reduce(12).save("tiny.png")
    for make in (frontalizer.frontalize, frontalizer.fuse):
        with pytest.raises(enface.UnusableFaceError, match="too small"):
            make("tiny.png")
    assert (command("run tiny.png -o a.png").exit_code, Path("a.png").exists()) == (1, False)
    assert command("run tiny.png -o a.png --min-confidence 0").exit_code == 0


@pytest.mark.parametrize(
    ("gain", "lift", "box", "cause"),
    [
        (0.12, 0, None, "too dark"),
        (0.12, 0, (175, 150, 340, 385), "too dark"),
        (0.15, 200, None, "too washed out"),
    ],
)
def test_a_photo_with_too_few_levels_is_refused(frontalizer, gain, lift, box, cause):
    photo = Image.open(FRONT)
    with pytest.raises(enface.UnusableFaceError, match=cause):
        frontalizer.frontalize(photo.crop(box).point(lambda level: lift + gain * level))
    dim = frontalizer.frontalize(photo.point(lambda level: 0.4 * level))
    assert dim.confidence > frontalizer.frontalize(photo).confidence - 0.05


@given(st.floats(0, 0.9), st.floats(0, 1))
def test_defects_lower_a_confidence_but_refuse_no_face_by_default(likeness, defects):
    quality = Quality(round(likeness, 2), "")
    assert min(quality.confidence, MIN_CONFIDENCE) <= quality.given(defects) <= quality.confidence
    assert Quality(0.8, "").given(0.9) < Quality(0.8, "").given(0.1) - 0.2


def test_a_refused_face_does_not_cost_the_others(two_people):
    photo = two_people.copy()
    photo.paste(photo.crop((0, 0, 388, 512)).filter(ImageFilter.GaussianBlur(6)))
    photo.save("two.png")
    result = command("run two.png -o out --all-faces --min-confidence 0.6 --json")
    assert (result.exit_code, [row["status"] for row in records(result)]) == (1, ["done", "failed"])
    with pytest.warns(UserWarning, match="face 2 is too blurred"):
        assert len(enface.Frontalizer(min_confidence=0.6).frontalize_all(photo)) == 1


def test_finishing_twice_keeps_the_first_choice(frontalizer, clean):
    assert clean.finished("transparent").finished(crop="arcface").image.mode == "RGBA"
    assert clean.finished(crop="arcface").finished("red").image.size == (112, 112)
    assert clean.finished("red").finished("plain").image == clean.image
    with pytest.raises(ValueError, match="pasted"):
        frontalizer.paste(FRONT).finished("red")


@pytest.mark.parametrize(
    "options", ["-o - --json", "-o res.csv", "-o a.png --crop arcface --size 224"]
)
def test_what_would_give_something_else_is_refused(options):
    assert (command("run", FRONT, options).exit_code, [*Path().iterdir()]) == (2, [])
