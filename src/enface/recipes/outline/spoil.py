"""Spoil a draft as a turn, a wrong matte or the photo's edge would."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.synthesis import augment
from enface.portrait.maps import WHOLE, WIDE, WIDE_STEP, beyond, filled, ramp, wide_frame
from enface.portrait.outline import Draft

_CHANCES = {
    "nape": 0.6,
    "side-on": 0.55,
    "ragged": 0.7,
    "bite": 0.5,
    "straight cut": 0.15,
    "scrap": 0.65,
    "crop": 0.4,
}
_WAVES = {5: 0.9, 10: 0.55, 20: 0.25}
"""For each number of waves across the frame, their size in centimetres at a turn of 40 degrees."""


def spoilt(draft: Draft, scenes: Pixels, rng: Generator, bend: float) -> Draft:
    """`bend` is 1 for the distortion that a turn of 40 degrees leaves."""
    has = {name: rng.random() < chance for name, chance in _CHANCES.items()}
    x, y = wide_frame()
    shift = sum(size * augment.smooth_noise(WIDE, waves, rng, 2) for waves, size in _WAVES.items())
    shift = np.asarray(shift * rng.uniform(0.3, 1.1) * (1 - 0.5 * ramp(y, 6, 12))[..., None])
    if has["nape"]:
        for centre, size in (((-7, 8), 3.5), ((-10, rng.uniform(-5, 3)), 2.5)):
            shift[..., 0] += rng.uniform(0, size) * _bump(centre, rng.uniform(3, 6))
    if has["side-on"]:
        shift[..., 0] += rng.exponential(0.7) * (x - 4).clip(0) * ramp(y, 6, 12)
        shift[..., 1] += rng.uniform(0, 0.25) * (-x).clip(-12, 12) * ramp(y, 3, 10)
    shift *= bend * ramp(draft.beyond_face, -0.5, 3)[..., None]
    draft = _moved(draft, np.dstack([x, y]) + shift)

    colour, outside = augment.colour(draft.figure), beyond(draft.figure[..., 3] / np.float32(255))
    edge = np.argwhere((abs(outside) < 0.3) & (y < 17) & (abs(x) < 17))
    if has["ragged"]:
        patches = ramp(augment.smooth_noise(WIDE, 8, rng)[..., 0], -0.3, 1)
        ripples = augment.smooth_noise(WIDE, int(rng.integers(16, 50)), rng)[..., 0]
        outside += rng.uniform(0.05, 0.25 + 0.3 * bend) * patches * ripples
    for _ in range(has["bite"] * bool(len(edge)) * rng.integers(1, 3)):
        outside = np.maximum(outside, -_blob(edge[rng.integers(len(edge))], rng))
    if has["straight cut"]:  # As padding that is no part of the photo makes.
        angle = rng.choice([0, np.pi, -np.pi / 2]) + rng.normal(0, 0.15)
        beyond_cut = np.cos(angle) * x + np.sin(angle) * y - rng.uniform(9, 14)
        outside = np.maximum(outside, beyond_cut, dtype=np.float32)
    for _ in range(has["scrap"] * bool(len(edge)) * rng.integers(1, 4)):
        row, column = spot = edge[rng.integers(len(edge))]
        ground = augment.backdrop(scenes, WIDE, rng).astype(np.float32)
        # The matte network takes for the person what has the person's colours.
        alike = colour[row, column] + rng.normal(0, 12) + 0.3 * (ground - ground[row, column])
        ground += rng.choice([0, 0.7, 1]) * (alike - ground)
        scrap = _blob(spot, rng)
        shown = 255 * filled(np.maximum(scrap - 0.4, -outside), WIDE_STEP)
        colour = augment.over(np.dstack([ground, shown]).clip(0, 255).astype(np.uint8), colour)
        outside = np.minimum(outside, scrap)
    alpha = 255 * filled(np.minimum(outside, draft.beyond_face), WIDE_STEP)
    draft = draft._replace(figure=cv2.merge([colour, alpha.astype(np.uint8)]))
    return _cropped(draft, rng) if has["crop"] else draft


def _bump(centre: tuple[float, float], radius: float) -> Floats:
    x, y = wide_frame()
    return np.exp(-((x - centre[0]) ** 2 + (y - centre[1]) ** 2) / radius**2)


def _blob(spot: Floats, rng: Generator) -> Floats:
    """The distance beyond a rough ellipse near a pixel (row, column)."""
    x, y = wide_frame()
    across, down = (m - m[tuple(spot)] + rng.normal(0, 0.5) for m in (x, y))
    radius, length = 0.3 + rng.exponential(1), rng.uniform(1, 3)
    cos, sin = np.cos(angle := rng.uniform(0, np.pi)), np.sin(angle)
    reach = np.hypot((cos * across + sin * down) / length, cos * down - sin * across)
    rough = 0.25 * min(radius, 2) * augment.smooth_noise(WIDE, 24, rng)[..., 0]
    return (reach - min(radius, 4) + rough).astype(np.float32)


def _cropped(draft: Draft, rng: Generator) -> Draft:
    """As from a photo with nearer edges, which run on beyond it."""
    cos, sin = np.cos(angle := rng.normal(0, 0.15)), np.sin(angle)
    tilt = np.array([[cos, -sin], [sin, cos]], np.float32)
    near = rng.uniform([6.5, 6, 7.5, 10], [16, 15, 16, 18])
    edges = np.where(rng.random(4) < rng.choice([0.4, 1]), near, 40).astype(np.float32)
    tilted = cv2.transform(np.dstack(wide_frame()), tilt)
    inside = tilted.clip(-edges[:2], edges[2:])
    draft = _moved(draft, cv2.transform(inside, tilt.T))
    return draft._replace(missing=np.maximum(draft.missing, (inside != tilted).any(2)))


def _moved(draft: Draft, places: Floats) -> Draft:
    at = cv2.transform(places.astype(np.float32), WHOLE.matrix(WIDE))
    figure, missing = (
        cv2.remap(wide, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for wide in (draft.figure, draft.missing)
    )
    return draft._replace(figure=figure, missing=missing)
