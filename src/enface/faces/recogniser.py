"""Embed faces with any ONNX recogniser."""

import numpy as np

from enface.arrays import Floats, Pixels
from enface.errors import ModelError
from enface.faces.crop import Pyramid
from enface.faces.recogniser_records import Choice
from enface.zoo.models import Session


class Recogniser:
    """An ONNX recogniser, with the alignment and scaling of its record."""

    def __init__(self, choice: Choice, device: str = "cpu", threads: int = 0) -> None:
        if choice.path.suffix.lower() != ".onnx":
            raise ModelError(
                f"{choice.path}: convert it once, with "
                f"`enface export {choice.name}:{choice.path} -o {choice.name}.onnx`"
            )
        self.choice = choice
        self.alignment = choice.record.alignment
        self.session = Session(choice.path, device, threads)
        self._mix, self._offset = choice.record.mixing()

    def embed(self, image: Pyramid, five: Floats) -> Floats:
        """The unit embedding of the face with these five points."""
        return self.read(self.alignment.crop(image, five))

    def read(self, crop: Pixels) -> Floats:
        """The same, of a crop in this recogniser's alignment."""
        planes = (crop @ self._mix.T + self._offset).transpose(2, 0, 1)
        return unit(self.session(planes[None])[0].ravel())


def unit(vectors: Floats) -> Floats:
    """Scaled to length 1 along the last axis. Zeros stay zeros."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
