"""What lies around the face: the throat, the jaw's shadow, and a crown that is cut off."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from conftest import FRONT, STRANGER
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from enface.cli.run import SAMPLE
from enface.faces.crop import Pyramid, transform
from enface.faces.finder import Finder
from enface.faces.head import rotation
from enface.faces.landmarks import indices
from enface.matting.cutout import Cutout
from enface.portrait.jaw import shaded
from enface.portrait.maps import WHOLE, WIDE, wide_frame
from enface.portrait.projection import Projection
from enface.portrait.surround import Surround
from enface.zoo.models import Models

CROWN, FOREHEAD = np.s_[26:40, 104:152], np.s_[76:84, 116:140]


@pytest.fixture(scope="module")
def sitter():
    photo, finder = Pyramid.read(FRONT), Finder(models := Models(), None)
    cutout = Cutout.found(models["matte"], photo, finder.find(photo, 1)[0])
    return cutout, finder.geometry.mean_head


@given(st.floats(0, 40), st.floats(-35, -12))
def test_a_lowered_chin_does_not_show_again_below_the_face(sitter, yaw, pitch):
    cutout, mean_head = sitter
    head = replace(cutout.head, rotation=rotation(*np.radians([yaw, pitch])))
    view = Projection.of(head, mean_head, *cutout.photo.shape[:2])
    grid, (chin,) = Surround.of(replace(cutout, head=head), view).grid, indices(152)
    column, row = transform(WHOLE.matrix(WIDE), head.shape[chin, :2] + (0, 0.9)).round().astype(int)
    assert grid[row, column, 1] > head.points[chin, 1]


@given(st.floats(55, 100), st.integers(50, 255))
def test_a_side_view_is_shaded_under_the_jaw_and_nowhere_else(turn, level):
    x, y = wide_frame()
    beyond_face, figure = np.hypot(x, y - 1) - 8, np.full((WIDE, WIDE, 4), level, np.uint8)
    result = shaded(figure, WHOLE, beyond_face, turn)
    assert result[(y > 7) & (abs(beyond_face - 0.8) < 0.3), :3].max() < 0.85 * level
    assert (result[(y < 1) | (beyond_face < -2) | (beyond_face > 5)] == level).all()
    assert (result[..., 3] == level).all()


@pytest.fixture(scope="module", params=[FRONT, STRANGER, SAMPLE], ids=lambda path: path.stem)
def whole_and_cut(request, frontalizer):
    """Fixed portraits of a photo, and of the same without all above the brows."""
    fixed, photo = frontalizer.styled("fixed").frontalize, Image.open(request.param)
    return fixed(photo), fixed(photo.crop((0, 185, 512, 512)))


@pytest.mark.parametrize("place", [CROWN, FOREHEAD], ids=["crown", "forehead"])
def test_a_cut_off_head_gets_its_own_hair_and_skin(whole_and_cut, place):
    true, painted = (np.asarray(x.image)[place].mean((0, 1)) for x in whole_and_cut)
    assert abs(true - painted).max() < 35


def test_a_cut_off_head_is_round_and_has_no_hole(whole_and_cut):
    solid = (np.asarray(whole_and_cut[1].matte) > 127).astype(np.uint8)
    _, family = cv2.findContours(solid, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    assert (family[..., 3] < 0).all()
    widths = solid.sum(1)[solid.any(1)]
    assert widths[12] < 0.68 * widths[60]
