"""The retouch network: what it mends, what it leaves, and how its maps are applied."""

import pickle

import cv2
import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, command, difference
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import enface
from enface.faces.align import five_points
from enface.faces.crop import Pyramid, transform
from enface.media.read import read_image
from enface.portrait.drawing import Face
from enface.portrait.maps import WHOLE, WIDE, Window
from enface.portrait.retouch import CUE_SIDE, Retouch
from enface.portrait.retouch import SIDE as CANVAS_SIDE
from enface.zoo.models import Models

WINDOWS = st.builds(Window, st.floats(-16, -7), st.floats(18, 30))


def uniform(shift=(0, 0), gain=1, paint=0):
    flow, maps = np.full((CUE_SIDE, CUE_SIDE, 2), shift, np.float32), (CANVAS_SIDE, CANVAS_SIDE)
    planes = np.full(maps, gain), np.full((*maps, 3), paint), np.zeros(maps), np.ones(maps)
    return Retouch(flow, *(x.astype(np.float32) for x in planes))


@given(WINDOWS, st.integers(32, 300))
def test_maps_that_ask_for_nothing_change_nothing(window, size):
    figure = np.random.default_rng(size).integers(0, 256, (size, size, 4), np.uint8)
    np.testing.assert_array_equal(uniform().finished(figure, window), figure)


@given(WINDOWS, st.floats(0, 1.5), st.floats(-300, 300))
def test_paint_never_leaves_the_person_or_wraps_around(window, gain, paint):
    figure = np.random.default_rng(0).integers(0, 256, (40, 40, 4), np.uint8)
    finished = uniform(gain=gain, paint=paint).finished(figure, window)
    np.testing.assert_array_equal(finished[..., 3], figure[..., 3])
    assert abs(finished[..., :3] - (gain * figure[..., :3] + paint).clip(0, 255)).max() < 0.51


@given(st.tuples(*2 * [st.floats(-2, 2)]), st.tuples(*2 * [st.floats(-2, 2)]))
def test_points_follow_both_shifts(first, second):
    flow = uniform(second).after(np.full((WIDE, WIDE, 2), first, np.float32))
    assert WHOLE.read(flow, 1, WHOLE)[0, 0] == pytest.approx(np.add(first, second), abs=1e-3)


def test_a_cut_takes_only_the_matte():
    figure = np.full((70, 70, 4), 200, np.uint8)
    kept = np.tri(CANVAS_SIDE, dtype=np.float32)
    finished = uniform()._replace(kept=kept).finished(figure, Window())
    assert (finished[60, 10, 3], finished[10, 60, 3]) == (200, 0)
    np.testing.assert_array_equal(finished[..., :3], figure[..., :3])


@pytest.fixture(scope="module")
def sketch(frontalizer):
    photo = Pyramid(read_image(SIDE))
    return frontalizer.generator.sketch([Face(photo, *frontalizer._finder.find(photo))], 256)


def test_the_nose_and_mouth_keep_their_pixels(sketch):
    mended = sketch.retouched(Retouch.of(Models()["retouch"], sketch.rough()))
    nose = transform(sketch.window.matrix(len(sketch.figure)), five_points(sketch.shape))[2]
    x, y = nose.astype(int)
    assert difference(*(s.figure[y - 20 : y + 15, x - 12 : x + 12] for s in (mended, sketch))) == 0


def test_a_frontal_photo_is_not_retouched(frontalizer):
    plain = frontalizer.styled(retouch=False)
    assert frontalizer.frontalize(FRONT).image == plain.frontalize(FRONT).image


def test_a_streak_on_the_far_cheek_fades(sketch):
    ends = transform(sketch.window.matrix(len(sketch.figure)), np.array([[5.2, 1.5], [4.2, 6]]))
    streak = cv2.line(np.zeros(sketch.figure.shape[:2]), *ends.round().astype(int), 1, 4)
    streak = cv2.GaussianBlur(streak, (0, 0), 1.5)
    figure = (sketch.figure * (1 - streak[..., None] * [0.4, 0.35, 0.3, 0])).astype(np.uint8)
    both, network = [sketch, sketch._replace(figure=figure)], Models()["retouch"]
    mended = [x.retouched(Retouch.of(network, x.rough())) for x in both]
    before, after = (difference(*(x.figure[streak > 0.5] for x in xs)) for xs in (both, mended))
    assert after < 0.7 * before


@pytest.mark.parametrize("photo", [SIDE, PROFILE])
def test_the_face_stays_in_place_and_what_is_repainted_counts_as_invented(frontalizer, photo):
    ours, plain = (frontalizer.styled(retouch=x).frontalize(photo) for x in (True, False))
    np.testing.assert_array_equal(ours.landmarks, plain.landmarks)
    assert 0.3 < difference(ours.image, plain.image) < 10
    assert ours.provenance().invented.sum() > plain.provenance().invented.sum()


def test_no_retouch_reaches_every_interface(frontalizer, tmp_path):
    plain = frontalizer.styled(retouch=False)
    wanted = plain.frontalize(SIDE).image
    assert plain.fingerprint != frontalizer.fingerprint
    assert pickle.loads(pickle.dumps(plain)).frontalize(SIDE).image == wanted
    assert next(plain.map([SIDE])).image == enface.frontalize(SIDE, retouch=False).image == wanted
    fused = enface.fuse([SIDE], retouch=False).image
    assert fused != enface.fuse([SIDE]).image
    for verb, image in (("run", wanted), ("fuse", fused)):
        assert command(verb, SIDE, "-o", tmp_path / "out.png", "--no-retouch").exit_code == 0
        assert difference(Image.open(tmp_path / "out.png"), image) < 0.05
