"""Ways to make a photo poor. Each takes an RGB image, its head, a strength in 0..1, and `rng`."""

import cv2
import numpy as np

from enface.matting.network import face_mask


def _bytes(image):
    return np.clip(image, 0, 255).astype(np.uint8)


def _shrunk(image, head, pixels_a_cm, filter_):
    zoom = min(1, pixels_a_cm / head.scale)
    small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, image.shape[1::-1], interpolation=filter_)


def _covered(image, head, corners, colour):
    mask = face_mask(head.project(np.array(corners, float)), max(image.shape))
    return np.where(mask[: image.shape[0], : image.shape[1], None] > 127, _bytes(colour), image)


def blurred(image, head, strength, rng):
    return cv2.GaussianBlur(image, (0, 0), (0.15 + 0.8 * strength) * head.scale)


def shaken(image, head, strength, rng):
    length = round((1 + 3 * strength) * head.scale) + 1
    return cv2.blur(image, (length, 1) if rng.random() < 0.6 else (1, length))


def small(image, head, strength, rng):
    return _shrunk(image, head, 1.6 - strength, cv2.INTER_CUBIC)


def pixelated(image, head, strength, rng):
    return _shrunk(image, head, 1.8 - strength, cv2.INTER_NEAREST)


def dark(image, head, strength, rng):
    return _bytes(image * 0.25 * 0.2**strength + rng.normal(0, 1 + 4 * strength, image.shape))


def washed_out(image, head, strength, rng):
    glare = rng.random() < 0.5
    contrast = 0.4 - 0.35 * strength
    haze = rng.uniform(100, 255) * (1 - contrast) + image * contrast
    return _bytes(image * (1.6 + 2 * strength) if glare else haze)


def noisy(image, head, strength, rng):
    return _bytes(image + rng.normal(0, (2 + 7 * strength) * head.scale, image.shape))


def compressed(image, head, strength, rng):
    zoom = min(1, (5 - 2.5 * strength) / head.scale)
    little = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    data = cv2.imencode(".jpg", little, [cv2.IMWRITE_JPEG_QUALITY, round(14 - 10 * strength)])[1]
    return cv2.resize(cv2.imdecode(data, cv2.IMREAD_COLOR), image.shape[1::-1])


def masked(image, head, strength, rng):
    top = 4 - 3 * strength
    outline = [(x * side, y, z) for x, y, z in ((6.5, top + 1, 0), (5, 9, -1)) for side in (1, -1)]
    colour = rng.choice([(150, 190, 225), (235, 235, 235), (25, 25, 25), rng.uniform(0, 255, 3)])
    return _covered(image, head, [*outline, (0, top, -7), (0, 11, -4)], colour)


def sunglasses(image, head, strength, rng):
    height, colour = 1.2 + 1.3 * strength, rng.uniform(0, 50) + np.zeros(3)
    for side in (1, -1) if strength < 0.7 else (0,):
        spans = (0.5 * side, 6 * side) if side else (-6.5, 6.5)
        lens = [(x, y, -4.5 + 0.3 * abs(x)) for x in spans for y in (-0.6 * height, height)]
        image = _covered(image, head, lens, colour)
    return image


def covered(image, head, strength, rng):
    (x, y), size = rng.uniform([-5, -5], [5, 8]), (2 + 3 * strength) * rng.uniform(0.6, 1.6, 2)
    corners = [(x + a * size[0], y + b * size[1], -4) for a in (-1, 1) for b in (-1, 1)]
    return _covered(image, head, corners, rng.uniform(0, 255) + rng.normal(0, 25, 3))


SPOILS = (
    *(blurred, shaken, small, pixelated, dark, washed_out),
    *(noisy, compressed, masked, sunglasses, covered),
)
