"""Crops for the geometry network: real faces, turned faces, and things that are no face."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Pixels
from enface.data.faces import Picker
from enface.data.samples import Sample, Samples
from enface.data.synthesis import augment
from enface.data.synthesis.shots import Sitter, jittered, reach, staged
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.crop import warp
from enface.faces.geometry import CROP, CROP_SPAN
from enface.faces.head import Head, Placement


class GeometrySamples(Samples):
    """Crops of real heads, of heads turned in 3D, and of what is no face."""

    def __init__(self, data: Prepared) -> None:
        self.data = data
        self.pick = Picker(data, 1 + (data.turn.clip(0, 70) / 28) ** 2)
        self.pick_to_turn = Picker(
            data, (1 + (data.turn / 18) ** 2) * (data.turn < 65) * data.labels.matted
        )
        profiles = (data.labels.trusted & (data.turn > 65)).mean()
        self.turned_share = 0.3 if profiles > 0.02 else 0.55

    def draw(self, rng: Generator) -> Sample:
        is_face = rng.random() > 0.22
        turn = is_face and rng.random() < self.turned_share
        subject = Sitter(
            self.data, (self.pick_to_turn if turn else self.pick)(rng), rng.random() < 0.5
        )
        if turn:
            subject = subject.turned(rng, *((0, 40) if rng.random() < 0.15 else (45, 100)))
        place = jittered(subject.head.placement, rng, float(rng.choice([0.3, 0.6, 1.1])))
        if not is_face:
            place = _beside(place, rng)
        shot = subject.shoot(place.crop(CROP, CROP_SPAN), CROP, rng)
        image, inside = staged(subject, shot, rng), reach(shot, rng, 0.35 * is_face)
        if not is_face and rng.random() < 0.75:
            image = self._scenery(rng)
            if rng.random() < 0.8:
                inside = np.full_like(inside, 255)
        if rng.random() < 0.2:
            image = augment.occlude(image, self.data.scenes, rng)
        if rng.random() < 0.5:
            image = augment.shade(image, np.exp(0.22 * augment.smooth_noise(CROP, 4, rng)))
        image = augment.degrade(augment.recolour(image, rng), rng, 0.25)
        head = Head.fit(shot.head.points, self.data.mean_head.shape)
        return {
            "image": augment.cut(image, inside),
            "is_face": np.array(float(is_face)),
            "points": head.points[:, :2],
            "shape": head.shape,
            "rotation": head.rotation,
        }

    def _scenery(self, rng: Generator) -> Pixels:
        """A piece of a scene: mostly one that has been taken for a face, else any."""
        scenes, decoys = self.data.scenes, self.data.decoys
        if len(decoys) and rng.random() < 0.7:
            index, x, y, scale, roll = rng.choice(decoys)
        else:
            index, (x, y) = rng.integers(len(scenes)), rng.uniform(0, len(scenes[0]), 2)
            scale, roll = np.exp(rng.uniform(-0.3, 2)), rng.uniform(-np.pi, np.pi)
        place = jittered(Placement(np.array([x, y]), scale, roll), rng, 0.6)
        image = warp(scenes[int(index)], place.crop(CROP, CROP_SPAN), CROP)
        return cv2.flip(image, 1) if rng.random() < 0.5 else image


def _beside(place: Placement, rng: Generator) -> Placement:
    """A crop of hair, an ear, a neck or a single feature, where a detector may fire wrongly."""
    angle, distance = rng.uniform(0, 2 * np.pi), rng.uniform(7, 18)
    origin = place.origin + place.scale * distance * np.array([np.cos(angle), np.sin(angle)])
    return replace(
        place, origin=origin, scale=place.scale * rng.uniform(0.12, 0.55), roll=rng.uniform(-3, 3)
    )
