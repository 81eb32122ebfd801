"""What a frontalization returns."""

import math
import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from PIL import Image

from enface.arrays import Floats, Pixels
from enface.errors import ModelError
from enface.faces.align import ARCFACE, Alignment
from enface.faces.crop import compose, transform, zooming
from enface.media.write import encode, suffix_of, write_image
from enface.portrait.drawing import Drawing, Layers
from enface.portrait.finish import PLAIN, on_background
from enface.portrait.found import Box, Pose
from enface.portrait.mapping import Mapping
from enface.portrait.provenance import Provenance

CROPS = {"arcface": ARCFACE}


def _aligned(image: Pixels, alignment: Alignment, five: Floats) -> Image.Image:
    """Cut out at the image's own scale and then reduced: a bilinear pass would halve the detail."""
    matrix, side = alignment.matrix(five), alignment.side
    factor = math.ceil(1 / np.linalg.norm(matrix[0, :2]))
    matrix, size = compose(zooming(factor), matrix), (factor * side, factor * side)
    large = cv2.warpAffine(image, matrix, size, None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    return Image.fromarray(large).resize((side, side), Image.Resampling.LANCZOS)


def _points(points: ArrayLike) -> Floats:
    array = np.asarray(points, float)
    if array.size and array.shape[1:] != (2,):
        raise ValueError(f"points must be N x 2, not {array.shape}")
    return array.reshape(-1, 2)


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
        """The matte, landmarks and provenance. Raises `ModelError` for a paper's model."""
        if self.drawing.layers is None:
            raise ModelError("this model paints the whole picture, and has no matte or provenance")
        return self.drawing.layers

    @property
    def landmarks(self) -> Floats:
        """101 x 2, in this image's pixels, in the order of `DetectedFace.landmarks`."""
        return transform(self._cropping, self.layers.landmarks)

    @property
    def matte(self) -> Pixels:
        """Of this image's size: 255 on the person, and 0 off them."""
        matrix, size = self._cropping, self.image.size
        return cv2.warpAffine(self.layers.matte, matrix, size, borderMode=cv2.BORDER_REPLICATE)

    def from_photo(self, points: ArrayLike) -> Floats:
        """Points of the photo (N x 2) in this image. NaN for those that it does not show."""
        return transform(self._cropping, self._mapping.from_photo(_points(points)))

    def to_photo(self, points: ArrayLike) -> Floats:
        """Points of this image (N x 2) in the photo. A hidden one lands on what hides it."""
        drawn = transform(cv2.invertAffineTransform(self._cropping), _points(points))
        return self._mapping.to_photo(drawn)

    @property
    def _cropping(self) -> Floats:
        """2 x 3: from the portrait as drawn to this image."""
        if self.finish is None:
            raise ValueError("a pasted photo or an explanation has no landmarks, matte or mapping")
        return CROPS[crop].matrix(self.drawing.five) if (crop := self.finish[1]) else np.eye(2, 3)

    @property
    def _mapping(self) -> Mapping:
        if len(self.drawing.weights) > 1:
            raise ValueError("a portrait of several views has no one photo to map to")
        return self.layers.mapping

    def provenance(self) -> Provenance:
        """Which parts were seen, mirrored or invented. It maps the portrait as first drawn."""
        matte, _, origin, *_ = self.layers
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

    def save(self, file: str | os.PathLike[str] | BinaryIO, format: str | None = None) -> None:
        """Write a PNG, JPEG, WebP, AVIF or TIFF file, marked as synthesised.

        A path's suffix gives the format. An open file gets `format`, or else PNG.

        Raises:
            OutputError: The format is none of these, or the path cannot be written.
        """
        if not isinstance(file, str | os.PathLike):
            file.write(self.to_bytes(format or "png"))
        elif format is not None:
            raise ValueError("a path's suffix gives its format; `format` is for an open file")
        else:
            write_image(self.image, Path(file), self.facts())

    def to_bytes(self, format: str = "png") -> bytes:
        """The content of a file in one of the formats of `save`."""
        return encode(self.image, suffix_of(format, self.image.mode == "RGBA"), self.facts())

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Pixels:
        return np.array(self.image, dtype)

    def facts(self) -> dict[str, Any]:
        """What the file notes about the portrait."""
        where = {"box": self.box._asdict(), "pose": self.pose._asdict()}
        return {"face": self.face, "faces": self.faces, **where, "confidence": self.confidence}

    def _repr_png_(self) -> bytes:
        return encode(self.image)


class UsedView(NamedTuple):
    """A photo or frame that went into a fused portrait."""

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
        """For a caption: the file's name, and a frame's time."""
        name = Path(self.source).name if isinstance(self.source, str) else f"image {self.source}"
        return name if self.time is None else f"{name} at {self.time:.1f} s"


class Dropped(NamedTuple):
    """An input, frame or face that was left out of a fused portrait, and why."""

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
