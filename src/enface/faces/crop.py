"""Cut pieces out of an image without aliasing."""

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.media.jpeg import Jpeg
from enface.media.read import ImageSource, in_hand, read_image

OUTSIDE = (128, 128, 128, 0)
"""What the networks see beyond the edge of a photo."""


def warp(image: Pixels, matrix: Floats, size: int, border: int = cv2.BORDER_CONSTANT) -> Pixels:
    """A square crop through a 2 x 3 matrix from the image to the crop."""
    return cv2.warpAffine(image, matrix, (size, size), borderMode=border, borderValue=OUTSIDE)


def transform(matrix: Floats, points: Floats) -> Floats:
    """Points (... x 2) through a 2 x 3 matrix."""
    return points @ matrix[:, :2].T + matrix[:, 2]


def compose(second: Floats, first: Floats) -> Floats:
    """The 2 x 3 matrix that applies `first`, then `second`."""
    return second @ np.vstack([first, [0, 0, 1]])


def similarity(points: Floats, wanted: Floats) -> Floats:
    """The 2 x 3 turn, zoom and shift that bring points (N x 2) nearest to `wanted`."""
    start, end = points @ [1, 1j], wanted @ [1, 1j]
    centred = start - start.mean()
    turn = np.vdot(centred, end) / np.vdot(centred, centred)
    shift = end.mean() - turn * start.mean()
    return np.array([[turn.real, -turn.imag, shift.real], [turn.imag, turn.real, shift.imag]])


def zooming(factor: float) -> Floats:
    """The 2 x 3 matrix from an image to its copy resized by `factor`."""
    return np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2]])


def mirroring(width: int) -> Floats:
    """The 2 x 3 matrix from an image to its mirror image."""
    return np.array([[-1.0, 0, width - 1], [0, 1, 0]])


class Pyramid:
    """An image and its halvings, each made when first needed."""

    def __init__(self, image: Pixels | Jpeg) -> None:
        self._jpeg = image if isinstance(image, Jpeg) else None
        self._levels = {} if isinstance(image, Jpeg) else {0: image}
        self.size = image.size if isinstance(image, Jpeg) else image.shape[1::-1]
        """The whole image's width and height."""

    @classmethod
    def read(cls, source: ImageSource) -> "Pyramid":
        """As `read_image`, but a large JPEG file is decoded only as finely as it is looked at."""
        source = in_hand(source)
        return cls(Jpeg.large(source) or read_image(source))

    @property
    def whole(self) -> Pixels:
        """The image at its own size."""
        return self._halved(0)

    def level(self, zoom: float) -> tuple[Pixels, float]:
        """The level to sample for a result `zoom` times the image's size, and its own zoom."""
        index = 0
        while 0.5**index > 1.6 * zoom and min(self.size) >> index > 1:
            index += 1
        return self._halved(index), 0.5**index

    def _halved(self, times: int) -> Pixels:
        if times not in self._levels:
            if self._jpeg and times <= self._jpeg.halvings:
                self._levels[times] = self._jpeg.halved(times)
            else:
                self._levels[times] = cv2.resize(
                    self._halved(times - 1), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA
                )
        return self._levels[times]

    def crop(self, matrix: Floats, size: int, border: int = cv2.BORDER_CONSTANT) -> Pixels:
        """As `warp`, from the level that suits the matrix."""
        image, zoom = self.level(float(np.sqrt(abs(np.linalg.det(matrix[:, :2])))))
        return warp(image, compose(matrix, zooming(1 / zoom)), size, border)
