"""Samples and losses for the eye network."""

import cv2
import numpy as np
from numpy.random import Generator
from torch import Tensor

from enface.data import augment
from enface.data.faces import Picker
from enface.data.prepared import Prepared
from enface.data.samples import Sample, Samples
from enface.faces.crop import compose, transform, warp
from enface.faces.eyes import EYE_SIDE, EYE_SPAN, LID_POINTS, eye_crops
from enface.recipes.eyes.net import EyeNet
from enface.training.settings import Settings
from enface.training.task import Batch, Task

_SHARES = {"london": 0.07, "portraits": 0.43, "fairface": 0.5}


class EyeSamples(Samples):
    """One eye, widened as frontalizing widens it. Turned heads have more eyes that look aside."""

    def __init__(self, data: Prepared) -> None:
        self.data = data
        labelled = np.isfinite(data.eyes).all((1, 2, 3))
        self.pick = Picker(data, labelled * (1 + data.turn / 10), _SHARES)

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


class EyeTask(Task):
    net: EyeNet

    def __init__(self, net: EyeNet, data: Prepared, settings: Settings) -> None:
        super().__init__()
        self.net, self.samples = net, EyeSamples(data)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        misses = (self.net(batch["crop"]) - batch["points"]).abs()
        return {"lids": misses[:, :LID_POINTS].mean(), "iris": misses[:, LID_POINTS:].mean()}
