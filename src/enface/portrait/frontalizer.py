"""From a photo to a portrait: find the face, bring it into the frontal frame, and finish it."""

import math
import os
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from enface.errors import NoFaceError
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.head import Head
from enface.media.read import ImageSource, name_of, read_image
from enface.portrait.result import Box, Portrait, Pose
from enface.portrait.view import WORK, View
from enface.zoo.models import load_networks

MIN_SIZE, MAX_SIZE = 32, 2048


class Frontalizer:
    """Loads the networks once, for any number of photos.

    Args:
        model: A folder made by `enface train`. Networks that it lacks are the shipped ones.
        size: The portrait's width and height, from 32 to 2048 pixels.
        device: "cpu", or "cuda" with the onnxruntime-gpu package.
        threads: Threads for each network call; 0 means one for each core.

    Example:
        >>> frontalizer = Frontalizer(size=512)
        >>> frontalizer.frontalize("photo.jpg").save("front.png")
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        size: int = 256,
        device: str = "cpu",
        threads: int = 0,
    ) -> None:
        if not isinstance(size, int | np.integer) or not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(
                f"size must be a whole number from {MIN_SIZE} to {MAX_SIZE}, not {size!r}"
            )
        networks = load_networks(None if model is None else Path(model), device, threads)
        self.size = size
        self.fingerprint = " ".join([str(size), *(network.digest for network in networks.values())])
        """Differs between frontalizers that make different portraits."""
        self._finder = Finder(networks)
        self._portrait = networks["portrait"]

    def frontalize(self, image: ImageSource, face: int = 1) -> Portrait:
        """The portrait of one face: 1 is the largest, 2 the next.

        Raises:
            ImageError: The input is not a usable image.
            NoFaceError: It has fewer than `face` faces.
        """
        if face < 1:
            raise ValueError(f"faces are numbered from 1, not {face}")
        photo, heads = self._find(image, face)
        if face > len(heads):
            raise NoFaceError(
                f"{name_of(image)}: face {face} was asked for, but only {len(heads)} found"
            )
        return self._portray(photo, heads, face)

    def frontalize_all(self, image: ImageSource) -> list[Portrait]:
        """A portrait of every face, largest first. Raises as `frontalize` does."""
        photo, heads = self._find(image, math.inf)
        return [self._portray(photo, heads, number + 1) for number in range(len(heads))]

    def _find(self, image: ImageSource, at_least: float) -> tuple[Pyramid, list[Head]]:
        photo = Pyramid(read_image(image))
        heads = self._finder.find(photo, at_least)
        if not heads:
            raise NoFaceError(f"{name_of(image)}: no face found")
        return photo, heads

    def _portray(self, photo: Pyramid, heads: list[Head], face: int) -> Portrait:
        head = heads[face - 1]
        height, width = photo.levels[0].shape[:2]
        view = View.of(head.eased(), self._finder.geometry.template, height, width)
        pixels = view.sample(photo, max(self.size, WORK))
        small = cv2.resize(pixels, (WORK, WORK), interpolation=cv2.INTER_AREA)
        (front,), _ = self._portrait(view=pixels[None], small=small[None], cues=view.cues[None])
        front = cv2.resize(front, (self.size, self.size), interpolation=cv2.INTER_AREA)
        points = head.points[:, :2].clip(0, (width, height)).round().astype(int)
        return Portrait(
            image=Image.fromarray(cv2.flip(front, 1) if view.mirrored else front),
            box=Box(*points.min(0).tolist(), *points.max(0).tolist()),
            pose=Pose(*(round(math.degrees(angle), 1) for angle in head.angles)),
            face=face,
            faces=len(heads),
        )


_shared = lru_cache(maxsize=2)(Frontalizer)


def frontalize(
    image: ImageSource,
    face: int = 1,
    *,
    model: str | os.PathLike[str] | None = None,
    size: int = 256,
    device: str = "cpu",
) -> Portrait:
    """The frontal portrait of the largest face in a photo, or of face number `face`.

    `image` is a path, the bytes of a file, a Pillow image or an RGB uint8 array. The other
    arguments and the errors are those of `Frontalizer`. The shipped networks stay loaded.

    Example:
        >>> frontalize("photo.jpg").save("front.png")
    """
    frontalizer = _shared(None, size, device) if model is None else Frontalizer(model, size, device)
    return frontalizer.frontalize(image, face)
