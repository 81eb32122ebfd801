"""The outline network mends a draft, and leaves a sound one as it is."""

import cv2
import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, difference
from PIL import Image

from enface.portrait.maps import WHOLE, WIDE, wide_frame
from enface.portrait.outline import Outline
from enface.portrait.warper import Warper
from enface.zoo.models import Models


@pytest.fixture
def draft(frontalizer, monkeypatch):
    drafts, outline = [], Warper._outline
    monkeypatch.setattr(Warper, "_outline", lambda self, x: drafts.append(x) or outline(self, x))
    frontalizer.frontalize(FRONT)
    return drafts[0]._replace(turn=30)


def finished(draft):
    return Outline.of(Models()["outline"], draft).finished(draft.figure, WHOLE, 10)


@pytest.mark.parametrize(
    ("place", "colour"), [((88, 42), (40, 200, 60, 255)), ((64, 33), (0,) * 4)]
)
def test_a_scrap_is_cut_off_and_a_bite_is_filled(draft, place, colour):
    spoilt = cv2.circle(draft.figure.copy(), place, 5, colour, -1)
    changed = abs(spoilt[..., 3].astype(int) - draft.figure[..., 3]) > 128
    mended, sound = finished(draft._replace(figure=spoilt)), finished(draft)
    assert changed.sum() > 25
    assert difference(mended[changed, 3], sound[changed, 3]) < 90


def test_the_face_is_not_touched(draft):
    face = np.hypot(*wide_frame()) < 5
    assert (draft.figure.shape[0], difference(finished(draft)[face], draft.figure[face])) == (
        WIDE,
        0,
    )


def test_what_is_filled_in_takes_the_other_sides_texture():
    x, y = wide_frame()
    figure = np.zeros((WIDE, WIDE, 4), np.uint8)
    figure[x < 0] = 255
    figure[::2, :, :3] = 0
    gap, flow = (x > 0).astype(np.float32), np.zeros((WIDE, WIDE, 2), np.float32)
    paint = np.full((WIDE, WIDE, 3), 90, np.float32)
    filled = Outline(flow, abs(y) - 10, paint, gap).finished(figure, WHOLE, 10)
    assert difference(filled[50:70, 80:100], figure[50:70, 20:40]) < 1


def test_a_tight_crop_does_not_get_its_jaw_painted_over(frontalizer):
    photo = Image.open(SIDE).rotate(-25)
    left, top, right, bottom = frontalizer.detect(photo)[0].box
    tight = frontalizer.styled("fixed").frontalize(photo.crop((left + 10, top, right, bottom - 8)))
    assert (tight.provenance().invented[170:196, 92:164] > 0.9).mean() < 0.005


def test_a_profile_has_no_smoky_outline(frontalizer):
    matte = frontalizer.frontalize(Image.open(PROFILE).crop((90, 70, 420, 440))).matte
    veil = cv2.inRange(matte, 25, 230)
    assert not cv2.erode(veil, np.ones((6, 6), np.uint8), borderValue=0).any()


def test_what_is_added_beyond_the_photo_counts_as_invented(frontalizer):
    fixed = frontalizer.styled("fixed")
    whole, cut = (fixed.frontalize(Image.open(SIDE).crop((0, top, 512, 512))) for top in (0, 150))
    assert whole.provenance().invented[30:50, 100:156].mean() < 0.2
    assert cut.provenance().invented[30:50, 100:156].mean() > 0.8
