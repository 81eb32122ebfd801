"""Sets of views in the frontal frame, each set with the portrait that it should become."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from enface.data.faces import Faces
from enface.data.samples import Sample, Samples, Shares
from enface.data.synthesis import augment
from enface.data.synthesis.photos import Photo, misread
from enface.data.synthesis.sets import Sets
from enface.portrait.bend import bends
from enface.recipes.portrait.views import Views

MOST = 4


class FusionSamples(Samples):
    """Half of the sets are as if from one sitting. In the rest, every view has its own faults."""

    def __init__(self, data: Faces, chances: Shares) -> None:
        self.data, self.shares, self.views, self.sets = data, chances, Views(data), Sets(data)

    def draw(self, rng: Generator) -> Sample:
        count = int(rng.choice([2, 2, 3, MOST]))
        is_real = bool(self.views.pick_paired) and rng.random() < self.shares["real"]
        wild = rng.random() < self.shares["spoilt real" if is_real else "spoilt turned"]
        front, photos = (self._real if is_real else self._synthetic)(count, wild, rng)
        error = (0.9 if wild else 0.3) * (1 if is_real else 1.4)
        heads = [misread(photo.head, rng, error * photo.head.turn / 80).eased() for photo in photos]
        views, cues, mirrored = [], [], []
        for photo, head in zip(photos, heads, strict=True):
            view, pixels = self.views.shown(self._spoiled(photo, rng) if wild else photo, head)
            pixels = augment.colour(pixels)
            if wild:  # No one looks quite the same on another day.
                other, share = self.views.target(self.views.pick_frontal(rng)), rng.uniform(0, 0.35)
                mask = share * (other[..., 3] & other[..., 4]).astype(np.float32) / 255
                mask = cv2.blur(mask, (15, 15))
                pixels = cv2.blendLinear(other[..., :3].copy(), pixels, mask, 1 - mask)
            views.append(pixels)
            cues.append(view.cues)
            mirrored.append(view.mirrored)
        target = self.views.target(front)
        colours = augment.recolour(np.vstack([*views, target[..., :3]]), rng, 0.5)
        *views, truth = np.vsplit(colours, count + 1)
        padded = np.arange(MOST) * (np.arange(MOST) < count)
        parts = {"views": views, "cues": cues, "mirrored": mirrored, "bends": bends(heads)[1]}
        return {name: np.array(part)[padded] for name, part in parts.items()} | {
            "present": np.arange(MOST) < count,
            "target": np.dstack([truth, target[..., 3:]]),
        }

    def _real(self, count: int, wild: bool, rng: Generator) -> tuple[int, list[Photo]]:
        """The first view has the target's expression; others may be from another sitting."""
        labels, turn = self.data.labels, self.data.turn
        first = self.views.pick_paired(rng)
        sitting = int(labels.sitting[first])
        pool = self.sets.members[sitting]
        if rng.random() < 0.3:
            pool = np.flatnonzero(labels.trusted & (labels.person == labels.person[first]))
        pool = pool[(turn[pool] > turn[first] - 12) & (pool != first)]
        others = rng.permutation(pool)[: count - 1].tolist() or [first]
        photos = [Photo.taken(self.data, index, rng, 0.8 * wild) for index in [first, *others]]
        while len(photos) < count:
            photos.append(self._spoiled(Photo.taken(self.data, rng.choice(others), rng, 1), rng))
        return self.views.fronts[sitting], photos

    def _synthetic(self, count: int, wild: bool, rng: Generator) -> tuple[int, list[Photo]]:
        front, least = self.views.pick_frontal(rng), float(rng.choice([0, 30, 60, 60]))
        photos = [Photo.turned(self.data, front, rng, least) for _ in range(count)]
        return front, sorted(photos, key=lambda photo: photo.head.turn + rng.normal(0, 8))

    def _spoiled(self, photo: Photo, rng: Generator) -> Photo:
        image = photo.image
        light = rng.uniform(0, 0.35) * augment.smooth_noise(
            len(image), int(rng.integers(4, 12)), rng
        )
        image = augment.recolour(augment.shade(image, np.exp(light)), rng, 0.6)
        if rng.random() < 0.2:
            image = augment.occlude(image, self.data.scenes, rng, 0.4)
        if rng.random() < 0.2:
            image = cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 3))
        return replace(photo, image=image).cropped(rng)
