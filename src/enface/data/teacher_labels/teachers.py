"""The third-party models that label training data. None of them is needed to run enface."""

import math
from pathlib import Path

import cv2
import numpy as np
from ai_edge_litert.interpreter import Interpreter
from scipy.special import expit

from enface.arrays import Floats, Pixels
from enface.data.teacher_labels.prepared import RECOGNISER
from enface.errors import ModelError
from enface.faces import landmarks
from enface.faces.crop import Pyramid, compose, mirroring, transform
from enface.faces.eyes import LID_POINTS, eye_crops
from enface.faces.geometry import uncrop
from enface.faces.head import FLIP, Head, Placement
from enface.faces.other_detectors import YuNet, on_canvas

YUNET = "yunet_n_dynamic.onnx"
MESH = "mediapipe_face_landmark.tflite"
CANONICAL_FACE = "mediapipe_canonical_face.obj"
MATTE = "mediapipe_selfie_segmentation.tflite"
SECOND_MATTE = "portrait_deeplab_513.tflite"
HAIR = "mediapipe_hair_segmentation.tflite"
IRIS = "mediapipe_iris_landmark.tflite"
ICT_HEAD = "ict_head.npz"

_MESH_SIZE, _MESH_SPAN = 192, 26.0
_IRIS_SIZE, _IRIS_SPANS = 64, (6.2, 7.2)
_MESH_TO_HEAD_SPACE = np.array([0.0, 1.6, -0.6])


class Lite:
    """A TensorFlow Lite model that takes one RGB image, with levels from `black` to 1."""

    def __init__(self, path: Path, black: float = 0) -> None:
        self.model, self._black = Interpreter(str(path), num_threads=1), black
        self.model.allocate_tensors()

    def __call__(self, image: Pixels) -> list[Floats]:
        """The image is stretched to the model's size. Any further channel is zero."""
        (wanted,) = self.model.get_input_details()
        pixels = np.zeros(wanted["shape"], np.float32)
        pixels[0, ..., :3] = cv2.resize(image, pixels.shape[1:3]) / np.float32(255)
        self.model.set_tensor(wanted["index"], self._black + (1 - self._black) * pixels)
        self.model.invoke()
        return [self.model.get_tensor(out["index"]) for out in self.model.get_output_details()]


class Teachers:
    """YuNet finds a face, a mesh measures it, and others segment it or read its eyes."""

    def __init__(self, folder: Path) -> None:
        needed = (
            YUNET,
            MESH,
            CANONICAL_FACE,
            MATTE,
            SECOND_MATTE,
            HAIR,
            IRIS,
            ICT_HEAD,
            RECOGNISER,
        )
        if missing := [name for name in needed if not (folder / name).is_file()]:
            raise ModelError(f"{folder}: lacks the teachers {', '.join(missing)}")
        self._yunet = YuNet(folder / YUNET)
        self._mesh, self._matte = Lite(folder / MESH), Lite(folder / MATTE)
        self._second_matte, self._hair = Lite(folder / SECOND_MATTE, -1), Lite(folder / HAIR)
        self._iris = Lite(folder / IRIS)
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
        """Where an image shows a person, in 0..1."""
        return cv2.resize(self._matte(image)[0][0, ..., 0], image.shape[1::-1])

    def second_matte(self, image: Pixels) -> Floats:
        """The same by another model, which takes seventy times as long."""
        return _second_class(self._second_matte(image)[0], image)

    def hair(self, image: Pixels) -> Floats:
        """Where an image shows hair, in 0..1."""
        return _second_class(self._hair(image)[0], image)

    def eyes(self, image: Pixels, head: Head) -> Floats:
        """The points of both eyes in the image, 2 x 21 x 2, as the mean of two readings."""
        pyramid, readings = Pyramid(image), []
        for span in _IRIS_SPANS:
            for matrix in eye_crops(head.points, head.scale, head.angles[2], _IRIS_SIZE, span):
                around, iris = (
                    x.reshape(-1, 3) for x in self._iris(pyramid.crop(matrix, _IRIS_SIZE))
                )
                points = np.vstack([around[:9], around[LID_POINTS - 1 : 8 : -1], iris])[:, :2]
                readings.append(transform(cv2.invertAffineTransform(matrix), points - 0.5))
        return np.reshape(readings, (len(_IRIS_SPANS), 2, -1, 2)).mean(0)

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


def _second_class(logits: Floats, image: Pixels) -> Floats:
    """From two logits a pixel of a square, the second's probability at the image's size."""
    side = math.isqrt(logits.size // 2)
    chance = expit(np.diff(logits.reshape(side, side, 2)))
    return cv2.resize(chance, image.shape[1::-1], interpolation=cv2.INTER_AREA)
