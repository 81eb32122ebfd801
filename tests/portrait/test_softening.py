"""A hard side light must not become a stripe down the middle of the face."""

from unittest import mock

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, face_difference
from hypothesis import given, settings
from hypothesis import strategies as st

from enface.faces.crop import Pyramid
from enface.media.read import read_image
from enface.portrait import warper
from enface.portrait.drawing import Face
from enface.portrait.maps import ramp
from enface.portrait.softening import face_share


def with_and_without(frontalizer, photo, retouch=True):
    fixed = frontalizer.styled(framing="fixed", retouch=retouch)
    with mock.patch.object(warper, "softened", lambda _, seen: seen):
        without = fixed.frontalize(photo)
    return fixed.frontalize(photo), without


def lit_from_ahead(frontalizer, path):
    """In shadow from the near eye back. No lamp of the training is as simple."""
    photo = read_image(path)
    (face,) = frontalizer.detect(photo)
    nose, eyes = face.five[2, 0], face.five[:2, 0]
    near_eye = eyes[abs(eyes - nose).argmax()]
    ahead = (np.arange(photo.shape[1]) - near_eye) / (nose - near_eye)
    return (photo * (0.4 + 0.6 * ramp(ahead, -0.3, 0.4))[:, None]).astype(np.uint8)


def stripe(portrait):
    """The logarithm of how much lighter the middle of the face is than its sides."""
    columns = np.asarray(portrait.image.convert("L"), float)[85:185].mean(0)
    return np.log(columns[116:140].mean() / np.r_[columns[82:94], columns[162:174]].mean())


@pytest.mark.parametrize("path", [SIDE, PROFILE])
def test_a_third_or_more_of_a_stripe_goes(frontalizer, path):
    usual = stripe(frontalizer.styled(framing="fixed").frontalize(path))
    portraits = with_and_without(frontalizer, lit_from_ahead(frontalizer, path))
    soft, hard = (stripe(x) - usual for x in portraits)
    assert hard > 0.2
    assert abs(soft) < 2 / 3 * hard


@pytest.mark.parametrize("path", [SIDE, PROFILE])
def test_a_studios_light_stays(frontalizer, path):
    assert face_difference(*with_and_without(frontalizer, path)) < 3


def test_a_frontal_photo_keeps_its_hard_light(frontalizer):
    soft, hard = with_and_without(frontalizer, lit_from_ahead(frontalizer, FRONT))
    assert soft.image == hard.image


def test_without_retouching_the_light_stays(frontalizer):
    soft, hard = with_and_without(frontalizer, lit_from_ahead(frontalizer, SIDE), retouch=False)
    assert soft.image == hard.image


@settings(max_examples=8)
@given(st.tuples(*3 * [st.floats(0.4, 1)]))
def test_a_dark_or_tinted_face_keeps_its_tone(frontalizer, gains):
    (head,) = frontalizer._finder.find(Pyramid(photo := read_image(SIDE)))
    face = Face(Pyramid((photo * gains).astype(np.uint8)), head)
    logs = np.log(frontalizer.generator._see(face).light.soft)
    assert (abs(logs[face_share()[..., 0] > 0.5].mean(0)) < 0.04).all()
