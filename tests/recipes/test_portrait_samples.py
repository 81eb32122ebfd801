"""The faults and lamps that the portrait network learns from."""

import numpy as np
import pytest

torch = pytest.importorskip("torch", reason="needs the train extra")

from prepared_blends import prepare

from enface.data.synthesis.photos import Photo
from enface.portrait.light import well_seen
from enface.portrait.regions import FACE
from enface.recipes.portrait.spoil import spoilt, within_outline
from enface.recipes.portrait.views import Views
from enface.zoo.models import Models


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return prepare(tmp_path_factory.mktemp("prepared"))


def spoilt_views(data, yaw):
    """Twelve times: a view turned by about `yaw`, its cues, and what `spoilt` makes of it."""
    views, rng = Views(data), np.random.default_rng(0)
    for _ in range(12):
        photo = Photo.turned(data, views.pick_frontal(rng), rng, yaw, yaw + 1)
        projection, view = views.shown(photo, photo.head)
        within = within_outline(projection, photo.head)
        yield view, projection.cues, *spoilt(view, projection.cues, within, rng)


def test_faults_lie_on_the_far_side_of_a_turned_view(data):
    faults = np.stack([x[-1] for x in spoilt_views(data, 25)])
    assert 3 <= faults.any((1, 2)).sum() < 12
    assert faults[:, 60:110, :70].mean() < 0.01 < 0.05 < faults[:, 60:110, 100:120].mean()
    for view, _, shown, faults in spoilt_views(data, 3):
        assert not faults.any()
        np.testing.assert_array_equal(shown, view[..., :3])


def test_the_shipped_portrait_network_avoids_faults_and_keeps_what_is_sound(data):
    network, taken = Models()["portrait"], []
    for view, cues, shown, faults in spoilt_views(data, 25):
        place = ((faults > 0.9) & (faults[:, ::-1] < 0.1) * (well_seen(cues) > 0))[FACE.at()]
        origins = (network(x[None], x[None], cues[None])[2] for x in (shown, view[..., :3].copy()))
        taken.append([origin[0, 0][FACE.at()][place] for origin in origins])
    spoilt_share, sound_share = np.hstack(taken).mean(1)
    assert spoilt_share < 0.3 < 0.6 < sound_share
