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


def test_a_profile_has_no_smoky_outline(frontalizer):
    matte = frontalizer.frontalize(Image.open(PROFILE).crop((90, 70, 420, 440))).matte
    veil = cv2.inRange(matte, 25, 230)
    assert not cv2.erode(veil, np.ones((6, 6), np.uint8), borderValue=0).any()


def test_what_is_added_beyond_the_photo_counts_as_invented(frontalizer):
    fixed = frontalizer.styled("fixed")
    whole, cut = (fixed.frontalize(Image.open(SIDE).crop((0, top, 512, 512))) for top in (0, 150))
    assert whole.provenance().invented[30:50, 100:156].mean() < 0.2
    assert cut.provenance().invented[30:50, 100:156].mean() > 0.8
