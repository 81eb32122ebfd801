"""Views in the frontal frame, each with the portrait it should become where one is known."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.faces import Faces, Picker
from enface.data.samples import Sample, Samples, Shares, one_of
from enface.data.synthesis import augment
from enface.data.synthesis.photos import Photo, misread, within_bounds
from enface.faces.crop import Pyramid
from enface.faces.head import Head
from enface.faces.surface import frame, sample
from enface.portrait.light import far_light
from enface.portrait.view import WORK, View

_KEPT_TARGETS = 6000
_ERRORS = {"pair": 0.8, "blend": 0.5, "turned": 1.3, "side": 0.45, "casual": 0.2}
"""The size of the geometry errors that each kind of sample is given."""


class PortraitSamples(Samples):
    def __init__(self, data: Faces, shares: Shares) -> None:
        self.data = data
        self._targets: dict[int, Pixels] = {}
        labels = data.labels
        self.fronts = {key: index for key, index in data.fronts().items() if data.turn[index] < 16}
        has_front = np.isin(labels.sitting, list(self.fronts))
        frontal = np.interp(data.turn, (10, 24, 25), (1, 1.5, 0)) * labels.matted
        sideways = np.clip(data.turn / 60, 0, 1) ** 2 * (data.turn > 20)
        self.pick_frontal = Picker(
            data, frontal, {"london": 0.03, "portraits": 0.57, "fairface": 0.4}
        )
        self.pick_side = Picker(data, sideways**1.5, {"portraits": 0.15, "fairface": 0.85})
        casual = np.interp(data.turn, (8, 20, 45, 55), (0, 1, 1.5, 0))
        self.pick_casual = Picker(data, casual, {"portraits": 0.3, "fairface": 0.7})
        self.pick_paired = Picker(
            data, has_front * np.sqrt(sideways), {"london": 0.85, "pointing04": 0.15}
        )
        self.pick_profile = Picker(
            data, has_front * sideways**4, {"london": 0.99, "pointing04": 0.01}
        )
        needs = {"pair": self.pick_paired, "blend": self.pick_profile, "side": self.pick_side}
        needs["casual"] = self.pick_casual
        self.shares = {kind: share * bool(needs.get(kind, 1)) for kind, share in shares.items()}

    def draw(self, rng: Generator) -> Sample:
        kind = one_of(self.shares, rng)
        parts = self._example(kind, rng)
        if kind == "blend":
            share = rng.uniform(0.25, 0.5)
            others = self._example(kind, rng)
            parts = [
                (a + share * (b.astype(np.float32) - a)).astype(a.dtype)
                for a, b in zip(parts, others, strict=True)
            ]
        pixels, target, cues, photo = parts
        pixels, target, cues = _vary(pixels, target, cues, rng, kind in ("pair", "blend"))
        return {
            "view": pixels,
            "cues": cues,
            "target": target,
            "photo": photo,
            "paired": np.array(float(kind not in ("side", "casual"))),
        }

    def _example(self, kind: str, rng: Generator) -> list[Pixels]:
        """A view's pixels with their matte, its target, its cues, and the face as photographed."""
        front = self.pick_frontal(rng)
        if kind in ("pair", "blend"):
            index = (self.pick_paired if kind == "pair" else self.pick_profile)(rng)
            front = self.fronts[int(self.data.labels.sitting[index])]
            further = self.data.turn[index] < 50 and rng.random() < 0.4
            photo = (
                Photo.turned(self.data, index, rng)
                if further
                else Photo.taken(self.data, index, rng, 0.7)
            )
        elif kind == "turned":
            photo = Photo.turned(self.data, front, rng, rng.choice([10, 20]), rng.choice([50, 92]))
        else:
            pick = self.pick_side if kind == "side" else self.pick_casual
            photo = Photo.taken(self.data, pick(rng), rng, 0)
        head = misread(photo.head, rng, _ERRORS[kind] * photo.head.turn / 80)
        face = photo.face()
        view, pixels = self.shown(photo if kind == "blend" else photo.cropped(rng), head)
        target = _evened(self.target(front)[:, :: -1 if view.mirrored else 1])
        return [pixels, target, view.cues, face]

    def side_faces(self, most: int) -> Pixels:
        """Some of the side views that are drawn without a truth; any face if there are none."""
        rng, pick = np.random.default_rng(0), self.pick_side or self.pick_frontal
        indices = sorted({pick(rng) for _ in range(most)})
        return np.stack([Photo.taken(self.data, index, rng, 0).face() for index in indices])

    def some_targets(self, most: int) -> Pixels:
        """Half are those of real pairs, if there are so many."""
        rng = np.random.default_rng(0)
        paired = rng.permutation(list(self.fronts.values()))[: most // 2].tolist()
        indices = {*paired, *(self.pick_frontal(rng) for _ in range(most - len(paired)))}
        return np.stack([self.target(index) for index in sorted(indices)])

    def shown(self, photo: Photo, head: Head) -> tuple[View, Pixels]:
        """What the network is shown, as for a user's photo, and the true matte as alpha."""
        seen = photo.seen(head, self.data.template)
        matte = seen.cutout.figure[..., 3].copy()
        if photo.matte is not None:
            matte, _ = within_bounds(photo.matte, photo.bounds, head)
        return seen.view, np.dstack([seen.pixels(WORK), seen.view.sample(Pyramid(matte), WORK)])

    def target(self, index: int) -> Pixels:
        """Five channels: colour, matte, and where the photo shows them."""
        if index in self._targets:
            return self._targets[index]
        data = self.data
        tile, head = within_bounds(data.tiles[index], data.labels.bounds[index], data.heads[index])
        view = View.of(head, data.template, *tile.shape[:2])
        pixels = view.sample(Pyramid(tile), WORK)
        shown = cv2.inRange(view.cues[..., :3], (0.3, 0, 1), (2, 0.1, 1))
        known = cv2.erode(shown, np.ones((3, 3), np.uint8))
        target = np.dstack([pixels, known])[:, :: -1 if view.mirrored else 1]
        if len(self._targets) < _KEPT_TARGETS:
            self._targets[index] = target
        return target


def _evened(target: Pixels) -> Pixels:
    """With its right side in its left side's light, as a view is."""
    colour = target[..., :3].copy()
    light = far_light(colour, (target[..., 3] & target[..., 4]) / np.float32(255), 0)
    even = cv2.divide(colour, cv2.resize(light.seen, (WORK, WORK)), dtype=cv2.CV_8U)
    return np.dstack([even, target[..., 3:]])


def _vary(
    pixels: Pixels, target: Pixels, cues: Floats, rng: Generator, reshape: bool
) -> tuple[Pixels, Pixels, Floats]:
    """Change a view and its target alike: light, colour, sharpness and, if asked, shape."""
    if reshape:
        bend = augment.smooth_noise(WORK, 6, rng, 2)
        at = frame(WORK) + 0.22 * (bend + bend[:, ::-1] * np.array([-1, 1], np.float32))
        pixels, cues = sample(pixels, at), np.dstack([sample(cues[..., :3], at), cues[..., 3:]])
        target = np.dstack([sample(target[..., :4], at), sample(target[..., 4], at)])
    light = augment.smooth_noise(WORK, 5, rng)
    gain = np.exp(rng.uniform(0, 0.2 if reshape else 0.08) * (light + light[:, ::-1]))
    both = np.hstack([augment.shade(x[..., :3].copy(), gain) for x in (pixels, target)])
    both = augment.recolour(both, rng, 0.9 if reshape else 0.4)
    if rng.random() < 0.2:
        both = cv2.GaussianBlur(both, (0, 0), rng.uniform(0.5, 1.3))
    elif rng.random() < 0.6:
        both = augment.sharpen(both, rng)
    view, truth = np.hsplit(both, 2)
    return np.dstack([view, pixels[..., 3]]), np.dstack([truth, target[..., 3:]]), cues
