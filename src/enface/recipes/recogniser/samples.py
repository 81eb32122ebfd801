"""Aligned faces for the built-in recogniser, each with the face that its teacher is to read."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.faces import Picker
from enface.data.samples import Sample, Samples, Shares, one_of
from enface.data.synthesis import augment
from enface.data.synthesis.shots import Sitter, staged
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.align import TIGHT, five_points
from enface.faces.surface import SPAN, spread

_SIDE = TIGHT.side
_SHARES = {"london": 0.03, "pointing04": 0.005, "portraits": 0.385, "fairface": 0.58}
_SIDE_SHARES = {"london": 0.2, "pointing04": 0.02, "portraits": 0.13, "fairface": 0.65}
_PIXELS = np.dstack(np.meshgrid(*2 * [np.arange(_SIDE, dtype=np.float32)]))


class RecogniserSamples(Samples):
    """Ten thousand people are too few, so half of the faces are morphs of two."""

    def __init__(self, data: Prepared, shares: Shares) -> None:
        self.data, self.shares = data, shares
        self.pick = Picker(data, np.interp(data.turn, (20, 50), (1, 2)), _SHARES)
        self.pick_frontal = Picker(data, data.turn < 24, _SHARES)
        self.pick_side = Picker(data, (data.turn / 60).clip(0, 1) ** 5, _SIDE_SHARES)
        self.pick_to_turn = Picker(data, (data.turn < 50) * data.labels.matted, _SHARES)

    def draw(self, rng: Generator) -> Sample:
        kind = one_of(self.shares, rng)
        flipped = rng.random() < 0.5
        if kind == "photo":
            image, _ = self._crop(Sitter(self.data, self.pick(rng), flipped), rng)
        elif kind == "morph":
            pair = [Sitter(self.data, self.pick_frontal(rng), rng.random() < 0.5) for _ in "ab"]
            image = self._morph(pair, rng)
        elif kind == "side morph":
            sides = [self.pick_side(rng) for _ in "ab"]
            pair = [
                Sitter(self.data, i, (self.data.heads[i].angles[0] < 0) != flipped) for i in sides
            ]
            image = self._morph(pair, rng)
        else:
            subject = Sitter(self.data, self.pick_to_turn(rng), flipped)
            image, _ = self._crop(subject.turned(rng, 40, 90), rng)
            if kind == "pair":
                both = np.hstack([image, self._crop(subject, rng)[0]])
                image, shown = np.hsplit(augment.recolour(both, rng, 0.6), 2)
                return {"image": image.copy(), "shown": shown.copy(), "same": np.array(0.0)}
        if rng.random() < 0.4:
            image = augment.shade(image, np.exp(0.2 * augment.smooth_noise(_SIDE, 4, rng)))
        image = augment.recolour(image, rng, 0.7)
        if rng.random() < 0.6:
            image = augment.sharpen(image, rng)
        elif rng.random() < 0.4:
            image = augment.degrade(image, rng, 0.35)
        return {"image": image, "shown": image, "same": np.array(1.0)}

    def _crop(self, subject: Sitter, rng: Generator) -> tuple[Pixels, Floats]:
        head = subject.head
        five = five_points(head.points) + rng.normal(0, 0.16 * head.scale, (5, 2))
        shot = subject.shoot(TIGHT.matrix(five), _SIDE, rng)
        return staged(subject, shot, rng), shot.head.points[::2, :2]

    def _morph(self, pair: list[Sitter], rng: Generator) -> Pixels:
        """Two faces bent to one new shape, and mixed in a share that varies from place to place."""
        crops = [self._crop(subject, rng) for subject in pair]
        shape = crops[0][1] + rng.uniform(-0.2, 1.2) * (crops[1][1] - crops[0][1])
        shifts = np.hstack([points - shape for _, points in crops])
        bend = spread(((shape + 0.5) / _SIDE - 0.5) * SPAN, shifts, _SIDE)
        grid = _PIXELS + 1.2 * augment.smooth_noise(_SIDE, 6, rng, 2)
        first, second = (
            cv2.remap(image, grid + part, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            for (image, _), part in zip(crops, np.dsplit(bend, 2), strict=True)
        )
        field = augment.smooth_noise(_SIDE, 5, rng)[..., 0]
        share = (0.5 + 0.45 * (field + field[:, ::-1])).clip(0, 1)
        middle = (slice(50, 100), slice(35, 93))
        gain = (first[middle].mean((0, 1)) + 8) / (second[middle].mean((0, 1)) + 8)
        return cv2.blendLinear(first, cv2.transform(second, np.diag(gain)), share, 1 - share)
