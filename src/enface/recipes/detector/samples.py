"""Pictures for the detector: heads pasted into scenes at every angle, pose and crop."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.faces import TILE, Picker
from enface.data.samples import Sample, Samples
from enface.data.synthesis import augment
from enface.data.synthesis.shots import Sitter, reach, staged
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.crop import OUTSIDE, warp
from enface.faces.detector import SCALES, STRIDE
from enface.faces.head import Placement

SIZE = 128
_PATCH_SPAN = 36.0
_CENTRES = np.dstack(np.meshgrid(*[(np.arange(SIZE // STRIDE) + 0.5) * STRIDE - 0.5] * 2))


class DetectorSamples(Samples):
    """`heat` peaks at each face. `target` is offset (2), log scale, and the roll's cos and sin."""

    def __init__(self, data: Prepared) -> None:
        self.data = data
        self.pick = Picker(data, 1 + (data.turn.clip(0, 70) / 28) ** 2)

    def draw(self, rng: Generator) -> Sample:
        image = self._ground(rng)
        for _ in range(rng.integers(3)):
            image = self._decoy(image, rng)
        places: list[Placement] = []
        for _ in range(rng.choice([0, 3, 4], p=[0.2, 0.4, 0.4])):
            roll = rng.normal(0, 0.3) if rng.random() < 0.5 else rng.uniform(-np.pi, np.pi)
            scale = np.exp(rng.uniform(*np.log(SCALES)))
            place = Placement(rng.uniform(10, SIZE - 10, 2), scale, roll)
            if all(
                np.linalg.norm(place.origin - p.origin) > 13 * (scale + p.scale) for p in places
            ):
                places.append(place)
        for place in sorted(places, key=lambda place: -place.scale):
            image = self._paste(image, place, rng)
        if rng.random() < 0.4:
            image = augment.shade(image, np.exp(0.25 * augment.smooth_noise(SIZE, 6, rng)))
        image = augment.degrade(augment.recolour(image, rng), rng, 0.6)
        heat, target = _targets(places)
        return {"image": image, "heat": heat, "target": target}

    def _ground(self, rng: Generator) -> Pixels:
        kind = rng.random()
        if kind < 0.12:
            return np.full((SIZE, SIZE, 3), OUTSIDE[:3], np.uint8)
        if kind < 0.32:
            close_up = Placement(
                rng.uniform(0.2, 0.8, 2) * TILE, rng.uniform(30, 160), rng.uniform(-3, 3)
            )
            return augment.colour(
                warp(self.data.tiles[self.pick(rng)], close_up.crop(SIZE, 1), SIZE)
            )
        return augment.scene(self.data.scenes, SIZE, rng)

    def _decoy(self, image: Pixels, rng: Generator) -> Pixels:
        """A pasted piece of scene, so that a pasted edge alone does not give a face away."""
        piece = cv2.cvtColor(augment.scene(self.data.scenes, 48, rng), cv2.COLOR_RGB2RGBA)
        if rng.random() < 0.4:
            piece[..., 3] = self.data.tiles[self.pick(rng), ::6, ::6, 3]
        place = Placement(rng.uniform(0, SIZE, 2), rng.uniform(20, 90), rng.uniform(-3, 3))
        return augment.over(warp(piece, cv2.invertAffineTransform(place.crop(48, 1)), SIZE), image)

    def _paste(self, image: Pixels, place: Placement, rng: Generator) -> Pixels:
        subject = Sitter(self.data, self.pick(rng), rng.random() < 0.5)
        matted = self.data.labels.matted[subject.index]
        if matted and rng.random() < 0.2:
            subject = subject.turned(rng, 60)
        size = 2 * round(place.scale * _PATCH_SPAN * (1 if place.scale < 2 else 0.6))
        shot = subject.shoot(subject.head.placement.crop(size, _PATCH_SPAN), size, rng)
        alpha = reach(shot, rng, 0.3)
        if matted and rng.random() < 0.5:
            alpha = alpha & shot.image[..., 3]
        patch = cv2.blur(np.dstack([staged(subject, shot, rng), alpha]), (2, 2))
        matrix = cv2.invertAffineTransform(place.crop(size, _PATCH_SPAN))
        return augment.over(warp(patch, matrix, SIZE), image)


def _targets(places: list[Placement]) -> tuple[Floats, Floats]:
    heat, target = np.zeros(_CENTRES.shape[:2]), np.zeros((*_CENTRES.shape[:2], 5))
    for place in places:
        offset = (place.origin - _CENTRES) / STRIDE
        squared = (offset**2).sum(2)
        own = np.exp(-(squared - squared.min()) / (0.5 + 0.45 * place.scale))
        nearest = own > heat
        heat[nearest] = own[nearest]
        target[nearest, :2] = offset[nearest]
        target[nearest, 2:] = np.log(place.scale), np.cos(place.roll), np.sin(place.roll)
    return heat, target
