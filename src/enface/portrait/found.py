"""A face as it is found in a photo."""

import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from enface.arrays import Floats
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.head import Head


class Box(NamedTuple):
    """A face from forehead to chin, in pixels of the photo after its EXIF rotation."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, head: Head, photo: Pyramid) -> "Box":
        """Around the landmarks, and within the photo."""
        points = head.points[:, :2].clip(0, photo.size).round().astype(int)
        return cls(*points.min(0).tolist(), *points.max(0).tolist())


class Pose(NamedTuple):
    """Degrees. Positive: the nose points to the photo's right, up, and the head leans clockwise."""

    yaw: float
    pitch: float
    roll: float

    @classmethod
    def of(cls, head: Head) -> "Pose":
        return cls(*(round(math.degrees(angle), 1) for angle in head.angles))


@dataclass(frozen=True, eq=False)
class DetectedFace:
    """One face of a photo. Points are (x, y), and the first pixel's centre is (0, 0).

    Attributes:
        landmarks: 101 x 2, hidden ones too.
        confidence: From 0 to 1: the likeness to expect of its portrait.
    """

    box: Box
    pose: Pose
    landmarks: Floats = field(repr=False)
    confidence: float

    @property
    def five(self) -> Floats:
        """5 x 2: the eyes, the nose's tip and the mouth's corners, as ArcFace orders them."""
        return five_points(self.landmarks)

    def facts(self) -> dict[str, Any]:
        """As `enface detect` prints it."""
        where = {"box": self.box._asdict(), "pose": self.pose._asdict()}
        points = {"five": listed(self.five), "landmarks": listed(self.landmarks)}
        return where | {"confidence": self.confidence} | points


def listed(points: Floats) -> list[Any]:
    """For JSON: to a tenth of a pixel, with None for NaN."""
    return np.where(np.isnan(points), np.array(None), points.astype(float).round(1)).tolist()
