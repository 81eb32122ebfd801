"""A profile's eyes are repainted, and nothing else is."""

from unittest import mock

import cv2
import numpy as np
import pytest
from conftest import FRONT, PROFILE
from hypothesis import given, settings
from hypothesis import strategies as st

from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.surface import SPAN, to_pixels
from enface.media.read import read_image
from enface.portrait import irises, warper
from enface.portrait.irises import repainted
from enface.portrait.projection import WORK
from enface.portrait.sketch import Picture


@pytest.fixture(scope="module")
def mend(frontalizer):
    """Repaints a frontal photo's eyes as if it were a profile's portrait, after `spoil`."""
    front, profile = (frontalizer._finder.find(Pyramid(read_image(x)))[0] for x in (FRONT, PROFILE))
    network = frontalizer.generator._models["iris"]
    portrait = frontalizer.styled(framing="fixed").frontalize(FRONT).image

    def run(size, spoil):
        clean = np.array(portrait.resize((size, size)))
        landmarks = to_pixels(front.shape[:, :2], size)
        eyes, spoilt = five_points(landmarks)[:2], clean.copy()
        for eye in eyes:
            spoil(spoilt, eye, size / SPAN)
        picture = Picture(spoilt, clean[..., 0], [np.ones((WORK, WORK, 2), np.float32)])
        return clean, spoilt, repainted(network, picture, landmarks, profile), eyes

    return run


def whitened(image, eye, scale):
    cv2.ellipse(image, (tuple(eye), (1.5 * scale, 0.6 * scale), 0), (235, 235, 240), -1)


def shaded(image, eye, scale):
    cv2.circle(image, eye.round().astype(int), round(2.8 * scale), (25, 20, 20), -1)


def iris(image, eye):
    return cv2.getRectSubPix(image, (len(image) // 50,) * 2, tuple(eye)).mean()


@settings(max_examples=5)
@given(st.integers(200, 700))
def test_a_white_eye_gets_an_iris_and_nothing_else_changes(mend, size):
    clean, spoilt, picture, eyes = mend(size, whitened)
    for eye in eyes:
        true, white, mended = (iris(x, eye) for x in (clean, spoilt, picture.image))
        assert mended < true + (white - true) / 3  # Its colour cannot be known.
    changed = np.argwhere((picture.image != spoilt).any(2))[:, ::-1]
    assert np.linalg.norm(changed[:, None] - eyes, axis=2).min(1).max() < 2.5 * size / SPAN


def test_a_painted_iris_counts_as_invented(mend):
    *_, picture, eyes = mend(256, whitened)
    (origin,) = picture.origins
    x, y = (eyes * WORK / 256).astype(int).T
    assert origin[y, x].max() < 0.1
    assert origin.mean() > 0.98


def test_no_eye_is_painted_on_a_dark_lens(mend):
    _, spoilt, picture, _ = mend(256, shaded)
    assert cv2.absdiff(picture.image, spoilt).max() < 12


@pytest.mark.parametrize(
    ("photo", "style", "changes"),
    [
        (PROFILE, {}, True),
        (FRONT, {}, False),
        (PROFILE, {"gaze": "keep"}, False),
        (PROFILE, {"retouch": False}, False),
    ],
)
def test_only_a_profiles_eyes_are_repainted(frontalizer, photo, style, changes, monkeypatch):
    monkeypatch.setattr(irises, "_FAULTS", (0, 1e-6))  # Any eyes count as garbled.
    styled = frontalizer.styled(**style)
    with mock.patch.object(warper, "repainted", lambda _, picture, *__: picture):
        without = styled.frontalize(photo)
    assert (styled.frontalize(photo).image != without.image) == changes
