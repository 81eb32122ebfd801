"""Framing, gaze and keeping the pose."""

import pickle

import cv2
import numpy as np
import pytest
from conftest import FRONT, PROFILE, SIDE, command, difference, records
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import enface
from enface.faces.align import ARCFACE, five_points
from enface.faces.crop import Pyramid
from enface.faces.eyes import Eye, find_eyes
from enface.faces.finder import Finder
from enface.media.read import read_image
from enface.portrait.framing import fitted
from enface.portrait.gaze import move_iris, redirected
from enface.portrait.maps import FRAME, Window, wide_frame
from enface.zoo.models import Models


def eye_distance(portrait):
    return np.linalg.norm(np.subtract(*portrait.drawing.five[:2]))


def in_arcface_crop(path):
    photo = Pyramid(read_image(path))
    return ARCFACE.crop(photo, five_points(Finder(Models()).find(photo)[0].points))


@given(st.floats(11, 19), st.floats(8, 17))
def test_the_window_holds_any_hair_or_hat(height, width):
    x, y = wide_frame()
    person = np.float32(np.hypot(x / width, (y + 4) / (height - 4)) < 1)
    window = fitted("head", person, np.zeros_like(x))
    assert window.top <= -height
    assert window.span >= max(2 * width, 11 - window.top)
    assert window == FRAME or height > 13.5 or width > 13.5


@given(st.floats(-20, -4), st.floats(15, 45), st.integers(160, 900))
def test_a_snapped_window_is_cut_from_the_frame_without_resampling(top, span, size):
    window, side = Window(top, span).snapped(size)
    assert (window.top, window.span) == pytest.approx((top, span), abs=0.5)
    to_frame = FRAME.matrix(side) - window.matrix(size)
    np.testing.assert_allclose(to_frame, to_frame.round(), atol=1e-6)


@pytest.mark.parametrize("path", [FRONT, SIDE, PROFILE])
def test_the_framings_go_from_close_to_wide(frontalizer, path):
    face, head, shoulders = (
        eye_distance(frontalizer.styled(framing).frontalize(path))
        for framing in ("face", "head", "shoulders")
    )
    assert face > 1.4 * head
    assert head > 1.15 * shoulders or path == PROFILE


def test_a_cut_off_head_is_framed_as_cut_and_not_invented(frontalizer):
    photo = Image.open(FRONT)
    cut = photo.crop((0, frontalizer.frontalize(photo).box.top, *photo.size))
    fitting, fixed = (frontalizer.styled(name).frontalize(cut) for name in ("head", "fixed"))
    assert fitting.layers.matte[0, 100:156].min() == 255
    assert fitting.provenance().invented.mean() < 0.01 < fixed.provenance().invented.mean()
    whole = frontalizer.styled("fixed").frontalize(photo)
    np.testing.assert_allclose(fixed.drawing.five, whole.drawing.five, atol=3)


@given(st.floats(-7, -2))
def test_a_close_up_that_cuts_the_forehead_ends_near_the_chin(cut):
    x, y = wide_frame()
    window = fitted("head", np.float32(abs(x) < 8), np.float32(y < cut))
    assert window.top <= -4
    assert 11 <= window.top + window.span < 12.5


def test_an_aligned_frontal_crop_keeps_its_sharpness(frontalizer):
    crop = in_arcface_crop(FRONT)
    again = np.asarray(frontalizer.frontalize(crop).finished(crop="arcface").image)
    before, after = (cv2.Laplacian(x[35:100, 30:82, 1], cv2.CV_32F).var() for x in (crop, again))
    assert after > 0.85 * before


def test_keep_pose_levels_and_mattes_without_turning(frontalizer):
    photo = Image.open(SIDE).rotate(20, Image.Resampling.BICUBIC, fillcolor="gray")
    kept = enface.frontalize(photo, keep_pose=True)
    again = frontalizer.frontalize(kept.image).pose
    assert (again.yaw, again.roll) == pytest.approx((kept.pose.yaw, 0), abs=4)
    assert (kept.layers.matte[0, 0], kept.provenance().mirrored.max()) == (0, 0)


def drawn_eyes(looks):
    """Two eyes at 20 pixels a centimetre, whose irises lie `looks` centimetres aside."""
    image, eyes = np.full((100, 240, 3), 170, np.uint8), []
    around = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    for middle, side, look in zip((55, 185), (1, -1), looks, strict=True):
        lids = np.column_stack([middle - 29 * side * np.cos(around), 50 + 10 * np.sin(around)])
        eyes.append(Eye(lids, np.array([middle + 20 * (look - 0.11 * side), 46.2]), 11))
        ball = cv2.circle(np.full_like(image, 240), eyes[-1].iris.round().astype(int), 11, 0, -1)
        cv2.copyTo(ball, cv2.fillPoly(0 * image, [lids.round().astype(int)], (1, 1, 1)), image)
    return image, eyes


@pytest.mark.parametrize(
    ("gaze", "yaw", "looks", "wanted"),
    [
        ("natural", 0.6, (-0.35, -0.35), (0, 0)),
        ("natural", 0.6, (0.3, 0.3), (0.3, 0.3)),
        ("natural", 1.2, (0.3, -0.3), (0.3, 0.22)),
        ("camera", 0.6, (0.3, 0.3), (0, 0)),
    ],
    ids=["eye contact stays", "a look away stays", "a mirrored eye follows", "camera"],
)
def test_gaze(gaze, yaw, looks, wanted):
    image, eyes = drawn_eyes(looks)
    result = redirected(image, eyes, 20, yaw, 0, gaze)
    for half in (np.s_[48, :120, 0], np.s_[48, 120:, 0]):
        irises = [np.flatnonzero(x[half] < 80).mean() for x in (result, drawn_eyes(wanted)[0])]
        assert irises[0] == pytest.approx(irises[1], abs=1.5)
    assert difference(result[:36], image[:36]) == difference(result[64:], image[64:]) == 0


def test_camera_gaze_mends_a_real_side_glance(frontalizer):
    network, styled = Models()["eyes"], frontalizer.styled
    ahead = enface.frontalize(FRONT, size=512, framing="fixed")

    def eyes_of(image):
        return find_eyes(network, np.asarray(image), ahead.layers.landmarks, 512 / 30)

    def look(image):
        return np.mean([(eye.iris - eye.middle)[0] for eye in eyes_of(image.resize((512, 512)))])

    glance = np.array(ahead.image)
    for eye in eyes_of(ahead.image):
        move_iris(glance, eye, np.array([7.0, 0]), 512 / 30)
    natural, camera = (styled("fixed", gaze).frontalize(glance) for gaze in ("natural", "camera"))
    assert look(natural.image) > 3 > 2 > abs(look(camera.image))


def test_the_options_reach_the_commands_and_their_reruns(frontalizer, tmp_path):
    def run(verb, options):
        return records(command(verb, SIDE, "-o", tmp_path / "a.png", "--json", options))[0]

    statuses = [run("run", x)["status"] for x in ("", "", "--gaze keep", "--keep-pose")]
    assert statuses == ["done", "unchanged", "done", "done"]
    run("fuse", "--framing face --gaze keep")
    styled = pickle.loads(pickle.dumps(frontalizer.styled("face", "keep")))
    assert difference(Image.open(tmp_path / "a.png"), styled.frontalize(SIDE).image) < 0.5


@pytest.mark.parametrize(
    "options", ["--framing body", "--gaze up", "--keep-pose --gaze camera", "--paste --keep-pose"]
)
def test_wrong_options_are_refused(options, tmp_path):
    assert command("run", FRONT, "-o", tmp_path / "a.png", options).exit_code == 2
