import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from enface.faces.crop import Pyramid, compose, mirroring, transform
from enface.faces.geometry import Geometry, uncrop
from enface.faces.head import Head, Placement, rotation
from enface.faces.landmarks import FEATURES
from enface.faces.surface import frame, sample, spread
from enface.portrait.projection import WORK, Projection
from enface.zoo.models import Models

angles = st.tuples(st.floats(-1.7, 1.7), st.floats(-0.9, 0.9), st.floats(-3, 3))
scales = st.floats(1, 80)
ORIGIN = np.array([300.0, 200.0])


@pytest.fixture(scope="module")
def template():
    return Geometry(Models()["geometry"]).mean_head


@given(pose=angles, scale=scales)
def test_fit_recovers_the_camera(template, pose, scale):
    head = Head.fit(Head(template.shape, rotation(*pose), scale, ORIGIN).points, template.shape)
    assert head.angles == pytest.approx(pose, abs=1e-6)
    assert (head.scale, *head.origin) == pytest.approx((scale, *ORIGIN))


@given(pose=angles, scale=scales, flip=st.booleans())
def test_a_crop_is_upright_and_can_be_undone(template, pose, scale, flip):
    head = Head(template.shape, rotation(*pose), scale, ORIGIN)
    matrix = head.placement.crop(128, 25)
    if flip:
        matrix = compose(mirroring(128), matrix)
    cropped = head.moved(matrix)
    assert cropped.angles == pytest.approx((-pose[0] if flip else pose[0], pose[1], 0), abs=1e-6)
    np.testing.assert_allclose(uncrop(cropped.points, matrix), head.points, atol=1e-6)


@given(seed=st.integers(0, 99))
def test_the_surface_passes_through_the_landmarks(template, seed):
    shape = template.shape * np.random.default_rng(seed).uniform(0.9, 1.1, 3)
    found = sample(template.surface(shape, 320), shape[None, FEATURES, :2])[0]
    assert np.abs(found - shape[FEATURES]).mean() < 0.03


def test_a_frontal_view_is_a_plain_crop(template):
    view = Projection.of(Head(template.shape, np.eye(3), 7.0, ORIGIN), template, 400, 600)
    np.testing.assert_allclose(view.grid, 7 * frame(WORK) + ORIGIN, atol=1e-3)
    assert (view.cues[..., :3] == (1, 0, 1)).all()


@pytest.mark.parametrize("yaw", [-1.5, 1.5])
def test_a_profile_hides_the_right_half_of_its_view(template, yaw):
    hidden = Projection.of(
        Head(template.shape, rotation(yaw), 7.0, ORIGIN), template, 400, 600
    ).cues[..., 1]
    assert hidden[70:110, 50:70].mean() < 0.05 < 0.2 < hidden[70:110, 90:110].min()


@given(height=st.integers(301, 700), width=st.integers(301, 700), scale=st.floats(1, 12))
def test_every_pyramid_level_keeps_positions(height, width, scale):
    image = cv2.circle(np.zeros((height, width), np.uint8), (200, 180), round(8 * scale), 255, -1)
    matrix = Placement(np.array([190.0, 185.0]), scale, 0.4).crop(64, 64)
    moments = cv2.moments(Pyramid(image).crop(matrix, 64, cv2.BORDER_REPLICATE))
    centre = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    assert centre == pytest.approx(transform(matrix, np.array([200, 180])), abs=0.15)


@given(st.integers(0, 1000))
def test_a_spread_map_passes_through_its_anchors(seed):
    rng = np.random.default_rng(seed)
    anchors = rng.permutation(frame(48)[4:-4:2, 4:-4:2].reshape(-1, 2))[:101]
    values = rng.normal(size=(101, 3))
    read = sample(spread(anchors, values, 48, slack=0), anchors[None])[0]
    np.testing.assert_allclose(read, values, atol=0.05)
