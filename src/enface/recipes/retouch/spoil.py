"""Give a rough portrait the faults that real side views leave, and heads turned in 3D do not."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.synthesis import augment
from enface.portrait.maps import WHOLE, ramp, wide_frame
from enface.portrait.retouch import CANVAS, CUE_REACH, CUE_SIDE, SIDE

_CHANCES = {"bent": 0.7, "ghost": 0.45, "smear": 0.5, "streak": 0.4, "patch": 0.4, "light": 0.45}


@cache
def places() -> Floats:
    """The head-space (x, y) of each pixel of the cues."""
    return CANVAS.read(np.dstack(wide_frame()), CUE_SIDE, WHOLE)


def moved(image: Pixels, to: Floats) -> Pixels:
    """A picture of the canvas, read at other `places`."""
    size = len(image)
    shift = cv2.resize((to - places()) * np.float32(size / CANVAS.span), (size, size))
    filter_ = cv2.INTER_CUBIC | cv2.WARP_RELATIVE_MAP
    return cv2.remap(image, shift, None, filter_, borderMode=cv2.BORDER_REPLICATE)


def spoilt(figure: Pixels, cues: Pixels, rng: Generator) -> Pixels:
    """An RGBA figure. The faults lie mostly on the far side and below the jaw."""
    has = {name: rng.random() < chance for name, chance in _CHANCES.items()}
    (x, y), beyond_face = cv2.split(places()), CUE_REACH * (cues[..., 3] / np.float32(127.5) - 1)
    if has["bent"]:
        shift = rng.uniform(0.1, 0.5) * augment.smooth_noise(CUE_SIDE, 9, rng, 2)
        shift[..., 0] += rng.normal(0, 1) * ramp(y, 6, 12)
        shift[..., 0] += rng.uniform(0, 1.2) * _blob((-7, 8), 4, rng)
        figure = moved(figure, places() + shift * ramp(beyond_face, -0.5, 2.5)[..., None])
    colour, around = augment.colour(figure), ramp(beyond_face, -1, 0.3)

    def laid(pixels: Pixels, share: Floats) -> Pixels:
        share = cv2.resize(share.astype(np.float32), (SIDE, SIDE))
        return cv2.blendLinear(pixels, colour, share, 1 - share)

    def aside(across: float, down: float) -> Pixels:
        matrix = np.array([[1, 0, across], [0, 1, down]]) * [1, 1, SIDE / CANVAS.span]
        return cv2.warpAffine(colour, matrix, (SIDE, SIDE), borderMode=cv2.BORDER_REPLICATE)

    if has["ghost"]:
        twin = cv2.flip(aside(rng.normal(0, 0.8), rng.normal(0, 0.3)), 1)
        colour = laid(twin, rng.uniform(0.4, 1) * around * _blob(_spot(rng), 4.5, rng))
    if has["patch"]:
        piece = aside(rng.normal(-1.5, 2), rng.normal(1, 2))
        colour = laid(piece, around * _blob(_spot(rng), 2.5, rng))
    if has["streak"]:
        band = ramp(abs(beyond_face + rng.uniform(0, 2.2)), rng.uniform(0.4, 1.1), 0.1)
        share = rng.uniform(0.4, 1) * band * _blob((6, rng.uniform(-7, 8)), 4, rng)
        colour = laid(aside(-rng.uniform(0.8, 3.5), 0), share)
    if has["smear"]:
        smeared = cv2.blur(colour, (int(rng.integers(4, 28)), int(rng.integers(2, 20))))
        colour = laid(smeared, around * _blob(_spot(rng), 4, rng))
    if has["light"]:
        across = x - rng.choice([0, rng.uniform(0, 7)]) + 0.6 * _rough(rng)
        stripe = np.exp(-((across / rng.uniform(0.5, 2)) ** 2)) * _blob(
            (2, rng.normal(0, 5)), 7, rng
        )
        gain = np.exp(rng.normal(0, 0.3) * stripe).astype(np.float32)
        colour = augment.shade(colour, cv2.resize(gain, (SIDE, SIDE)))
    return cv2.merge([colour, figure[..., 3]])


def with_scrap(figure: Pixels, ground: Pixels, rng: Generator) -> Pixels:
    """An RGBA figure with a piece of an RGB picture behind it, such as a wrong matte keeps.

    The outline network rounds those pieces off, so most of them hug the head.
    """
    alpha = cv2.resize(figure[..., 3], (CUE_SIDE, CUE_SIDE), interpolation=cv2.INTER_AREA)
    away = cv2.distanceTransform((alpha < 128).view(np.uint8), cv2.DIST_L2, 5)
    edge = np.argwhere((away > 0) & (away < 1.5) & (abs(places()).max(2) < 15))
    if not len(edge):
        return figure
    spot = tuple(edge[rng.integers(len(edge))])
    depth = 0.5 + min(rng.exponential(1.2), 4)
    height = depth * _blob(places()[spot], rng.uniform(1.2, 7), rng) - 0.3
    inside = cv2.resize(
        height.astype(np.float32) - (away - 1) * CANVAS.span / CUE_SIDE, (SIDE, SIDE)
    )
    inside = ramp(inside, -0.1, 0.1) * cv2.resize(ramp(height, -0.3, -0.2), (SIDE, SIDE))
    inside = cv2.GaussianBlur(inside, (5, 5), rng.uniform(0.7, 1.2))  # As soft as a real edge.
    # The matte network takes for the person what has the person's colours.
    at = tuple(np.array(spot) * (SIDE // CUE_SIDE))
    likeness = rng.choice([0, 0.5, 0.8])
    lift = (
        likeness * (figure[at][:3] + rng.normal(0, 10) - ground[at]) + 0.4 * likeness * ground[at]
    )
    ground = cv2.transform(ground, np.column_stack([(1 - 0.4 * likeness) * np.eye(3), lift]))
    own = figure[..., 3] / np.float32(255)
    behind = inside * (1 - own)
    colour = cv2.blendLinear(augment.colour(figure), ground, own + np.float32(1e-2), behind)
    return cv2.merge([colour, cv2.convertScaleAbs(own + behind, alpha=255)])


def _spot(rng: Generator) -> tuple[float, float]:
    """On the neck and shoulders, or by the far ear and temple."""
    if rng.random() < 0.65:
        return rng.normal(3, 5), rng.uniform(8, 14)
    return rng.uniform(6, 10), rng.uniform(-10, 7)


def _rough(rng: Generator) -> Floats:
    return augment.smooth_noise(CUE_SIDE, 9, rng)[..., 0]


def _blob(centre: tuple[float, float], radius: float, rng: Generator) -> Floats:
    """In 0..1: a rough patch of about that radius."""
    reach = np.linalg.norm(places() - centre, axis=2) / (radius * rng.uniform(0.6, 1.3))
    return ramp(reach + 0.2 * _rough(rng), 1.1, rng.uniform(0.3, 0.9))
