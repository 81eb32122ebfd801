"""One face shape for a set, and the shift that brings each view's portrait to it."""

from collections.abc import Sequence

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.head import Head, mirrored
from enface.faces.surface import SPAN, frame, spread, to_pixels

BEND = 40
"""The size of the maps of shifts."""


def bends(heads: Sequence[Head]) -> tuple[Floats, Floats]:
    """The common landmarks (N x 2), and for each view where to sample it, in half frames.

    Frontal views, the sides that are seen, and the first view count for most.
    """
    seen = np.array([1 - 0.6 * (h.rotation[2, 0] * h.shape[:, :1] - 1) for h in heads]).clip(
        0.05, 1
    )
    # A view's portrait has the mirror image of its near side where the far side is hidden.
    own = np.array([(h.shape, mirrored(h.shape)) for h in heads])[..., :2]
    shapes = seen * own[:, 0] + (1 - seen) * own[:, 1]
    votes = np.exp([-head.turn / 15 + (number == 0) for number, head in enumerate(heads)])
    weights = seen * votes[:, None, None]
    common = (weights * shapes).sum(0) / weights.sum(0)
    # A turned view's portrait is already part of the way to its true shape.
    shares = np.interp([head.turn for head in heads], (15, 40), (1, 0.7))[:, None, None]
    shifts = spread(common, np.hstack([*shares * (shapes - common)]) * 2 / SPAN, BEND, slack=0.5)
    return common, np.stack(np.dsplit(shifts, len(heads)))


def bent(image: Pixels, shifts: Floats, size: int) -> Pixels:
    """A picture of the frontal frame at `size`, read at shifts (M x M x 2) in half frames."""
    at = to_pixels(frame(size) + SPAN / 2 * cv2.resize(shifts, (size, size)), len(image))
    return cv2.remap(image, at, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
