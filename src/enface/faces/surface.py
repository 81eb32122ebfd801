"""Dense geometry: the depth of a head behind each pixel of its frontal view."""

import threading
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

from enface.arrays import Floats

SPAN = 30.0
"""The width and height of the frontal frame, in centimetres around the head's origin."""

DEPTH_SIDE = 160
"""The size of the mean head's depth map."""

_KNOTS = 48
_BLAS, _BLAS_LOCK = ThreadpoolController().select(user_api="blas"), threading.Lock()
"""Its limit holds for the whole process, so one thread at a time sets and restores it."""


@cache
def frame(size: int) -> Floats:
    """The head-space (x, y) of each pixel of the frontal frame: size x size x 2."""
    line = ((np.arange(size, dtype=np.float32) + 0.5) / size - 0.5) * SPAN
    return np.dstack(np.meshgrid(line, line))


def to_pixels(xy: Floats, size: int) -> Floats:
    """Head-space (x, y) as pixel coordinates of the frontal frame."""
    return ((xy / SPAN + 0.5) * size - 0.5).astype(np.float32)


def spread(anchors: Floats, values: Floats, size: int, slack: float = 0.05) -> Floats:
    """A smooth map over the frame that takes `values` (N x C) at head-space `anchors` (N x 2).

    A radial basis fit with the kernel -r, which levels off away from the anchors. BLAS's threads
    are kept asleep, since they would spin on other photos' cores.
    """
    anchors = anchors.astype(np.float32)
    count = len(anchors)
    system = np.ones((count + 1, count + 1))
    system[:count, :count] = slack * np.eye(count) - _distances(anchors, anchors)
    system[count, count] = 0
    with _BLAS_LOCK, _BLAS.limit(limits=1):
        weights = np.linalg.solve(system, np.pad(values, ((0, 1), (0, 0)))).astype(np.float32)
    knots = weights[count] - _distances(frame(_KNOTS), anchors) @ weights[:count]
    return cv2.resize(knots, (size, size))


def _distances(a: Floats, b: Floats) -> Floats:
    """All pairs, as one matrix product: |a - b|² = |a|² - 2ab + |b|²."""
    lengths = np.einsum("...i,...i->...", a, a)[..., None]
    rows = np.concatenate([a, lengths, np.ones_like(lengths)], -1)
    columns = np.vstack([-2 * b.T, np.ones_like(b[:, 0]), np.einsum("ij,ij->i", b, b)])
    squares = rows @ columns
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def sample(image: Floats, xy: Floats) -> Floats:
    """A map over the frame, read at head-space points (rows x columns x 2)."""
    at = to_pixels(xy, len(image))
    return cv2.remap(image, at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@dataclass(frozen=True)
class MeanHead:
    """The average head: its landmarks (N x 3), and its depth over the frontal frame."""

    shape: Floats
    depth: Floats

    def surface(self, shape: Floats, size: int) -> Floats:
        """The head with these landmarks, as a head-space point for each frontal pixel."""
        offsets = self.shape - shape
        offsets[:, 2] = shape[:, 2] - sample(self.depth, self.shape[None, :, :2])[0]
        bend = spread(shape[:, :2], offsets, size)
        depth = sample(self.depth, frame(size) + bend[..., :2]) + bend[..., 2]
        return np.dstack([frame(size), depth])
