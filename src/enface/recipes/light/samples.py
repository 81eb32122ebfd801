"""Evenly lit views under new lamps, each with the gains that soften its light again."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.faces import Faces, Picker
from enface.data.samples import Sample, Samples, Shares, one_of
from enface.data.synthesis import augment
from enface.data.synthesis.photos import Photo, misread, within_bounds
from enface.faces.surface import SPAN, frame
from enface.portrait.light import evened, far_light, well_seen
from enface.portrait.projection import Projection
from enface.portrait.softening import MOST, SIDE, face_share, shown_maps
from enface.recipes.light.lamps import side_lit
from enface.recipes.light.net import DARK

_VIEWS = 3000
"""A view costs more than learning from it, so each is kept and lit anew."""
_CANDIDATES = 7
"""Of so many photos, the most evenly lit is taken: a photo's own hard light has no label."""
_BROAD = 3.2
"""Centimetres. Light this broad stays, so that the face still matches the ears and neck."""


class _View(NamedTuple):
    maps: Pixels
    depth: Floats
    yaw: float


class LightSamples(Samples):
    """Of the kinds that the preset's `shares` name."""

    def __init__(self, data: Faces, shares: Shares) -> None:
        self.data = data
        wild = {"portraits": 0.3, "fairface": 0.7}
        self._picks = {
            "studio": Picker(data, data.turn > 15, {"london": 0.9, "pointing04": 0.1}),
            "casual": Picker(data, abs(data.turn - 33) < 17, wild),
            "turned": Picker(data, (data.turn < 20) * data.labels.matted, wild),
        }
        self._shares = {kind: share * bool(self._picks[kind]) for kind, share in shares.items()}
        self._views: dict[int, _View] = {}

    def draw(self, rng: Generator) -> Sample:
        maps, depth, yaw = self._view(int(rng.integers(_VIEWS)))
        even = augment.recolour(augment.colour(maps), rng, 0.5)
        lit, shown = side_lit(even, depth, rng), maps[..., 3] / np.float32(255)
        lit = evened(lit, far_light(lit, shown, np.degrees(yaw)))
        gains = _softening(np.log((lit + np.float32(DARK)) / (even + np.float32(DARK))), shown)
        view = cv2.merge([augment.degrade(lit, rng, 0.6), maps[..., 3]])
        return {"view": view, "yaw": np.array(yaw), "gains": gains}

    def _view(self, number: int) -> _View:
        if number not in self._views:
            rng, data = np.random.default_rng([self.seed, number, 1]), self.data
            kind = one_of(self._shares, rng)
            index = min((self._picks[kind](rng) for _ in range(_CANDIDATES)), key=self._unevenness)
            if kind == "turned":
                photo = Photo.turned(data, index, rng, 25, 92)
            else:
                photo = Photo.taken(data, index, rng, 0)
            head = misread(photo.head, rng, photo.head.turn / 200)
            seen = photo.cropped(rng).seen(head, data.mean_head)
            depth = data.mean_head.surface(seen.projection.shape(head), SIDE)[..., 2].copy()
            self._views[number] = _View(shown_maps(seen), depth, abs(float(head.angles[0])))
        return self._views[number]

    def _unevenness(self, index: int) -> float:
        """How much the colour of a tile's face changes from side to side."""
        data = self.data
        tile, head = within_bounds(data.tiles[index], data.labels.bounds[index], data.heads[index])
        view = Projection.of(head, data.mean_head, *tile.shape[:2])
        at = cv2.resize(view.grid, (SIDE, SIDE))
        logs = np.log(cv2.remap(tile, at, None, cv2.INTER_LINEAR)[..., :3] + np.float32(DARK))
        # Without brows, eyes and lips, and above any beard.
        logs = cv2.blur(cv2.morphologyEx(logs, cv2.MORPH_CLOSE, np.ones((9, 1), np.uint8)), (3, 9))
        weight = cv2.resize(well_seen(view.cues), (SIDE, SIDE))[..., None] * face_share(-0.15)
        weight *= abs(frame(SIDE)[..., 1:] + 0.5) < 5
        rows = (logs * weight).sum(1, keepdims=True) / (weight.sum(1, keepdims=True) + 1e-3)
        return float((np.square(logs - rows) * weight).sum() / (weight.sum() + 1))


def _softening(light: Floats, shown: Floats) -> Floats:
    """The gains that leave only the broad part of the near side's light. Both are logarithms.

    That part is a mean of squares, so that a face in half shadow does not end up dark.
    """
    weight = face_share() * shown[..., None] * (frame(SIDE)[..., :1] < 0)
    squares = cv2.merge([np.exp(2 * light) * weight, weight])
    near = cv2.resize(squares, (24, 24), interpolation=cv2.INTER_AREA)
    broad = cv2.GaussianBlur(near + near[:, ::-1], (0, 0), _BROAD * 24 / SPAN) + 1e-6
    broad = np.log(broad[..., :3] / broad[..., 3:]) / 2
    return (cv2.resize(broad, (SIDE, SIDE)) - light).clip(*MOST)
