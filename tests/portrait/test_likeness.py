"""Nudging a portrait towards its photos: what it gains, and how little it may change."""

from dataclasses import replace
from unittest import mock

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, difference
from hypothesis import given, settings
from hypothesis import strategies as st

from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import BUILTIN, choose
from enface.media.read import read_image
from enface.portrait.drawing import Face
from enface.portrait.likeness import Identity, likened
from enface.zoo.models import Models


@pytest.fixture(scope="module")
def models():
    return Models()


@pytest.fixture(scope="module")
def drawn(frontalizer):
    photos = {path: Pyramid(read_image(path)) for path in (SIDE, PROFILE)}
    faces = {path: Face(x, *frontalizer._finder.find(x)) for path, x in photos.items()}
    return {path: (x, frontalizer.generator.sketch([x], 256)) for path, x in faces.items()}


@pytest.mark.parametrize("photo", [SIDE, PROFILE])
def test_another_recogniser_finds_the_portrait_closer_to_its_photo(models, drawn, photo):
    (face, sketch), critic = drawn[photo], Recogniser(choose(BUILTIN))
    person = critic.embed(face.photo, five_points(face.head.points))
    drawings = (
        x.drawing(256, face.to_source) for x in (sketch, likened(sketch, Identity(models, [face])))
    )
    before, after = (critic.embed(Pyramid(x.image), x.five) @ person for x in drawings)
    assert after > before + 0.02


@pytest.mark.parametrize("photo", [SIDE, PROFILE])
def test_features_move_by_millimetres_and_alike_on_both_sides(models, drawn, photo):
    face, sketch = drawn[photo]
    still = sketch._replace(flow=np.zeros_like(sketch.flow))
    flow = likened(still, Identity(models, [face])).flow
    assert 0.01 < abs(flow).max() < 0.4
    np.testing.assert_allclose(flow, flow[:, ::-1] * [-1, 1], atol=0.01)


def test_hair_and_shoulders_keep_their_pixels(models, drawn):
    face, sketch = drawn[SIDE]
    figure = likened(sketch, Identity(models, [face])).figure
    for rows in (np.s_[:30], np.s_[-20:]):
        np.testing.assert_array_equal(figure[rows], sketch.figure[rows])


@settings(max_examples=8, deadline=None)
@given(st.integers(0, 255), st.sampled_from([0, 255]))
def test_a_blank_face_stays_blank(models, drawn, level, alpha):
    face, sketch = drawn[SIDE]
    blank = np.full_like(sketch.figure, (level, level, level, alpha))
    assert (
        difference(likened(sketch._replace(figure=blank), Identity(models, [face])).figure, blank)
        < 3
    )


def test_frontal_photos_are_nudged_as_a_set_but_not_alone_and_video_never(frontalizer, drawn):
    generator, photo = frontalizer.generator, Pyramid(read_image(FRONT))
    front, (side, _) = Face(photo, *frontalizer._finder.find(photo)), drawn[SIDE]
    steady = generator.styled(replace(generator.style, steady=True))
    cases = (generator, [side]), (generator, [front, front]), (generator, [front]), (steady, [side])
    calls = []
    for drawer, faces in cases:
        with mock.patch("enface.portrait.warper.likened", wraps=likened) as spy:
            drawer.draw(faces, 128)
        calls.append(spy.call_count)
    assert calls == [1, 1, 0, 0]
