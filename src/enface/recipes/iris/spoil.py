"""Garble an eye. Lengths are the pixels of its crop, 8 to a centimetre."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.synthesis import augment
from enface.faces.eyes import EYE_SIDE, Eye
from enface.portrait.maps import ramp

_CHANCES = {
    "moved": 0.97,
    "ghost": 0.2,
    "blots": 0.6,
    "wiped": 0.35,
    "smear": 0.8,
    "faded": 0.4,
    "halo": 0.35,
}
_BLUER = np.array([-1, 0, 1], np.float32)
_Y, _X = np.indices((EYE_SIDE, EYE_SIDE), np.float32)


def garbled(crop: Pixels, eye: Eye, rng: Generator) -> Pixels:
    """With the iris moved, stretched or blotted out, the inner corner wiped, and a smear across."""
    has = {name: rng.random() < chance for name, chance in _CHANCES.items()}
    image, opening = crop.astype(np.float32), _opening(eye, rng)
    if has["moved"]:
        moved = _moved(image, eye, opening, rng)
        image = (moved + _moved(image, eye, opening, rng)) / 2 if has["ghost"] else moved
    if has["blots"]:
        inside = crop[opening > 0.5 * opening.max()].astype(np.float32)
        order = inside[inside.sum(1).argsort()]
        for _ in range(rng.integers(1, 4)):
            colour = order[-1] * rng.uniform(0.7, 2) if rng.random() < 0.7 else order[0]
            # A white has a tint of its own, which is not to become the iris's colour.
            colour = colour + rng.random() * (colour.mean() - colour)
            colour = (colour * np.exp(rng.normal(0.05, 0.1) * _BLUER)).clip(max=255)
            blot = _blob(eye.iris + rng.normal(0, [3.5, 1.5]), rng.uniform([1.5, 0.8], [7, 4]))
            share = ramp(blot, 0.15, rng.uniform(0.5, 1.3)) * opening
            image += share[..., None] * (colour - image)
    if has["faded"]:
        flat = cv2.GaussianBlur(image, (0, 0), 4, sigmaY=0.8)
        image += rng.uniform(0.4, 1) * opening[..., None] * (flat - image)
    if has["wiped"]:
        edge = eye.iris[0] + rng.uniform(0, 9) + rng.normal(0, 0.3) * (_Y - eye.iris[1])
        beside = _read(image, edge, _Y) if rng.random() < 0.5 else image[-10:].mean((0, 1))
        share = ramp(_X - edge, -1, 3) * ramp(_blob(eye.middle, (17, 5)), 0.1, 0.5)
        image += rng.uniform(0.5, 1) * share[..., None] * (beside - image)
    if has["smear"]:
        image[:] = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 2.2), sigmaY=0.3)
    result = cv2.convertScaleAbs(image.clip(0))
    return augment.sharpen(result, rng) if has["halo"] else result


def _opening(eye: Eye, rng: Generator) -> Floats:
    """In 0..1: what lies between the lids."""
    mask = np.zeros((EYE_SIDE, EYE_SIDE), np.uint8)
    corners = (16 * eye.lids).round().astype(np.int32)
    cv2.fillPoly(mask, [corners], 255, cv2.LINE_8, 4)
    return cv2.GaussianBlur(mask / np.float32(255), (0, 0), rng.uniform(0.5, 1)) + 1e-6


def _moved(image: Floats, eye: Eye, opening: Floats, rng: Generator) -> Floats:
    """Either the iris between its lids, or the lids with it."""
    reach = _blob(eye.middle, (11, rng.uniform(4, 9)))
    if rng.random() < 0.5:
        reach *= ramp(opening, 0.1, 0.7)
    noise = augment.smooth_noise(EYE_SIDE, 8, rng, 2) * rng.uniform(0, [1.8, 0.6])
    across = rng.normal(0, 3.3) + (_X - eye.iris[0]) * (np.exp(rng.normal(-0.3, 0.4)) - 1)
    down = rng.normal(0.3, 0.7) * opening
    return _read(image, _X + reach * (across + noise[..., 0]), _Y + down + reach * noise[..., 1])


def _blob(centre: Floats, radii: Floats | tuple[float, float]) -> Floats:
    return np.exp(-(((_X - centre[0]) / radii[0]) ** 2) - ((_Y - centre[1]) / radii[1]) ** 2)


def _read(image: Floats, x: Floats, y: Floats) -> Floats:
    at = np.dstack([x, y]).astype(np.float32)
    return cv2.remap(image, at, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
