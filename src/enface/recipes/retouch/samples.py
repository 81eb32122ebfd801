"""Rough portraits, each with the portrait that it should become, or else a stranger's."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Pixels
from enface.data.samples import Sample, Samples, Shares, one_of
from enface.data.synthesis import augment
from enface.data.teacher_labels.prepared import Prepared
from enface.portrait.retouch import CUE_SIDE, SIDE
from enface.recipes.retouch.roughs import KINDS, Roughs
from enface.recipes.retouch.spoil import moved, places, spoilt, with_scrap

_UNTURNED, _SPOILT = 0.3, 0.7
"""The shares of turned heads whose faults are all made by `spoilt`, and of the rest, some."""
_SCRAPS = 0.45
"""The chance of each of two scraps of background on a paired portrait."""
_SOFT = 0.45
"""The share of samples that are blurred."""


class RetouchSamples(Samples):
    """Of the kinds that the preset's `shares` name."""

    def __init__(self, data: Prepared, shares: Shares) -> None:
        self.data, self.roughs = data, Roughs(data)
        table = self.roughs.table
        whole = np.array([x.whole_heads for x in data.sources])[data.labels.source[table.tile]]
        # A stranger from another data set would teach the discriminator the sets' looks.
        in_studio = (table.front < 0) & (data.labels.sitting[table.tile] >= 0)
        kinds = np.where(in_studio, -1, table.kind)
        # The further a photo is turned, the more there is to learn from it.
        repeats = np.where(table.front < 0, table.turn // 12, 1).clip(1, 3).astype(int)
        rows = np.arange(len(kinds)).repeat(repeats)
        self._rows = {
            f"{kind}{suffix}": rows[((kinds == number) & (whole == is_whole))[rows]]
            for number, kind in enumerate(KINDS)
            for suffix, is_whole in (("", True), (" tight", False))
        }
        has = {kind: len(rows) > 0 for kind, rows in self._rows.items()}
        self.shares = {
            kind: share * has[kind] * (not kind.startswith("lone") or has[_peers_of(kind)])
            for kind, share in shares.items()
        }

    def draw(self, rng: Generator) -> Sample:
        table, kind = self.roughs.table, one_of(self.shares, rng)
        row = rng.choice(self._rows[kind])
        paired = table.front[row] >= 0
        front = table.front[row] if paired else rng.choice(self._rows[_peers_of(kind)])
        (figure, cues), truths = self.roughs[row], self.roughs[front]
        flipped = table.mirrored[row] != table.mirrored[front]
        truth, known = (cv2.flip(x, 1) if flipped else x for x in truths)

        bend = augment.smooth_noise(CUE_SIDE, 6, rng, 2)
        to = places() * np.exp(rng.normal([-0.02, 0], [0.04, 0.02])).astype(np.float32)
        to += 0.18 * (bend + bend[:, ::-1] * np.array([-1, 1], np.float32))
        truth, known = moved(truth, to), moved(known, to)
        if paired:
            figure, cues = moved(figure, to), moved(cues, to)
        if exact := kind.startswith("turned"):
            # Turning resamples a photo twice, which the network is not to undo.
            truth = cv2.GaussianBlur(truth, (3, 3), 0.45)
            if rng.random() < _UNTURNED:
                figure = spoilt(spoilt(truth, cues, rng), cues, rng)
            elif rng.random() < _SPOILT:
                figure = spoilt(figure, cues, rng)
        for _ in range(rng.binomial(2, _SCRAPS) * paired):
            figure = with_scrap(figure, self._ground(rng), rng)
        figure, truth = _varied(figure, truth, rng, 0.9 if kind in ("pair", "set") else 0.5)
        return {
            "figure": figure,
            "cues": cues,
            "turn": np.radians(table.turn[row : row + 1]).reshape(()),
            "truth": truth,
            "known": known[..., 2:3].copy(),
            "embedding": table.embedding[row],
            "paired": np.array(paired),
            "exact": np.array(exact),
            "ground": (rng.uniform(0.3, 1) + rng.normal(0, 0.06, (3, 1, 1))).clip(0, 1),
            "jitter": augment.jitter(rng, 0.02),
        }

    def _ground(self, rng: Generator) -> Pixels:
        """A scene, or a piece of a bystander."""
        if rng.random() < 0.8:
            return augment.backdrop(self.data.scenes, SIDE, rng)
        other, _ = self.roughs[int(rng.integers(len(self.roughs.table.kind)))]
        return np.roll(augment.colour(other), rng.integers(-90, 90, 2), (0, 1))


def _peers_of(kind: str) -> str:
    return "front tight" if kind.endswith("tight") else "front"


def _varied(figure: Pixels, truth: Pixels, rng: Generator, strength: float) -> list[Pixels]:
    """Both in another colour and sharpness."""
    both = np.hstack([figure, truth])
    if rng.random() < _SOFT:
        both = cv2.GaussianBlur(both, (0, 0), rng.uniform(0.4, 1.2))
    colour = augment.recolour(augment.colour(both), rng, strength)
    if rng.random() < 0.25:
        colour = augment.sharpen(colour, rng)
    return [x.copy() for x in np.hsplit(cv2.merge([colour, both[..., 3]]), 2)]
