"""What a frontalization returns."""

import math
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import cv2
import numpy as np
from PIL import Image

from enface.arrays import Floats, Pixels
from enface.errors import ModelError
from enface.faces.align import ARCFACE, Alignment
from enface.faces.crop import Pyramid, compose, zooming
from enface.faces.head import Head
from enface.media.write import encode, write_image
from enface.portrait.drawing import Drawing, Layers
from enface.portrait.finish import PLAIN, on_background
from enface.portrait.provenance import Provenance

CROPS = {"arcface": ARCFACE}


def _aligned(image: Pixels, alignment: Alignment, five: Floats) -> Image.Image:
    """Cut out at the image's own scale and then reduced: a bilinear pass would halve the detail."""
    matrix, side = alignment.matrix(five), alignment.side
    factor = math.ceil(1 / np.linalg.norm(matrix[0, :2]))
    matrix, size = compose(zooming(factor), matrix), (factor * side, factor * side)
    large = cv2.warpAffine(image, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return Image.fromarray(large).resize((side, side), Image.Resampling.LANCZOS)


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
        confidence: From 0 to 1: the likeness to expect, lowered where a defect is likely.
    """

    image: Image.Image = field(repr=False)
    box: Box
    pose: Pose
    face: int
    faces: int
    confidence: float
    drawing: Drawing = field(repr=False, compare=False)
    finish: tuple[str, str | None] | None = field(default=(PLAIN, None), repr=False, kw_only=True)
    """The image's background and crop. None if it is a whole photo, or an explanation."""

    def finished(self, background: str | None = None, crop: str | None = None) -> Self:
        """A copy on another background, as `--background` takes it, or cropped for "arcface".

        What is not given stays as it is.

        Raises:
            ModelError: A background was asked of one of the papers' models, which have no matte.
        """
        if self.finish is None:
            raise ValueError("a pasted photo or an explanation takes no other background or crop")
        background = self.finish[0] if background is None else background
        crop = self.finish[1] if crop is None else crop
        if crop is not None and crop not in CROPS:
            raise ValueError(f"a crop is one of {', '.join(CROPS)}, not {crop!r}")
        image = self.drawing.image
        if background != PLAIN:
            image = on_background(image, self.layers, background)
        done = _aligned(image, CROPS[crop], self.drawing.five) if crop else Image.fromarray(image)
        return replace(self, image=done, finish=(background, crop))

    @property
    def layers(self) -> Layers:
        if self.drawing.layers is None:
            raise ModelError("this model paints the whole picture, and has no matte or provenance")
        return self.drawing.layers

    def provenance(self) -> Provenance:
        """Which parts were seen, mirrored or invented. It maps the portrait as first drawn."""
        matte, _, origin, _ = self.layers
        if origin is None:
            raise ModelError("this model's file tells no provenance; `enface export` its run again")
        return Provenance.of(origin, matte)

    def explained(self) -> Self:
        """A copy whose image shows the provenance, with a key."""
        title = f"Synthesised. Confidence {self.confidence:.2f}"
        picture = self.provenance().picture(self.drawing.image, self._view_names(), title)
        return replace(self, image=picture, finish=None)

    def _view_names(self) -> list[str]:
        return []

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a PNG, JPEG, WebP, AVIF or TIFF file, marked as synthesised.

        Raises:
            OutputError: The suffix is none of these, or the file cannot be written.
        """
        write_image(self.image, Path(path), self.facts())

    def facts(self) -> dict[str, Any]:
        """What the file notes about the portrait."""
        where = {"box": self.box._asdict(), "pose": self.pose._asdict()}
        return {"face": self.face, "faces": self.faces, **where, "confidence": self.confidence}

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

    @property
    def name(self) -> str:
        name = Path(self.source).name if isinstance(self.source, str) else f"image {self.source}"
        return name if self.time is None else f"{name} at {self.time:.1f} s"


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

    def _view_names(self) -> list[str]:
        return [view.name for view in self.views]
