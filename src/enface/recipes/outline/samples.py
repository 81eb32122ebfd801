"""Drafts of portraits, each with the frontal photo that it should look like."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.data.faces import Picker
from enface.data.samples import Sample, Samples, Shares, one_of
from enface.data.synthesis import augment
from enface.data.synthesis.photos import Photo, misread, shipped, within_bounds
from enface.data.teacher_labels.prepared import Prepared
from enface.matting.edges import run_on
from enface.portrait.compose import Composition
from enface.portrait.maps import ramp, wide_frame
from enface.portrait.outline import Draft, beyond_bust
from enface.portrait.profile import profile_draft
from enface.portrait.projection import WORK
from enface.portrait.seen import Seen
from enface.recipes.outline.spoil import spoilt

_KINDS = {
    "pair": (900, 0.3),
    "turned": (2400, 0.5),
    "profile pair": (400, 0.15),
    "turned profile": (700, 0.15),
    "spoilt": (0, 1.0),
}
"""Each kind's number of drafts, and how far those are bent.

Composing a draft costs more than learning from it, so each is kept and spoilt anew.
"""
_FRONTAL = 15
"""Degrees."""


class OutlineSamples(Samples):
    """The truth is five wide maps: RGB, the distance beyond the outline, and the trust in both."""

    def __init__(self, data: Prepared, shares: Shares) -> None:
        self.data, self.shares = data, shares
        self._truths: dict[int, Draft] = {}
        self._drafts: dict[tuple[str, int], tuple[Draft, int, bool]] = {}
        self._fronts = {key: at for key, at in data.fronts().items() if data.turn[at] < _FRONTAL}
        clean = (data.agreed > 0.95) * ramp(data.turn, _FRONTAL + 3, 8)
        self._pick_frontal = Picker(data, clean, {"portraits": 0.9, "london": 0.1})
        paired = np.isin(data.labels.sitting, list(self._fronts))
        shares = {"london": 0.8, "pointing04": 0.2}
        self._pick_sides = {
            "pair": Picker(data, paired * (abs(data.turn - 38) < 22), shares),
            "profile pair": Picker(data, paired * (data.turn > 62), shares),
        }

    def draw(self, rng: Generator) -> Sample:
        kind = one_of(self.shares, rng)
        count, bend = _KINDS[kind]
        if kind == "spoilt":
            front, flipped = self._pick_frontal(rng), rng.random() < 0.5
            turn = float(rng.choice([0, rng.uniform(5, 60)], p=[0.12, 0.88]))
            draft = _mirrored(self._truth(front), flipped)._replace(turn=turn)
        else:
            draft, front, flipped = self._draft(kind, int(rng.integers(count)))
        truth = _mirrored(self._truth(front), flipped)
        draft = spoilt(draft, self.data.scenes, rng, bend * min(draft.turn / 40, 1.25))
        both = np.hstack([augment.colour(x.figure) for x in (draft, truth)])
        if rng.random() < 0.4:
            both = cv2.GaussianBlur(both, (0, 0), rng.uniform(0.4, 0.9))
        own, true = np.hsplit(augment.recolour(both, rng, 0.8), 2)
        draft = draft._replace(figure=np.dstack([own, draft.figure[..., 3]]))
        # Beyond the truth's own edge, shoulders run on, and little is known of the hair.
        guessed = np.maximum(ramp(wide_frame()[1], 6, 10), ramp(beyond_bust(), 3, 6))
        trust = 1 - truth.missing * (0.95 - 0.17 * guessed)
        colours = true.transpose(2, 0, 1) / np.float32(127.5) - 1
        return {"draft": draft.maps(), "truth": np.stack([*colours, truth.outside(), trust])}

    def _draft(self, kind: str, number: int) -> tuple[Draft, int, bool]:
        """A composed draft, its truth's tile, and whether the draft is mirrored."""
        if (kind, number) not in self._drafts:
            rng, data = np.random.default_rng([self.seed, number, len(kind)]), self.data
            if pick := self._pick_sides.get(kind):
                index = pick(rng)
                front = self._fronts[int(data.labels.sitting[index])]
                photo = Photo.taken(data, index, rng, 0.7)
            else:
                front = self._pick_frontal(rng)
                yaws = (62, 92) if "profile" in kind else (12, 52)
                photo = Photo.turned(data, front, rng, *yaws).to_chest(data, front)
            head = misread(photo.head, rng, photo.head.turn / 200)
            seen = (photo.cropped(rng) if "profile" in kind else photo).seen(head, data.mean_head)
            self._drafts[kind, number] = _draft_of(seen), front, seen.projection.mirrored
        return self._drafts[kind, number]

    def _truth(self, index: int) -> Draft:
        """A frontal tile with its labelled matte, laid out as a draft is, and not mirrored."""
        if index not in self._truths:
            photo = Photo.taken(self.data, index, np.random.default_rng(0), 0)
            seen = photo.seen(photo.head.eased(), self.data.mean_head)
            scene = Composition(seen)
            tile, _ = within_bounds(self.data.tiles[index], photo.bounds, photo.head)
            soft = cv2.GaussianBlur(tile[2:-2, 2:-2], (0, 0), 0.9)
            grid = scene.surround.grid - 2
            figure = cv2.remap(soft, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            figure[..., :3] = run_on(figure)
            truth = Draft(figure, scene.missing, scene.surround.beyond_face, 0)
            self._truths[index] = _mirrored(truth, seen.projection.mirrored)
        return self._truths[index]


def _draft_of(seen: Seen) -> Draft:
    if not seen.is_profile:
        return Composition(seen).draft()
    pixels = seen.pixels(WORK)[None]
    (image,), (matte,), _ = shipped("portrait")(pixels, pixels, seen.projection.cues[None])
    return profile_draft(seen, image, matte)


def _mirrored(draft: Draft, flipped: bool) -> Draft:
    if not flipped:
        return draft
    figure, missing, beyond_face = (cv2.flip(wide, 1) for wide in draft[:3])
    return Draft(figure, missing, beyond_face, draft.turn)
