"""Samples for the eye network."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.data.faces import Picker
from enface.data.samples import Sample, Samples, Shares
from enface.data.synthesis import augment
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.crop import compose, transform, warp
from enface.faces.eyes import EYE_SIDE, EYE_SPAN, eye_crops


class EyeSamples(Samples):
    """One eye, widened as frontalizing widens it. Turned heads have more eyes that look aside."""

    def __init__(self, data: Prepared, shares: Shares) -> None:
        self.data = data
        labelled = np.isfinite(data.eyes).all((1, 2, 3))
        self.pick = Picker(data, labelled * (1 + data.turn / 10), shares)

    def draw(self, rng: Generator) -> Sample:
        index, side = self.pick(rng), rng.integers(2)
        head = self.data.heads[index]
        matrix = eye_crops(head.points, head.scale, head.angles[2], EYE_SIDE, EYE_SPAN)[side]
        linear = np.eye(2) * np.exp(rng.normal(0, 0.08)) + rng.normal(0, 0.06, (2, 2))
        linear[0] /= np.cos(head.angles[0]) ** rng.random()
        shift = (np.eye(2) - linear).sum(1) * EYE_SIDE / 2 + rng.normal(0, 1.3, 2)
        matrix = compose(np.column_stack([linear, shift]), matrix)
        crop = augment.colour(warp(self.data.tiles[index], matrix, EYE_SIDE, cv2.BORDER_REPLICATE))
        return {
            "crop": augment.degrade(augment.recolour(crop, rng), rng, 0.45),
            "points": transform(matrix, self.data.eyes[index, side]),
        }
