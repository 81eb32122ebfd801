"""Never the wrong person: in a gallery, in a set, or in an output folder."""

import os
import shutil
from itertools import permutations

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SHARED, SIDE, STRANGER, command, needs_shared, put, records
from PIL import ExifTags, Image, ImageDraw, ImageFilter, ImageOps

import enface
from enface.cli.run import SAMPLE
from enface.sets.people import people


def blurred(image):
    return image.filter(ImageFilter.GaussianBlur(7))


def dark(image):
    noise = np.random.default_rng(0).normal(0, 3, (384, 384, 3))
    return (0.08 * np.asarray(image) + noise).clip(0, 255).astype(np.uint8)


def masked(image):
    ImageDraw.Draw(image).rounded_rectangle((125, 205, 260, 300), 30, (170, 200, 230))
    return image


def small(path):
    return Image.open(path).resize((384, 384))


def london(name):
    return sorted(SHARED.glob(f"data/london/dev/*/{name}.jpg"))


@pytest.fixture
def gallery(tmp_path, frontalizer):
    with enface.Gallery(tmp_path / "people.db", frontalizer=frontalizer) as opened:
        yield opened


def test_two_blurred_strangers_are_too_poor_to_match(gallery, tmp_path):
    his, hers = (gallery.template(blurred(small(path))) for path in (FRONT, STRANGER))
    gallery.add([("Al", his)])
    match = gallery.search(hers)
    assert (his @ hers > 0.6, match.name, match.too_poor) == (True, None, True)
    blurred(small(STRANGER)).save(poor := tmp_path / "poor.png")
    assert "too poor" in command("verify --name Al", poor, "-g", tmp_path / "people.db").stdout
    with pytest.raises(enface.UnusableFaceError, match="too poor"):
        gallery.enroll("Bo", poor)


@needs_shared
@pytest.mark.parametrize("spoil", [blurred, dark, masked])
def test_poor_photos_name_no_strangers(gallery, spoil):
    templates = []
    for path in london("neutral_front"):
        try:
            templates.append(gallery.template(spoil(small(path))))
        except enface.NoFaceError:
            continue
    gallery.add((str(number), template) for number, template in enumerate(templates[::2]))
    assert [gallery.search(template).name for template in templates[1::2]] == [None] * (
        len(templates) // 2
    )
    assert len(templates) > 8


@needs_shared
@pytest.mark.parametrize("turn", [45, 90])
def test_at_most_two_in_a_hundred_strangers_are_fused(frontalizer, turn):
    left, right = london(f"neutral_left{turn}"), london(f"neutral_right{turn}")
    survey = frontalizer._survey(left + right)
    seen = sorted(survey.observations, key=lambda observation: observation.source)

    def fused(pairs):
        return np.mean([len(people([seen[a], seen[16 + b]])) == 1 for a, b in pairs])

    assert fused(permutations(range(16), 2)) <= 0.02
    assert fused(zip(range(16), range(16), strict=True)) >= 0.9


@needs_shared
def test_like_takes_no_one_from_a_crowd_of_others(frontalizer):
    examples, crowd = london("smiling_front"), london("neutral_front")
    for at in range(0, 16, 4):
        with pytest.raises(enface.NoFaceError, match="looks like"):
            frontalizer.fuse(crowd[:at] + crowd[at + 1 :], like=examples[at])
    assert frontalizer.fuse(crowd, like=examples[3]).views[0].source == str(crowd[3])


def test_two_faces_in_one_picture_are_two_people(frontalizer):
    facing = np.hstack([Image.open(PROFILE), ImageOps.mirror(Image.open(PROFILE))])
    assert len(frontalizer.fuse_all(facing)) == 2
    with pytest.raises(enface.MixedPeopleError):
        frontalizer.fuse(facing)


def test_a_name_takes_no_stranger_unless_told(gallery):
    gallery.enroll("Al", FRONT)
    gallery.enroll("Al", SIDE)
    with pytest.raises(enface.MixedPeopleError, match="does not look like"):
        gallery.enroll("al", STRANGER)
    assert gallery.people() == {"Al": 2}
    gallery.enroll("Al", STRANGER, same_person=True)
    assert gallery.people() == {"Al": 3}
    assert gallery.verify("Al", [SIDE, PROFILE], same_person=True)


def test_a_couple_is_not_enrolled_unless_told(gallery, two_people):
    with pytest.raises(enface.MixedPeopleError, match="as often"):
        gallery.enroll("Bo", two_people)
    assert gallery.enroll("Al", two_people, like=SIDE).views[0].face == 2
    assert gallery.enroll("Bo", two_people, same_person=True).views[0].face == 1
    assert gallery.enroll("Cy", [two_people, STRANGER]).faces == 2


def test_a_folder_name_that_is_not_utf_8_fails_alone(tmp_path):
    put(FRONT, tmp_path / "in" / os.fsdecode(b"Andr\xe9") / "a.jpg")
    put(STRANGER, tmp_path / "in" / "Bo" / "a.jpg")
    result = command("enroll --each", tmp_path / "in", "-g", tmp_path / "g.db", "--json")
    assert [record["status"] for record in records(result)] == ["failed", "done"]


@pytest.mark.parametrize("line", ["run", "run --all-faces", "fuse --each"])
def test_another_photos_portrait_is_not_replaced_unasked(tmp_path, line):
    for card, photo in (("one", FRONT), ("two", STRANGER)):
        put(photo, tmp_path / card / "IMG_0001.jpg")
    out = tmp_path / "out"
    command(line, tmp_path / "one", "-o", out, "--explain")
    before = {path: path.read_bytes() for path in out.iterdir()}
    result = command(line, tmp_path / "two", "-o", out)
    assert (result.exit_code, "another input" in result.stderr) == (1, True)
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    assert command(line, tmp_path / "two", "-o", out, "--overwrite").exit_code == 0
    assert (len(before), len([*out.iterdir()])) == (2, 1)


def test_a_moved_photo_is_the_same_and_another_card_at_its_place_is_not(tmp_path):
    def shoot(source, when):
        exif = Image.Exif()
        exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = when
        Image.open(source).save(tmp_path / "card" / "a.jpg", exif=exif)

    def status(folder, options=""):
        result = command("run", tmp_path / folder, "-o", tmp_path / "out", "--json", options)
        return records(result)[0]["status"]

    (tmp_path / "card").mkdir()
    shoot(FRONT, "2020:01:01 10:00:00")
    assert status("card") == "done"
    shutil.copytree(tmp_path / "card", tmp_path / "moved")
    shoot(SAMPLE, "2021:05:05 12:00:00")
    assert (status("card"), status("moved", "--size 64")) == ("failed", "done")
