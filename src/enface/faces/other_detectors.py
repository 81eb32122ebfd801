"""Other makers' detectors, from their own files. They propose; the geometry network measures."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.errors import ModelError
from enface.faces.crop import Pyramid
from enface.faces.head import Placement
from enface.faces.mtcnn import Mtcnn, strongest
from enface.zoo.hub import HubFile, digest_of, locate
from enface.zoo.models import Session

Boxes = Callable[[Pixels], Floats]
"""From a square RGB image to one row a face: x, y, width, height, score."""

_CANVASES = (256, 640)
_STRIDES = {6: (8, 16, 32), 9: (8, 16, 32), 10: (8, 16, 32, 64, 128), 15: (8, 16, 32, 64, 128)}


class YuNet:
    """The YuNet detector, run by OpenCV."""

    def __init__(self, path: Path, device: str = "cpu", threads: int = 0) -> None:
        self._path, self._lock = path, threading.Lock()
        try:
            self._net = cv2.FaceDetectorYN.create(str(path), "", (320, 320), 0.5)
            self(np.zeros((320, 320, 3), np.uint8))
        except cv2.error as error:
            raise ModelError(f"{path}: cannot be loaded as YuNet") from error

    def __call__(self, image: Pixels) -> Floats:
        with self._lock:
            self._net.setInputSize(image.shape[:2])
            faces = self._net.detect(image[..., ::-1].copy())[1]
        return np.zeros((0, 5)) if faces is None else faces[:, [0, 1, 2, 3, 14]]


class Scrfd:
    """InsightFace's ONNX detectors: SCRFD, and the `det_*.onnx` files that it calls RetinaFace."""

    def __init__(self, path: Path, device: str, threads: int) -> None:
        self._session = Session(path, device, threads)

    def __call__(self, image: Pixels) -> Floats:
        fixed = next(iter(self._session.inputs.values()))[-1]
        side = fixed if isinstance(fixed, int) else len(image)
        planes = (cv2.resize(image, (side, side)).astype(np.float32) - 127.5) / 128
        outputs = self._session(planes.transpose(2, 0, 1)[None])
        if not (strides := _STRIDES.get(len(outputs))):
            raise ModelError(f"{self._session.path}: not one of InsightFace's detectors")
        rows = []
        for level, stride in enumerate(strides):
            scores, reach = outputs[level].ravel(), outputs[level + len(strides)].reshape(-1, 4)
            across, found = side // stride, np.flatnonzero(scores > 0.5)
            cells = np.column_stack(np.divmod(found // (len(scores) // across**2), across)[::-1])
            before, after = np.hsplit(reach[found], 2)
            boxes = np.hstack([cells - before, before + after]) * stride * len(image) / side
            rows.append(np.column_stack([boxes, scores[found]]))
        return strongest(np.vstack(rows), 0.4)


@dataclass(frozen=True)
class DetectorRecord:
    """How another maker's detector is loaded, and where its weights come from."""

    load: Callable[[Path, str, int], Boxes]
    source: str
    licence: str
    file: HubFile | None = None


_INSIGHTFACE = DetectorRecord(
    Scrfd, "github.com/deepinsight/insightface", "non-commercial research"
)
DETECTORS = {
    "yunet": DetectorRecord(
        YuNet,
        "huggingface.co/opencv/face_detection_yunet",
        "MIT",
        HubFile(
            "opencv/face_detection_yunet",
            "face_detection_yunet_2023mar.onnx",
            0.2,
            "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
        ),
    ),
    "scrfd": _INSIGHTFACE,
    "retinaface": _INSIGHTFACE,
    "mtcnn": DetectorRecord(Mtcnn, "github.com/timesler/facenet-pytorch", "MIT"),
}


def on_canvas(boxes: Boxes, image: Pyramid, canvas: int, share: float = 0.7) -> Floats:
    """A detector's rows for a photo that fills a share of the canvas: tight crops need a border."""
    zoom, margin = share * canvas / max(image.size), (1 - share) / 2 * canvas
    rows = boxes(image.crop(np.array([[zoom, 0, margin], [0, zoom, margin]]), canvas))
    return np.column_stack([(rows[:, :4] - [margin, margin, 0, 0]) / zoom, rows[:, 4]])


@dataclass(frozen=True)
class OtherDetector:
    """Another maker's detector, with the SHA-256 of its weights."""

    boxes: Boxes
    digest: str

    def propose(self, image: Pyramid) -> list[Placement]:
        """Best first."""
        rows = np.vstack([on_canvas(self.boxes, image, canvas, 0.8) for canvas in _CANVASES])
        return [Placement.of_box(row) for row in strongest(rows, 0.4)]


def open_detector(spec: str, device: str, threads: int) -> OtherDetector:
    """The detector that `NAME` or `NAME:PATH` names."""
    if not (record := DETECTORS.get(spec.partition(":")[0])):
        raise ModelError(
            f"{spec}: give a detector as NAME:PATH, with one of {', '.join(DETECTORS)}"
        )
    path = locate(spec, record.file, record.source)
    files = sorted(path.glob("*.onnx")) if path.is_dir() else [path]
    digest = " ".join(map(digest_of, files))
    return OtherDetector(record.load(path, device, threads), digest)
