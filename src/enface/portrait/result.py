"""What a frontalization returns."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from enface.faces.crop import Pyramid
from enface.faces.head import Head
from enface.media.write import encode, write_image


class Box(NamedTuple):
    """A face from forehead to chin, in pixels of the photo after its EXIF rotation."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, head: Head, photo: Pyramid) -> "Box":
        points = head.points[:, :2].clip(0, photo.levels[0].shape[1::-1]).round().astype(int)
        return cls(*points.min(0).tolist(), *points.max(0).tolist())


class Pose(NamedTuple):
    """Degrees. Positive: the nose points to the photo's right, up, and the head leans clockwise."""

    yaw: float
    pitch: float
    roll: float

    @classmethod
    def of(cls, head: Head) -> "Pose":
        return cls(*(round(math.degrees(angle), 1) for angle in head.angles))


@dataclass(frozen=True)
class Portrait:
    """A synthesised frontal portrait, and the face in the photo that it was made from.

    Attributes:
        image: The RGB portrait.
        box: Where the face is in the photo.
        pose: How the head is turned in the photo.
        face: The face's number: 1 is the largest.
        faces: How many faces were found.
    """

    image: Image.Image = field(repr=False)
    box: Box
    pose: Pose
    face: int
    faces: int

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a PNG, JPEG, WebP, AVIF or TIFF file, marked as synthesised.

        Raises:
            OutputError: The suffix is none of these, or the file cannot be written.
        """
        write_image(self.image, Path(path), self.facts())

    def facts(self) -> dict[str, Any]:
        """What the file notes about the portrait."""
        where = {"box": self.box._asdict(), "pose": self.pose._asdict()}
        return {"face": self.face, "faces": self.faces, **where}

    def _repr_png_(self) -> bytes:
        return encode(self.image)


class UsedView(NamedTuple):
    source: str | int
    """The path, or the position among the inputs of an image that has none."""
    time: float | None
    """Seconds, for a video's frame."""
    face: int
    box: Box
    pose: Pose
    weight: float
    """Its share of the face. A portrait's weights sum to 1."""


class Dropped(NamedTuple):
    source: str | int
    time: float | None
    face: int | None
    """None where the whole input is meant."""
    reason: str
    failed: bool = False
    """Whether the input could not be read."""


@dataclass(frozen=True)
class FusedPortrait(Portrait):
    """A set's portrait. `box` and `pose` are the heaviest view's; `face(s)` count people.

    Attributes:
        views: The views that were used, heaviest first.
        dropped: Every other face and input, with the reason.
    """

    views: tuple[UsedView, ...]
    dropped: tuple[Dropped, ...] = field(repr=False)

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"fused": len(self.views)}
