"""Black bars and corners count as the photo's edge."""

import io

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, difference
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from enface.matting.padding import Padding, places


def as_jpeg(image):
    image.save(file := io.BytesIO(), "jpeg", quality=85)
    return np.asarray(Image.open(file))


@given(st.integers(0, 60), st.integers(0, 60), st.sampled_from([0, -30, -12, 9, 20]))
def test_padding_is_found_where_it_is(left, top, roll):
    photo = Image.open(FRONT).reduce(2)
    padded, shown = (
        ImageOps.expand(x, (left, top, 0, 0)).rotate(roll, Image.Resampling.BILINEAR)
        for x in (photo, Image.new("L", photo.size, 255))
    )
    covered = Padding.of(as_jpeg(padded)).covers(places(*padded.size[::-1]))
    assert (covered != (np.asarray(shown) < 128)).mean() < 0.03


@pytest.mark.parametrize("path", [FRONT, SIDE, PROFILE])
def test_a_black_ground_is_no_padding(frontalizer, path):
    on_black = frontalizer.styled(keep_pose=True).frontalize(path).finished("black").image
    assert Padding.of(as_jpeg(on_black)).edges.size == 0


@pytest.mark.parametrize("colour", ["black", "white"])
def test_a_plain_picture_has_no_padding(colour):
    assert Padding.of(np.asarray(Image.new("RGB", (9, 7), colour))).edges.size == 0


@pytest.mark.parametrize("path", [FRONT, SIDE])
def test_a_padded_crop_gives_the_crops_portrait(frontalizer, path):
    crop = Image.open(path).crop((60, 110, 452, 430))
    plain, padded = (
        frontalizer.styled("fixed").frontalize(x).finished("original").image
        for x in (crop, ImageOps.expand(crop, 90))
    )
    assert difference(plain, padded) < 4
