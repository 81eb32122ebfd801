"""Fit a coarse matte to a picture's own edges, and take the background's colour out of its rim."""

import cv2
import numpy as np

from enface.arrays import Floats, Pixels

_COARSE = 128
"""The size at which the colours on both sides of the edge are estimated."""
_CONTRAST = 28.0
"""Levels. Where person and background differ by less, colour says little about the matte."""


def spread_colours(image: Floats, weight: Floats) -> Floats:
    """An image (H x W x C) as it is where `weight` (H x W) is 1, and run on smoothly where 0."""
    return _pulled(cv2.merge([image * weight[..., None], weight]))[..., :-1]


def run_on(figure: Pixels) -> Pixels:
    """RGB: an RGBA figure with the person's colours in place of the background's."""
    solid = ((figure[..., 3] - np.float32(170)) / 80).clip(0, 1)
    return cv2.convertScaleAbs(spread_colours(figure[..., :3].astype(np.float32), solid))


def _pulled(weighted: Floats) -> Floats:
    """Push-pull interpolation of values times their weight, which is the last channel."""
    if min(weighted.shape[:2]) <= 2:
        total = weighted.sum((0, 1))
        return np.broadcast_to(total / (total[-1] + 1e-6), weighted.shape).copy()
    smaller: Floats = cv2.pyrDown(weighted)
    smaller /= np.maximum(smaller[..., -1:], 0.25)
    coarse = cv2.resize(_pulled(smaller), weighted.shape[1::-1])
    return weighted + (1 - weighted[..., -1:]) * coarse


def cut_out(image: Pixels, matte: Floats, reach: Floats, band: float) -> Pixels:
    """The person as RGBA, whose colours run on beyond the outline.

    Args:
        image: RGB, H x W x 3.
        matte: A coarse matte in 0..1, of any size.
        reach: In 0..1, as `matte`: how far colour may overrule it. High for hair.
        band: How far from the matte's edge the true one may lie, as a share of the width.
    """
    size = image.shape[1::-1]
    small = cv2.resize(image, (_COARSE, _COARSE), interpolation=cv2.INTER_AREA).astype(np.float32)
    coarse = cv2.resize(matte, (_COARSE, _COARSE), interpolation=cv2.INTER_AREA)
    near = cv2.GaussianBlur(coarse, (0, 0), band * _COARSE)
    sure_in = (10 * np.minimum(near, coarse) - 8.5).clip(0, 1)
    sure_out = (1.3 - 12 * np.maximum(near, coarse)).clip(0, 1)
    front, back = spread_colours(small, sure_in), spread_colours(small, sure_out)
    free = (1 - sure_in) * (1 - sure_out) * cv2.resize(reach, near.shape)

    front, back = (cv2.resize(cv2.convertScaleAbs(x), size) for x in (front, back))
    free = cv2.resize(free, size)
    alpha = (3 * cv2.resize(matte, size, interpolation=cv2.INTER_CUBIC) - 1).clip(0, 1)
    solid = (alpha == 1).view(np.uint8) * np.uint8(255)
    result = cv2.merge([cv2.copyTo(image, solid, front.copy()), solid])

    edge = np.flatnonzero((free > 0.01) | ((alpha > 0) & (alpha < 1)))
    seen, front, back = (
        x.reshape(-1, 3).take(edge, 0).astype(np.float32) for x in (image, front, back)
    )
    alpha = alpha.take(edge)
    apart = front - back
    distance = _dot(apart, apart)
    share = _dot(seen - back, apart) / (distance + 1)
    stray = seen - back - share.clip(0, 1.3)[:, None] * apart
    # A colour that is no mix of the two, such as a third object's, leaves the matte as it is.
    trust = free.take(edge) * distance / (distance + _CONTRAST**2 + 12 * _dot(stray, stray))
    alpha += trust * ((1.25 * share - 0.15).clip(0, 1) - alpha)
    alpha = (1.3 * alpha - 0.18).clip(0, 1)
    mixed = np.minimum(alpha, alpha + trust * (share.clip(0, 1) - alpha))[:, None]
    colour = front + mixed**2 * (seen - back - mixed * apart)
    pixels = (np.column_stack([colour, 255 * alpha]) + 0.5).clip(0, 255).astype(np.uint8)
    result.view(np.uint32).put(edge, pixels.view(np.uint32))
    return cv2.insertChannel(
        cv2.GaussianBlur(cv2.extractChannel(result, 3), (3, 3), 0.7), result, 3
    )


def _dot(a: Floats, b: Floats) -> Floats:
    return np.einsum("ij,ij->i", a, b)
