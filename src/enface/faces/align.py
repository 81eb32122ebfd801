"""Five-point alignment: the crops that recognisers and the papers' networks take."""

from dataclasses import dataclass

import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import Pyramid, similarity
from enface.faces.landmarks import FIVE


@dataclass(frozen=True)
class Alignment:
    """A square crop, and where it puts the eyes, the nose and the mouth corners, left first."""

    side: int
    points: tuple[tuple[float, float], ...]

    def matrix(self, five: Floats) -> Floats:
        """The least-squares similarity (2 x 3) from an image with these five points to the crop."""
        return similarity(five, np.array(self.points))

    def crop(self, image: Pyramid, five: Floats) -> Pixels:
        """`side` x `side` RGB, of the face with these five points (5 x 2, in pixels)."""
        return image.crop(self.matrix(five), self.side)


def five_points(landmarks: Floats) -> Floats:
    """The five points (5 x 2) among all the landmarks."""
    return FIVE @ landmarks[:, :2]


def symmetric(
    side: int, eyes: tuple[float, float], nose: float, mouth: tuple[float, float]
) -> Alignment:
    """From shares of the side: the eyes' and the mouth's width and height, and the nose's."""
    pairs = [[(0.5 - width / 2, y), (0.5 + width / 2, y)] for width, y in (eyes, mouth)]
    shares = [*pairs[0], (0.5, nose), *pairs[1]]
    return Alignment(side, tuple((side * x, side * y) for x, y in shares))


ARCFACE = Alignment(
    112,
    (
        (38.2946, 51.6963),
        (73.5318, 51.5014),
        (56.0252, 71.7366),
        (41.5493, 92.3655),
        (70.7299, 92.2041),
    ),
)
PAPER = Alignment(128, tuple((x + 8, y) for x, y in ARCFACE.points))
"""What both papers' networks take and make."""
TIGHT = symmetric(128, (0.36705, 0.46157), 0.64051, (0.30397, 0.82469))
"""Intel's recogniser's, and the built-in one's."""
