"""Find an eye's lids and iris with the eye network."""

from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import five_points
from enface.faces.crop import Pyramid, compose, mirroring, transform
from enface.faces.head import Placement
from enface.zoo.models import Network

EYE_SIDE, EYE_SPAN = 40, 5.0
"""The network's crop, in pixels and in centimetres."""
LID_POINTS, EYE_POINTS = 16, 21
"""The lower lid from the outer corner to the inner, the upper lid back, then the iris's centre and
four points of its edge."""


class Eye(NamedTuple):
    """In the pixels of an image."""

    lids: Floats
    """16 x 2, around the opening."""
    iris: Floats
    radius: float

    @classmethod
    def of(cls, points: Floats) -> "Eye":
        """From one eye's 21 x 2 points: the lids, the iris's centre, and four on its edge."""
        iris, *edge = points[LID_POINTS:]
        return cls(points[:LID_POINTS], iris, float(np.linalg.norm(edge - iris, axis=1).mean()))

    @property
    def middle(self) -> Floats:
        """Halfway between the corners."""
        return (self.lids[0] + self.lids[8]) / 2

    @property
    def opening(self) -> float:
        """The gap between the lids, in iris radii."""
        return float(np.linalg.norm(self.lids[4] - self.lids[12])) / self.radius


def eye_crops(landmarks: Floats, scale: float, roll: float, side: int, span: float) -> list[Floats]:
    """The 2 x 3 matrices to crops of both eyes. The second is mirrored, to look like the first."""
    left, right = (Placement(at, scale, roll).crop(side, span) for at in five_points(landmarks)[:2])
    return [left, compose(mirroring(side), right)]


def find_eyes(network: Network, image: Pixels, landmarks: Floats, scale: float) -> list[Eye]:
    """Both eyes of an upright face, the image's left first. `scale` is in pixels a centimetre."""
    matrices, pyramid = eye_crops(landmarks, scale, 0, EYE_SIDE, EYE_SPAN), Pyramid(image)
    (found,) = network(np.stack([pyramid.crop(matrix, EYE_SIDE) for matrix in matrices]))
    return [
        Eye.of(transform(cv2.invertAffineTransform(matrix), points))
        for matrix, points in zip(matrices, found, strict=True)
    ]
