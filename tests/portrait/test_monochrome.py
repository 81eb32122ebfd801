"""A photo without colours gives a portrait without any."""

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE
from PIL import Image, ImageOps


def person(frontalizer, photo):
    """N x 3: the colours of its portrait's solid pixels."""
    portrait = frontalizer.frontalize(photo)
    return np.asarray(portrait, int)[portrait.matte == 255]


@pytest.mark.parametrize("path", [FRONT, SIDE, PROFILE])
def test_black_and_white_stays_so(frontalizer, path):
    assert np.ptp(person(frontalizer, Image.open(path).convert("L")), axis=1).max() == 0


def test_sepia_stays_sepia(frontalizer):
    sepia = ImageOps.colorize(Image.open(PROFILE).convert("L"), "black", "white", "#a08060")
    red, green, blue = person(frontalizer, sepia).T
    assert (red - blue).mean() > 25
    assert abs(red + blue - 2 * green)[red < 255].max() <= 4


def test_red_lips_in_a_grey_photo_stay_red(frontalizer):
    photo = np.array(Image.open(SIDE).convert("L").convert("RGB"))
    x, y = frontalizer.detect(photo)[0].five[3:].mean(0).astype(int)
    photo[y - 5 : y + 5, x - 15 : x + 15] = 170, 40, 40
    assert np.ptp(person(frontalizer, photo), axis=1).max() > 80
