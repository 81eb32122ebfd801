"""Eyes that look ahead, each with a copy that is garbled as turning a profile garbles it."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Pixels
from enface.data.faces import Picker
from enface.data.samples import Sample, Samples, Shares
from enface.data.synthesis import augment
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.crop import compose, transform
from enface.faces.eyes import EYE_SIDE, EYE_SPAN, Eye, eye_crops
from enface.recipes.iris.spoil import garbled

_FRONTAL = 20
"""Degrees."""
_ASIDE = 0.14
"""Centimetres from the middle, past which a pair of irises looks aside."""
_NARROW, _OFTEN = 1.0, 3
"""Eyes that are open by fewer iris radii are drawn more often, so that shut ones stay shut."""
_SHADED = 0.05
"""The share of eyes that are put behind a dark lens."""
_CANDIDATES, _CRISP = 2, 0.7
"""The sharpest of so many eyes is taken, and given this unsharp mask."""


class IrisSamples(Samples):
    """One eye of a frontal face, from the sources that the preset's `shares` name."""

    def __init__(self, data: Prepared, shares: Shares) -> None:
        self.data, weights = data, np.zeros(len(data.turn))
        usable = np.isfinite(data.eyes).all((1, 2, 3)) & (data.turn < _FRONTAL)
        for index in np.flatnonzero(usable).tolist():
            eyes = [*map(Eye.of, data.eyes[index])]
            look = np.mean([eye.iris[0] - eye.middle[0] for eye in eyes]) / data.heads[index].scale
            weights[index] = _OFTEN if eyes[0].opening < _NARROW else abs(look) < _ASIDE
        self.pick = Picker(data, weights, shares)

    def draw(self, rng: Generator) -> Sample:
        truth, eye = max((self._eye(rng) for _ in range(_CANDIDATES)), key=_sharpness)
        # A tile's eye is small, and a profile's eye is the first thing that anyone looks at.
        crisp = cv2.addWeighted(truth, 1 + _CRISP, cv2.GaussianBlur(truth, (0, 0), 1), -_CRISP, 0)
        truth, crisp = np.vsplit(augment.recolour(np.vstack([truth, crisp]), rng, 0.8), 2)
        both = np.stack([garbled(truth, eye, rng), crisp])
        if rng.random() < _SHADED:
            lens = augment.backdrop(self.data.scenes, EYE_SIDE, rng) * rng.uniform(0.05, 0.5)
            both = (lens + rng.uniform(0, 0.15) * both).astype(np.uint8)
        return {"crop": augment.degrade(both[0], rng, 0.4), "truth": both[1]}

    def _eye(self, rng: Generator) -> tuple[Pixels, Eye]:
        index, side = self.pick(rng), rng.integers(2)
        head = self.data.heads[index]
        matrix = eye_crops(head.points, head.scale, head.angles[2], EYE_SIDE, EYE_SPAN)[side]
        linear = np.eye(2) * np.exp(rng.normal(0.02, 0.06)) + rng.normal(0, 0.035, (2, 2))
        shift = (np.eye(2) - linear).sum(1) * EYE_SIDE / 2 + rng.normal(0, [0.9, 0.8])
        matrix = compose(np.column_stack([linear, shift]), matrix)
        size, border = (EYE_SIDE, EYE_SIDE), cv2.BORDER_REPLICATE
        crop = cv2.warpAffine(self.data.tiles[index], matrix, size, None, cv2.INTER_CUBIC, border)
        return augment.colour(crop), Eye.of(transform(matrix, self.data.eyes[index, side]))


def _sharpness(sample: tuple[Pixels, Eye]) -> float:
    """Across, where the iris's edge is all that there is."""
    middle = sample[0][17:23, 10:30, 1].astype(np.float32)
    return float(np.square(np.diff(middle)).mean() / (middle.mean() + 30) ** 2)
