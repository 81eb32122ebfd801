"""What stands in front of the far side is replaced, up to a seam that is hard to see."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enface.matting.network import HAIR, SKIN
from enface.portrait.maps import WIDE, wide_frame
from enface.portrait.occluders import occluded
from enface.portrait.seam import jaw_patch

X, Y = wide_frame()
BEYOND_FACE = (7 * (np.hypot(X / 7, (Y - 1) / 9) - 1)).astype(np.float32)
TURNED_JAW = ((np.hypot((X - 2) / 7, (Y - 1) / 9) < 1) & (Y > 3)).astype(np.float32)
SURROUND = SimpleNamespace(beyond_face=BEYOND_FACE, behind_jaw=TURNED_JAW)


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) < radius


def parts_with(part, where):
    parts = np.zeros((WIDE, WIDE, 3), np.float32)
    parts[BEYOND_FACE < 0, SKIN] = 1
    parts[where] = np.eye(3)[part]
    return parts


@given(st.floats(4, 9))
def test_the_seam_runs_where_the_two_sides_agree(radius):
    distance = np.hypot(X - 3.5, Y - 8)
    border = np.where(abs(distance - radius) < 0.7, 0.01, 0.5).astype(np.float32)
    patch = jaw_patch(border, np.where(distance < 2, -3, 0.002).astype(np.float32))
    below = Y > 8
    assert patch[below & (distance < radius - 1.7)].min() > 0.9
    assert patch[below & (distance > radius + 1.7)].max() < 0.1


def test_nothing_is_mirrored_without_need():
    assert jaw_patch(*np.full((2, WIDE, WIDE), 0.02, np.float32))[~disc(3.5, 8, 1.5)].max() < 0.01


@pytest.mark.parametrize(
    ("part", "yaw", "is_lens"), [(SKIN, 35, True), (SKIN, 8, False), (HAIR, 35, False)]
)
def test_a_lens_beside_the_far_eye_is_told_from_an_ear_and_from_hair(part, yaw, is_lens):
    found, _ = occluded(SURROUND, parts_with(part, disc(8.5, -1, 2)), yaw)
    assert found[disc(9, -1, 1)].mean() == pytest.approx(float(is_lens), abs=0.05)


@pytest.mark.parametrize("is_beard", [True, False])
def test_a_beard_turns_with_the_jaw_and_long_hair_does_not(is_beard):
    hair = disc(7, 12, 2.5) | (is_beard & disc(2, 9, 4))
    found, _ = occluded(SURROUND, parts_with(HAIR, hair), 35)
    assert found[disc(7, 12, 1)].mean() == pytest.approx(float(is_beard), abs=0.05)
