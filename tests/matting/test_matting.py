"""The matte: one person only, with a clean edge."""

import cv2
import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, STRANGER, difference
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.matting.doubt import settled
from enface.matting.edges import cut_out, spread_colours
from enface.matting.network import CLOTHES, HAIR, SKIN, segment
from enface.media.read import read_image
from enface.zoo.models import Models

COLOURS = st.tuples(*[st.integers(0, 255)] * 3)


def figure_of(path):
    """A blend on its studio wall as RGBA, by colour alone. Its white shirt is painted anew."""
    image = read_image(path)
    person = ((np.ptp(image, axis=2) > 14) | (image[..., 0] < 150)).astype(np.uint8)
    person = cv2.morphologyEx(person, cv2.MORPH_CLOSE, np.ones((15, 15), np.uint8))
    person = cv2.erode(person, np.ones((5, 5), np.uint8))
    shirt = cv2.ellipse(0 * person, ((256, 530), (440, 220), 0), 1, -1) > person
    image = np.where(shirt[..., None], np.uint8([60, 50, 110]), image)
    return Image.fromarray(np.dstack([image, 255 * (person | shirt)]))


def on_green(path):
    leaves = np.random.default_rng(0).integers((0, 120, 0), (60, 255, 60), (24, 24, 3), np.uint8)
    return Image.alpha_composite(
        Image.fromarray(leaves).resize((512, 512)).convert("RGBA"), figure_of(path)
    ).convert("RGB")


def greenness(image):
    red, green, blue = np.moveaxis(np.asarray(image, int), 2, 0)
    return green - np.maximum(red, blue)


@given(st.integers(0, 99), st.integers(3, 40), st.integers(3, 40))
def test_spread_colours_keep_what_is_known_and_stay_within_it(seed, height, width):
    rng = np.random.default_rng(seed)
    image, known = rng.uniform(50, 90, (height, width, 3)), rng.random((height, width)) < 0.2
    known[1, 1], image[~known] = True, 255
    image[1, 1] = 70
    result = spread_colours(image.astype(np.float32), known.astype(np.float32))
    np.testing.assert_allclose(result[known], image[known], atol=0.01)
    assert 49 < result.min() <= result.max() < 91


@given(COLOURS, COLOURS)
def test_an_edge_moves_to_the_pictures_and_takes_no_background(front, back):
    image = np.full((200, 200, 3), back, np.uint8)
    image[:, :100] = front
    coarse = cv2.blur(np.float32(np.indices((50, 50))[1] < 25.5), (3, 3))
    figure = cut_out(image, coarse, np.ones_like(coarse), 0.025)
    assert (figure[:, :85, 3].min(), figure[:, 120:, 3].max()) == (255, 0)
    if np.linalg.norm(np.subtract(front, back)) > 150:
        # The coarse edge is at 104. One pixel on each side of the true one is anti-aliased.
        assert figure[:, 101:, 3].max() < 40 < 215 < figure[:, :99, 3].min()
        assert np.abs(figure[..., :3] - np.array(front)).max() < 20


@given(COLOURS, COLOURS)
def test_a_doubtful_patch_stays_only_if_it_has_the_persons_colour(hair, wall):
    assume(np.linalg.norm(np.subtract(hair, wall)) > 120)
    crop = np.full((160, 160, 3), wall, np.uint8)
    person, curl, scrap = (
        np.zeros((160, 160), np.float32),
        np.s_[40:50, 56:72],
        np.s_[40:50, 88:104],
    )
    person[50:, 50:110], person[curl], person[scrap] = 1, 0.8, 0.8
    crop[50:, 50:110] = crop[curl] = hair
    matte = settled(person, crop, np.full((160, 160), 255, np.uint8))
    assert np.median(matte[scrap]) < 0.2 < 0.75 < np.median(matte[curl])
    assert matte[50:, 50:110].min() > 0.9
    assert not matte[person == 0].any()


@given(st.floats(0, np.pi), st.integers(7, 10))
def test_a_knob_on_the_head_stays_only_if_the_network_is_sure_of_it(angle, radius):
    place = np.round(np.array([80, 75]) + 40 * np.array([np.cos(angle), -np.sin(angle)]))
    crop, inside = np.full((160, 160, 3), 30, np.uint8), np.full((160, 160), 255, np.uint8)
    kept = []
    for belief in (0.85, 0.99):
        person = cv2.circle(np.zeros((160, 160), np.float32), place.astype(int), radius, belief, -1)
        cv2.circle(person, (80, 75), 34, 1, -1)
        matte = settled(person, crop, inside)
        kept.append(matte[int(place[1]), int(place[0])])
        assert matte[55:95, 60:100].min() > 0.9
    assert kept[0] < 0.1 < 0.9 < kept[1]


@pytest.mark.parametrize("level", [0, 0.5, 1])
def test_a_matte_with_no_outline_is_settled_too(level):
    person, black = np.full((160, 160), level, np.float32), np.zeros((160, 160, 3), np.uint8)
    matte = settled(person, black, np.full((160, 160), 255, np.uint8))
    np.testing.assert_allclose(matte[-1], level, atol=0.01)
    assert (matte <= person + 1e-6).all()


def test_a_network_that_misses_the_skull_leaves_no_hole_in_it():
    photo = Pyramid.read(PROFILE)
    head = Finder(Models()).find(photo)[0]
    blind = np.full((1, 4, 160, 160), 0.01, np.float32)
    person = segment(lambda _: [blind], photo, head).sum(2)
    assert person[65:95, 65:95].min() > 0.9
    assert person[:40].max() < 0.1


def test_hair_skin_and_clothes_are_told_apart():
    models, photo = Models(), Pyramid(read_image(FRONT))
    parts = segment(models["matte"], photo, Finder(models).find(photo)[0])
    places = {HAIR: (33, 80), SKIN: (85, 68), CLOTHES: (138, 42)}
    assert all(parts[place][part] > 0.7 for part, place in places.items())
    assert parts[:20, :30].max() < 0.01


@pytest.mark.parametrize("path", [FRONT, SIDE, PROFILE])
def test_no_background_reaches_the_portrait(frontalizer, path):
    portrait = frontalizer.frontalize(on_green(path))
    for background in ("plain", "black"):
        assert (greenness(portrait.finished(background).image) > 25).mean() < 0.002


def test_the_original_background_is_the_photos(frontalizer):
    portrait = frontalizer.frontalize(on_green(SIDE))
    green, matte = greenness(portrait.finished("original").image) > 25, portrait.layers.matte
    assert green[matte == 0].mean() > 0.95 > 0.002 > green[matte == 255].mean()


def test_a_bystander_is_left_out(frontalizer):
    wall = Image.new("RGBA", (512, 512), (90, 110, 150))
    crowd = wall.copy()
    crowd.alpha_composite(figure_of(STRANGER).resize((420, 420)), (200, 30))
    alone, together = (
        frontalizer.frontalize(Image.alpha_composite(x, figure_of(FRONT))) for x in (wall, crowd)
    )
    assert together.faces == 2
    assert difference(together.layers.matte, alone.layers.matte) < 4


def test_black_padding_is_no_part_of_the_person(frontalizer):
    photo = Image.open(FRONT)
    padded = ImageOps.expand(photo.crop((90, 40, 422, 512)), (90, 40, 90, 0), "black")
    mattes = [frontalizer.frontalize(x).layers.matte[:200] for x in (padded, photo)]
    assert difference(*mattes) < 3
