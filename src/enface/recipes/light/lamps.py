"""Light a view from the side, with shadows and a sheen. Maps cover the frontal frame."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.synthesis import augment
from enface.faces.surface import SPAN
from enface.portrait.maps import ramp
from enface.portrait.projection import visibility
from enface.portrait.softening import SIDE, face_share

_GAMMA = 1.6
_CHANCES = {"second lamp": 0.3, "shadow": 0.35, "sheen": 0.5, "faint": 0.3}


def side_lit(colours: Pixels, depth: Floats, rng: Generator) -> Pixels:
    """An RGB view of a head with this depth, under one lamp or two.

    The lamps vary more than real ones, or the network would learn to tell them from real light.
    """
    has = {name: rng.random() < chance for name, chance in _CHANCES.items()}
    for cells, most in ((7, 0.45), (14, 0.16), (28, 0.05)):
        depth = depth + rng.uniform(0, most) * augment.smooth_noise(SIDE, cells, rng)[..., 0]
    # People mostly look towards the light, which is then on the far side.
    side = -1 if rng.random() < 0.75 else 1
    light = _lamp(depth, side, rng.uniform(0, 1.8), rng)
    if has["shadow"]:
        patches = augment.smooth_noise(SIDE, int(rng.integers(5, 13)), rng)
        light *= ramp(patches, -0.7, rng.uniform(-0.5, 0.8))
    if has["second lamp"]:
        light += _lamp(depth, -side, rng.uniform(1.1, 2.1), rng)
    light = _along_relief(light, colours, rng) * (rng.random() ** 3 / 3 if has["faint"] else 1)
    gains = cv2.pow(1 + light, 1 / _GAMMA)
    brightest = np.percentile(gains[::3, ::3][face_share()[::3, ::3, 0] > 0.5], 92)
    lit = colours * (gains / brightest ** rng.uniform(0.4, 1))
    if has["sheen"]:
        lit += rng.exponential(30) * (light / (light.max() + 1)) ** 2
    return cv2.convertScaleAbs(lit)


def _along_relief(light: Floats, colours: Pixels, rng: Generator) -> Floats:
    """Stronger where the photo is bright: its shading shows a relief that the depth lacks."""
    grey = np.log(cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY) + np.float32(16))
    relief = cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.blur(grey, (13, 13))
    return light * np.exp(rng.uniform(0, 6) * relief.clip(-0.2, 0.15))[..., None]


def _lamp(depth: Floats, side: int, azimuth: float, rng: Generator) -> Floats:
    """Its RGB light, as a multiple of the ambient one. `side` is -1 for the far side."""
    area, hidden = visibility(depth[:, ::side], azimuth, rng.normal(-0.2, 0.35))
    slope = cv2.magnitude(*np.gradient(depth, SPAN / SIDE))
    facing = (area * ramp(hidden, 0.4, 0))[:, ::side] / np.sqrt(1 + slope**2)
    facing = cv2.GaussianBlur(facing, (0, 0), rng.uniform(0.5, 2.5))
    facing = ((facing - rng.uniform(0, 0.45)).clip(0) * 1.4) ** rng.uniform(0.6, 2)
    tint = rng.normal(0.6, 1) * np.array([1, 0, -1]) + rng.normal(0, 0.4, 3)
    colour = np.exp(rng.uniform(0, 3) + (rng.exponential(0.4) * tint).clip(-1.8, 1.8))
    return facing[..., None] * colour.astype(np.float32)
