"""Views in the frontal frame, each with the portrait it should become where one is known."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.faces import Faces, Picker
from enface.data.samples import EchoedSamples, Sample, Shares, one_of
from enface.data.synthesis import augment
from enface.data.synthesis.photos import Photo, misread
from enface.faces.surface import frame, sample
from enface.portrait.light import evened, far_light
from enface.portrait.projection import WORK
from enface.recipes.portrait.spoil import spoilt, within_outline
from enface.recipes.portrait.views import Views

_ERRORS = {"pair": 0.8, "blend": 0.5, "turned": 1.3, "side": 0.45, "casual": 0.2}
"""The size of the geometry errors that each kind of sample is given."""
_REAL, _LONE = ("pair", "blend"), ("side", "casual")


class PortraitSamples(EchoedSamples):
    """Of the kinds that the preset's `shares` name."""

    def __init__(self, data: Faces, shares: Shares) -> None:
        super().__init__()
        self.data, self.views = data, (views := Views(data))
        casual = np.interp(data.turn, (8, 20, 45, 55), (0, 1, 1.5, 0))
        profiles = views.has_front * views.sideways**4
        self._picks = {
            "pair": views.pick_paired,
            "blend": Picker(data, profiles, {"london": 0.99, "pointing04": 0.01}),
            "turned": views.pick_frontal,
            "side": Picker(data, views.sideways**1.5, {"portraits": 0.15, "fairface": 0.85}),
            "casual": Picker(data, casual, {"portraits": 0.3, "fairface": 0.7}),
        }
        self._pick_peers = [Picker(data, views.frontal, {x.name: 1}) for x in data.sources]
        self.shares = {kind: share * bool(self._picks[kind]) for kind, share in shares.items()}

    def draw(self, rng: Generator) -> Sample:
        kind = one_of(self.shares, rng)
        example = self._example(kind, rng)
        if kind == "blend":
            share, other = rng.uniform(0.25, 0.5), self._example(kind, rng)
            for name, own in example.items():
                mixed = own + share * (other[name].astype(np.float32) - own)
                example[name] = mixed.astype(own.dtype)
        return example | {"paired": np.array(kind not in _LONE), "real": np.array(kind in _REAL)}

    def varied(self, sample: Sample, rng: Generator) -> Sample:
        is_real = bool(sample["real"])
        view, target, cues = _vary(sample["view"], sample["target"], sample["cues"], rng, is_real)
        shown, faults = spoilt(view, cues, sample["within"], rng)
        changed = {"view": view, "target": target, "cues": cues, "shown": shown, "faults": faults}
        return sample | changed | {"jitter": augment.jitter(rng, 0.02)}

    def _example(self, kind: str, rng: Generator) -> Sample:
        """A view's pixels with their matte, its target, its cues, and the face as photographed."""
        data, index = self.data, self._picks[kind](rng)
        if kind in _REAL:
            front = self.views.fronts[int(data.labels.sitting[index])]
            further = data.turn[index] < 50 and rng.random() < 0.4
            photo = (
                Photo.turned(data, index, rng) if further else Photo.taken(data, index, rng, 0.7)
            )
        elif kind in _LONE:
            # A stranger from another data set would teach the discriminator the sets' looks.
            front = self._pick_peers[data.labels.source[index]](rng)
            photo = Photo.taken(data, index, rng, 0)
        else:
            front = index
            photo = Photo.turned(
                data, front, rng, float(rng.choice([10, 20])), float(rng.choice([50, 92]))
            )
        head = misread(photo.head, rng, _ERRORS[kind] * photo.head.turn / 80)
        view, pixels = self.views.shown(photo if kind == "blend" else photo.cropped(rng), head)
        target = _evened(self.views.target(front)[:, :: -1 if view.mirrored else 1])
        maps = {"cues": view.cues, "within": within_outline(view, head)}
        return {"view": pixels, "target": target, "photo": photo.face(), **maps}

    def side_faces(self, most: int) -> Pixels:
        """Some of the side views that are drawn without a truth; any face if there are none."""
        rng, pick = np.random.default_rng(0), self._picks["side"] or self.views.pick_frontal
        indices = sorted({pick(rng) for _ in range(most)})
        return np.stack([Photo.taken(self.data, index, rng, 0).face() for index in indices])

    def some_targets(self, most: int) -> Pixels:
        """Half are those of real pairs, if there are so many."""
        rng, views = np.random.default_rng(0), self.views
        paired = rng.permutation(list(views.fronts.values()))[: most // 2].tolist()
        indices = {*paired, *(views.pick_frontal(rng) for _ in range(most - len(paired)))}
        return np.stack([views.target(index) for index in sorted(indices)])


def _evened(target: Pixels) -> Pixels:
    """With its right side in its left side's light, as a view is."""
    colour = target[..., :3].copy()
    light = far_light(colour, (target[..., 3] & target[..., 4]) / np.float32(255), 0)
    return np.dstack([evened(colour, light), target[..., 3:]])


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
