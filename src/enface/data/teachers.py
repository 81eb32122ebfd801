"""The third-party models that label training data. None of them is needed to run enface."""

from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter

from enface.arrays import Floats, Pixels
from enface.data.prepared import RECOGNISER
from enface.errors import ModelError
from enface.faces import landmarks
from enface.faces.crop import Pyramid, compose, mirroring
from enface.faces.geometry import uncrop
from enface.faces.head import FLIP, Head, Placement
from enface.faces.other_detectors import YuNet, on_canvas

YUNET = "yunet_n_dynamic.onnx"
MESH = "mediapipe_face_landmark.tflite"
CANONICAL_FACE = "mediapipe_canonical_face.obj"
MATTE = "mediapipe_selfie_segmentation.tflite"
ICT_HEAD = "ict_head.npz"

_MESH_SIZE, _MESH_SPAN = 192, 26.0
_MESH_TO_HEAD_SPACE = np.array([0.0, 1.6, -0.6])


class _Lite:
    """A TensorFlow Lite model that takes one RGB image in 0..1."""

    def __init__(self, path: Path) -> None:
        self.model = Interpreter(str(path), num_threads=1)
        self.model.allocate_tensors()

    def __call__(self, image: Pixels) -> list[Floats]:
        pixels = image[None].astype(np.float32) / 255
        self.model.set_tensor(self.model.get_input_details()[0]["index"], pixels)
        self.model.invoke()
        return [self.model.get_tensor(out["index"]) for out in self.model.get_output_details()]


class Teachers:
    """YuNet finds a face, the MediaPipe mesh measures it, and selfie segmentation mattes it."""

    def __init__(self, folder: Path) -> None:
        needed = (YUNET, MESH, CANONICAL_FACE, MATTE, ICT_HEAD, RECOGNISER)
        if missing := [name for name in needed if not (folder / name).is_file()]:
            raise ModelError(f"{folder}: lacks the teachers {', '.join(missing)}")
        self._yunet = YuNet(folder / YUNET)
        self._mesh, self._matte = _Lite(folder / MESH), _Lite(folder / MATTE)
        lines = (folder / CANONICAL_FACE).read_text().splitlines()
        vertices = np.array([line.split()[1:] for line in lines if line.startswith("v ")], float)
        side = list(landmarks.SIDE)
        partners = np.linalg.norm(vertices[side, None] * FLIP - vertices, axis=2).argmin(1)
        self._vertices = [*landmarks.MIDLINE, *side, *partners]
        self.mean = vertices[self._vertices] * [1, -1, -1] + _MESH_TO_HEAD_SPACE

    def detect(self, image: Pixels, canvas: int = 192) -> Floats:
        """One row a face: x, y, width, height, score."""
        return on_canvas(self._yunet, Pyramid(image), canvas)

    def is_face_free(self, image: Pixels) -> bool:
        return not (self.detect(image, 480)[:, 4] > 0.7).any()

    def measure(self, image: Pixels, face: Floats) -> tuple[Head, float]:
        """The head of a detected face, and its doubt: centimetres between two mirrored readings."""
        pyramid = Pyramid(image)
        place = Placement.of_box(face)
        for _ in range(2):
            place = self._mesh_placement(Head.fit(self._read(pyramid, place), self.mean))
        plain, flipped = self._read(pyramid, place), self._read(pyramid, place, flip=True)
        head = Head.fit((plain + flipped) / 2, self.mean)
        return head, float(np.linalg.norm((plain - flipped)[:, :2], axis=1).mean() / head.scale)

    def matte(self, image: Pixels) -> Floats:
        """Where a 256 x 256 image shows a person, in 0..1."""
        return self._matte(image)[0][0, ..., 0]

    @staticmethod
    def _mesh_placement(head: Head) -> Placement:
        points = head.points[:, :2]
        return Placement((points.min(0) + points.max(0)) / 2, head.scale, head.angles[2])

    def _read(self, pyramid: Pyramid, place: Placement, flip: bool = False) -> Floats:
        matrix = place.crop(_MESH_SIZE, _MESH_SPAN)
        if flip:
            matrix = compose(mirroring(_MESH_SIZE), matrix)
        crop = pyramid.crop(matrix, _MESH_SIZE, cv2.BORDER_REPLICATE)
        mesh = self._mesh(crop)[0].reshape(-1, 3)[self._vertices]
        return uncrop(mesh - [0.5, 0.5, 0], matrix)
