"""MTCNN's cascade, on the three networks that `enface export mtcnn:FOLDER` converts."""

from pathlib import Path

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.errors import ModelError
from enface.faces.crop import Pyramid
from enface.zoo.models import Network

SIDES = {"pnet": 12, "rnet": 24, "onet": 48}
_SMALLEST, _STEP = 20, 0.709


def strongest(rows: Floats, overlap: float) -> Floats:
    """Rows of x, y, width, height and score, best first, without those under a better one."""
    kept = cv2.dnn.NMSBoxes(rows[:, :4].tolist(), rows[:, 4].tolist(), 0, overlap)
    return rows[np.array(kept, int)]


class Mtcnn:
    """MTCNN's cascade of three networks, from a folder of their ONNX files."""

    def __init__(self, folder: Path, device: str, threads: int) -> None:
        if not (folder / "pnet.onnx").is_file():
            raise ModelError(
                f"{folder}: has no pnet.onnx. Convert the folder with pnet.pt, rnet.pt and onet.pt "
                "once: `enface export mtcnn:FOLDER -o NEW`"
            )
        self._nets = {s: Network(folder / f"{s}.onnx", (s,), device, threads) for s in SIDES}

    def __call__(self, image: Pixels) -> Floats:
        rows, pyramid = self._propose(image), Pyramid(image)
        for stage in ("rnet", "onet"):
            if not len(rows):
                break
            sides = rows[:, 2:4].max(1, keepdims=True)
            squares = np.hstack([rows[:, :2] + (rows[:, 2:4] - sides) / 2, sides, sides])
            crops = [
                pyramid.crop(SIDES[stage] / side * np.array([[1, 0, -x], [0, 1, -y]]), SIDES[stage])
                for x, y, side, _ in squares
            ]
            rows = _refined(squares, self._nets[stage](_planes(np.stack(crops)))[0], 0.7, 0.5)
        return rows

    def _propose(self, image: Pixels) -> Floats:
        rows, zoom = [], SIDES["pnet"] / _SMALLEST
        while zoom * len(image) >= SIDES["pnet"] + 2:
            level = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            reading = self._nets["pnet"](_planes(level[None]))[0][0]
            cells = 2 * np.argwhere(np.ones(reading.shape[1:]))[:, ::-1]
            boxes = np.hstack([cells, np.full_like(cells, SIDES["pnet"])]) / zoom
            rows.append(_refined(boxes, reading.reshape(5, -1).T, 0.6, 0.5))
            zoom *= _STEP
        return strongest(np.vstack(rows), 0.7)


def _planes(images: Pixels) -> Floats:
    return (images.transpose(0, 3, 1, 2).astype(np.float32) - 127.5) / 128


def _refined(boxes: Floats, reading: Floats, threshold: float, overlap: float) -> Floats:
    boxes, reading = (x[reading[:, 0] > threshold] for x in (boxes, reading))
    start, end = (shift * boxes[:, 2:] for shift in np.hsplit(reading[:, 1:], 2))
    moved = np.hstack([boxes[:, :2] + start, boxes[:, 2:] + end - start, reading[:, :1]])
    return strongest(moved, overlap)
