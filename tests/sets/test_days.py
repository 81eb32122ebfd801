"""Sets from different days: which view leads, and that the head stays one head."""

import cv2
import numpy as np
import pytest
from conftest import PROFILE, SIDE, difference
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageOps

from enface.faces.crop import Pyramid
from enface.portrait.drawing import Face
from enface.portrait.reconcile import reconciled

EYES, HAIR = np.s_[105:135], np.s_[:45]
"""Rows of a portrait of the frontal frame at 256 px."""
CHEEKS, MOUTH = np.s_[145:162, 90:166], np.s_[174:183, 114:142]


def on_another_day(image, seed=0):
    """In a dappled light."""
    noise = np.random.default_rng(seed).normal(0, 0.25, (len(image) // 8,) * 2)
    gain = np.exp(cv2.resize(noise, image.shape[1::-1]))[..., None]
    return (image * gain).clip(0, 255).astype(np.uint8)


def in_sunglasses(frontalizer, photo):
    (face,), image = frontalizer.detect(photo), np.array(photo)
    radius = round(0.4 * np.linalg.norm(face.five[:2].mean(0) - face.five[3:].mean(0)))
    for eye in face.five[:2].astype(int):
        cv2.circle(image, tuple(eye), radius, (25, 25, 25), -1)
    return image


def drawn(frontalizer, *images):
    photos = [Pyramid(np.array(image)) for image in images]
    faces = [Face(photo, frontalizer._finder.find(photo)[0]) for photo in photos]
    return frontalizer.generator.draw(faces, 256)


def eye_levels(drawing):
    return [
        drawing.image[y - 6 : y + 7, x - 6 : x + 7].mean() for x, y in drawing.five[:2].astype(int)
    ]


@pytest.fixture(scope="module")
def side():
    return Image.open(SIDE).convert("RGB")


@pytest.fixture(scope="module")
def figure(frontalizer):
    portrait = frontalizer.styled(framing="fixed").frontalize(SIDE)
    return np.dstack([portrait.image, portrait.matte])


def test_sunglasses_neither_lead_nor_cover_one_eye(frontalizer, side):
    shaded, bare = in_sunglasses(frontalizer, side), ImageOps.mirror(side)
    drawing = drawn(frontalizer, shaded, bare)
    assert min(eye_levels(drawing)) > 0.8 * min(eye_levels(drawn(frontalizer, bare)))
    assert drawing.weights[1] > drawing.weights[0] > 0
    assert drawing.weights.sum() == pytest.approx(1, abs=1e-3)
    first, second = drawing.layers.origin.sum((1, 2, 3))
    assert second > 4 * first > 0


def test_a_photo_in_colour_leads_one_without(frontalizer, side):
    grey = side.convert("L").convert("RGB")
    image = drawn(frontalizer, grey, ImageOps.mirror(side)).image.astype(int)
    assert (image[..., 0] - image[..., 2])[130:160, 100:156].min() > 15


def test_a_profile_does_not_lead_a_less_turned_view(frontalizer, side):
    both, alone = drawn(frontalizer, Image.open(PROFILE), side), drawn(frontalizer, side)
    assert difference(both.layers.matte, alone.layers.matte) < 3


def test_one_sitting_in_other_light_is_left_to_the_network(figure):
    assert reconciled(figure, (figure * [0.7, 0.7, 0.7, 1]).astype(np.uint8)) is None


@settings(max_examples=8)
@given(st.integers(0, 99), st.sampled_from([np.s_[85:120], np.s_[136:171]]))
def test_another_day_adds_its_skin_but_not_its_hair_mouth_or_lens(figure, seed, lens):
    other = figure.copy()
    other[..., :3] = on_another_day(figure[..., :3], seed)
    other[HAIR, :, :3], other[EYES, lens, :3] = (200, 0, 0), 0
    portrait, kept = reconciled(figure, other)
    np.testing.assert_array_equal(portrait[HAIR], figure[HAIR])
    assert difference(portrait[112:128, 92:164:56], figure[112:128, 92:164:56]) < 3
    assert difference(portrait[CHEEKS], figure[CHEEKS]) > 5
    assert difference(portrait[MOUTH], figure[MOUTH]) < 1
    np.testing.assert_allclose(kept, kept[:, ::-1], atol=1e-4)
