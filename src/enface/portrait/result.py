"""What a frontalization returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from enface.media.write import encode, write_image


class Box(NamedTuple):
    """A face from forehead to chin, in pixels of the photo after its EXIF rotation."""

    left: int
    top: int
    right: int
    bottom: int


class Pose(NamedTuple):
    """Degrees. Positive: the nose points to the photo's right, up, and the head leans clockwise."""

    yaw: float
    pitch: float
    roll: float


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
        write_image(self.image, Path(path))

    def _repr_png_(self) -> bytes:
        return encode(self.image)
