"""Make a clean picture look like one from the wild. Every function takes its own generator."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.faces.crop import OUTSIDE, warp
from enface.faces.head import Placement


def scene(scenes: Pixels, size: int, rng: Generator) -> Pixels:
    """A random piece of a random scene."""
    image = scenes[rng.integers(len(scenes))]
    roll = rng.uniform(-np.pi, np.pi) if rng.random() < 0.4 else 0.0
    width = len(image) * np.exp(rng.uniform(-1.6, 0))
    place = Placement(rng.uniform(0.15, 0.85, 2) * len(image), width, roll)
    return warp(image, place.crop(size, 1), size, cv2.BORDER_REFLECT)


def backdrop(scenes: Pixels, size: int, rng: Generator) -> Pixels:
    """What stands behind a head: a scene, a scene out of focus, or a wall."""
    kind = rng.random()
    if kind < 0.55:
        return scene(scenes, size, rng)
    if kind < 0.8:
        small = cv2.resize(scene(scenes, 32, rng), (10, 10), interpolation=cv2.INTER_AREA)
    else:
        wall = rng.uniform(-30, 285) + rng.normal(0, 14, 3) + rng.normal(0, 8, (2, 2, 1))
        small = wall.clip(0, 255).astype(np.uint8)
    return cv2.resize(small, (size, size), interpolation=cv2.INTER_CUBIC)


def over(figure: Pixels, ground: Pixels) -> Pixels:
    """An RGBA figure on an RGB ground."""
    alpha = figure[..., 3].astype(np.float32) / 255
    return cv2.blendLinear(colour(figure), ground, alpha, 1 - alpha)


def colour(image: Pixels) -> Pixels:
    """RGBA without its alpha."""
    return cv2.cvtColor(image, cv2.COLOR_RGBA2RGB)


def smooth_noise(size: int, cells: int, rng: Generator, channels: int = 1) -> Floats:
    """A smooth random field of about unit spread, size x size x channels."""
    knots = rng.standard_normal((cells, cells, channels), np.float32)
    field = cv2.resize(knots, (size, size), interpolation=cv2.INTER_CUBIC)
    return field.reshape(size, size, channels)


def jitter(rng: Generator, amount: float) -> Floats:
    """A small 2 x 3 change to the identity matrix: a shift, zoom, roll and stretch."""
    zoom, roll, stretch, across, down = rng.normal(0, amount, 5)
    return np.array([[zoom + stretch / 2, -roll, across], [roll, zoom - stretch / 2, down]])


def shade(image: Pixels, gain: Floats) -> Pixels:
    """An RGB image times a map of gains."""
    return cv2.multiply(image, cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB), dtype=cv2.CV_8U)


def recolour(image: Pixels, rng: Generator, strength: float = 1.0) -> Pixels:
    """Another exposure, white balance, contrast and saturation; sometimes grey."""
    gamma = np.exp(strength * (rng.normal(0, 0.25) + rng.normal(0, 0.04, 3)))
    gain = np.exp(strength * (rng.normal(-0.05, 0.18) + rng.normal(0, 0.06, 3)))
    lift = strength * rng.normal(0, 0.04)
    curve = lift + (1 - lift) * gain * np.linspace(0, 1, 256)[:, None] ** gamma
    image = cv2.LUT(image, (255 * curve).clip(0, 255).astype(np.uint8)[None])
    saturation = 0.0 if rng.random() < 0.08 else np.exp(strength * rng.normal(0, 0.25))
    return cv2.transform(
        image, saturation * np.eye(3) + (1 - saturation) * np.array([0.3, 0.59, 0.11])
    )


def sharpen(image: Pixels, rng: Generator) -> Pixels:
    """An unsharp mask of random radius and strength."""
    amount = rng.uniform(0.2, 1.6)
    blurred = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.8, 2.5))
    return cv2.addWeighted(image, 1 + amount, blurred, -amount, 0)


def degrade(image: Pixels, rng: Generator, smallest: float = 0.3) -> Pixels:
    """Low resolution, noise and JPEG, each some of the time."""
    size = len(image)
    if rng.random() < 0.4:
        small = round(size * rng.uniform(smallest, 0.9))
        image = cv2.resize(image, (small, small), interpolation=cv2.INTER_AREA)
    if rng.random() < 0.25:
        noise = rng.integers(-8, 9, image.shape, np.int16)
        image = cv2.addWeighted(image, 1, noise, rng.uniform(0.2, 1.2), 0, dtype=cv2.CV_8U)
    if rng.random() < 0.25:
        data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 90))])[1]
        image = np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR))
    return cv2.resize(image, (size, size))


def occlude(image: Pixels, scenes: Pixels, rng: Generator, share: float = 1) -> Pixels:
    """Something in front of the face: an ellipse cut from a scene."""
    size = len(image)
    mask = np.zeros((size, size), np.uint8)
    centre, axes = (
        size * (0.5 + share * rng.uniform(-0.5, 0.5, 2)),
        share * size * rng.uniform([0.03, 0.1], [0.3, 0.6]),
    )
    cv2.ellipse(mask, (tuple(centre), tuple(axes), rng.uniform(0, 180)), 255, -1)
    return over(np.dstack([backdrop(scenes, size, rng), mask]), image)


def tight_box(points: Floats, scale: float, rng: Generator) -> Floats:
    """Left, top, right and bottom of a photo cropped closely around these landmarks."""
    margins = scale * (rng.uniform(-1, 4) + rng.uniform([0, -2, 0, 0], [3, 3, 3, 2]))
    return np.concatenate([points[:, :2].min(0) - margins[:2], points[:, :2].max(0) + margins[2:]])


def cut(image: Pixels, inside: Pixels) -> Pixels:
    """The image as the networks see a photo that ends where `inside` is 0."""
    ground = cv2.rectangle(np.empty_like(image), (0, 0), image.shape[:2], OUTSIDE, -1)
    return cv2.copyTo(image, inside, ground)
