"""Several views of one person, and strangers among them."""

import io
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import (
    FRONT,
    PROFILE,
    SIDE,
    STRANGER,
    command,
    difference,
    face_difference,
    make_people,
    records,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

import enface
from enface.cli.run import SAMPLE
from enface.media.write import read_stamp
from enface.sets import people, survey

LEFT, RIGHT = ImageOps.mirror(Image.open(PROFILE)), ImageOps.mirror(Image.open(SIDE))
VIEWS = [PROFILE, LEFT, SIDE, RIGHT]
"""A blend's profile is too average to be recognised, so these need `same_person`."""


@pytest.fixture(scope="module")
def fused(frontalizer):
    return frontalizer.fuse(VIEWS, same_person=True)


def reasons(portrait):
    return {drop.source: drop.reason for drop in portrait.dropped}


def test_one_view_gives_its_own_portrait(frontalizer, clean):
    """Nearer to it than its own JPEG file is."""
    saved = Image.open(io.BytesIO(clean.to_bytes("jpeg")))
    assert difference(frontalizer.fuse(SAMPLE).image, clean.image) < difference(saved, clean.image)


def test_turned_views_do_not_blur_a_frontal_one(frontalizer):
    portrait = frontalizer.fuse([SIDE, FRONT, PROFILE], same_person=True)
    assert portrait.image == frontalizer.frontalize(FRONT).image
    assert [view.weight for view in portrait.views] == [1, 0, 0]
    assert portrait.provenance().seen.any((1, 2)).tolist() == [True, False, False]


def test_four_views_come_nearer_the_frontal_photo_than_a_profile(frontalizer, fused):
    front = frontalizer.frontalize(FRONT)
    assert face_difference(fused, front) < face_difference(frontalizer.frontalize(PROFILE), front)
    assert sum(view.weight for view in fused.views) == pytest.approx(1, abs=1e-3)
    assert {view.source for view in fused.views[:2]} == {str(SIDE), 3}


@settings(max_examples=4)
@given(st.permutations(VIEWS))
def test_order_does_not_matter(frontalizer, fused, views):
    assert difference(frontalizer.fuse(iter(views), same_person=True).image, fused.image) == 0


def test_the_second_pass_gives_the_same_portrait(frontalizer, fused, monkeypatch):
    monkeypatch.setattr(survey, "_KEPT_BYTES", 0)
    assert difference(frontalizer.fuse(VIEWS, same_person=True).image, fused.image) == 0


def test_each_cheek_comes_from_the_view_that_shows_it(frontalizer):
    marked = np.array(RIGHT)
    box = frontalizer.frontalize(marked).box
    x, y = round(0.7 * box.left + 0.3 * box.right), round(0.4 * box.top + 0.6 * box.bottom)
    marked[y - 6 : y + 6, x - 6 : x + 6] = 0, 0, 255

    def blueness(portrait):
        image = np.asarray(portrait.image, int)
        return [half.max() for half in np.hsplit(image[..., 2] - image[..., 0], 2)]

    # Of the mark in that view's own portrait, most stays, and most of its mirror image goes.
    left, right = blueness(frontalizer.fuse([SIDE, marked]))
    assert left > blueness(frontalizer.frontalize(marked))[0] / 2 > max(right, 64)


def test_a_blurred_view_counts_for_little(frontalizer):
    blurred = Image.open(FRONT).filter(ImageFilter.GaussianBlur(5))
    portrait = frontalizer.fuse([blurred, FRONT])
    assert portrait.views[0].source == str(FRONT)
    assert face_difference(portrait, frontalizer.frontalize(FRONT)) < 3


def test_views_in_different_light_leave_no_seam(frontalizer):
    image = np.asarray(frontalizer.fuse([SIDE, ImageEnhance.Brightness(RIGHT).enhance(0.5)]).image)
    left, right = image[140:170, 90:115].mean(), image[140:170, 141:166].mean()
    assert left / right == pytest.approx(1, abs=0.12)


def test_a_stranger_with_the_only_frontal_view_does_not_leak(frontalizer):
    portrait = frontalizer.fuse([STRANGER, SIDE, RIGHT])
    assert difference(portrait.image, frontalizer.fuse([SIDE, RIGHT]).image) == 0
    assert (reasons(portrait), portrait.faces) == ({str(STRANGER): "another person"}, 2)


def test_two_profiles_are_one_person(frontalizer):
    assert len(frontalizer.fuse([PROFILE, LEFT]).views) == 2


def test_a_group_photo_gives_only_the_sets_person(frontalizer, two_people):
    portrait = frontalizer.fuse([two_people, SIDE, RIGHT])
    assert [view.face for view in portrait.views if view.source == 0] == [2]


def test_people_are_sorted_past_the_number_that_is_compared(frontalizer, monkeypatch):
    alone = frontalizer.fuse([FRONT, SIDE, RIGHT])
    monkeypatch.setattr(people, "_MOST_COMPARED", 2)
    assert difference(frontalizer.fuse([STRANGER, FRONT, SIDE, RIGHT]).image, alone.image) == 0


def test_without_a_majority_nothing_is_written(tmp_path):
    mixed, out = (FRONT, SIDE, STRANGER, SAMPLE), tmp_path / "x.png"
    result = command("fuse", *mixed, "-o", out)
    assert (result.exit_code, "none has a majority" in result.stderr, out.exists()) == (
        1,
        True,
        False,
    )

    everyone = records(command("fuse", *mixed, "-o", out, "--all-faces --json"))
    assert {frozenset(Path(view["source"]) for view in one["views"]) for one in everyone} == {
        frozenset(mixed[:2]), frozenset(mixed[2:])
    }  # fmt: skip
    RIGHT.save(mirrored := tmp_path / "mirrored.jpg")
    (picked,) = records(command("fuse", *mixed, "-o", out, "--like", mirrored, "--json"))
    assert {Path(view["source"]) for view in picked["views"]} == {FRONT, SIDE}
    assert "looks like" in command("fuse", FRONT, "-o", out, "--like", STRANGER).stderr


def test_bad_inputs_are_named_and_the_rest_is_fused(tmp_path, frontalizer):
    (tmp_path / "cut.jpg").write_bytes(FRONT.read_bytes()[:900])
    Image.new("RGB", (80, 80)).save(tmp_path / "blank.png")
    for name in ("a.jpg", "b.jpg"):
        shutil.copyfile(SIDE, tmp_path / name)
    for _ in range(2):  # The second time, the portrait lies among its own inputs.
        result = command("fuse", tmp_path, "-o", tmp_path / "front.png", "--json")
        assert (result.exit_code, "cut.jpg" in result.stderr) == (1, True)
        assert sorted(drop["reason"][:9] for drop in records(result)[0]["dropped"]) == [
            "a copy of", "no face f", "the image"
        ]  # fmt: skip
    assert "jpg" not in str(read_stamp(tmp_path / "front.png"))
    with pytest.warns(UserWarning, match="cut.jpg"):
        frontalizer.fuse(tmp_path)
    with pytest.raises(enface.ImageError, match="missing"):
        frontalizer.fuse(["missing.jpg"])
    with pytest.raises(enface.NoFaceError):
        frontalizer.fuse(tmp_path / "blank.png")


def test_each_subfolder_is_a_set_and_is_not_done_twice(tmp_path):
    root, out = make_people(tmp_path / "in"), tmp_path / "in" / "out"
    (root / "al").rename(root / "J. R. Al")
    (root / "empty").mkdir()

    def statuses():
        return [
            record["status"]
            for record in records(command("fuse --each", root, "-o", out, "--json"))
        ]

    assert statuses() == ["done", "done", "failed"]
    assert sorted(path.name for path in out.iterdir()) == ["J. R. Al.png", "bé.png"]
    (root / "bé" / "0.jpg").unlink()
    assert statuses() == ["unchanged", "done", "failed"]


@pytest.mark.parametrize(
    "line", ["-o out", "-o x.mp4", "--each -o x.png", f"-o x.png --all-faces --like {FRONT}"]
)
def test_wrong_calls(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert command("fuse", FRONT, line).exit_code == 2


def test_an_input_is_never_overwritten(tmp_path):
    own = Path(shutil.copy(FRONT, tmp_path))
    assert command("fuse", tmp_path, "-o", own, "--overwrite").exit_code == 1
    assert own.read_bytes() == FRONT.read_bytes()


def test_a_set_past_the_limit_is_refused_before_any_work(frontalizer, monkeypatch):
    monkeypatch.setattr(survey, "MAX_SOURCES", 3)
    with pytest.raises(enface.ImageError, match="limit"):
        frontalizer.fuse(iter(lambda: b"", None))


def test_a_frontalizer_travels_to_other_processes():
    assert pickle.loads(pickle.dumps(enface.Frontalizer(size=64))).fuse(
        VIEWS, same_person=True
    ).image.size == (
        64,
        64,
    )


def test_same_person_takes_each_pictures_largest_face(frontalizer, two_people, tmp_path):
    with pytest.raises(enface.MixedPeopleError):
        frontalizer.fuse([FRONT, STRANGER])
    assert command("fuse --same-person", FRONT, STRANGER, "-o", tmp_path / "a.png").exit_code == 0
    portrait = enface.fuse([two_people, FRONT], same_person=True)
    assert {(view.source, view.face) for view in portrait.views} == {(0, 1), (str(FRONT), 1)}
    assert [(drop.face, drop.reason) for drop in portrait.dropped] == [(2, "another person")]


def test_a_portrait_is_no_view_but_can_name_the_person(frontalizer, tmp_path):
    frontalizer.frontalize(FRONT).save(made := tmp_path / "made.png")
    for form in (made, made.read_bytes(), Image.open(made), tmp_path):
        assert [view.source for view in frontalizer.fuse([SIDE, form]).views] == [str(SIDE)]
    with pytest.raises(enface.NoFaceError, match="made by enface"):
        frontalizer.fuse(made)
    assert frontalizer.fuse([SIDE, STRANGER], like=made).views[0].source == str(SIDE)
