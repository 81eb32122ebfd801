"""Fit the average head: the data's mean landmarks, filled out with the ICT FaceKit head."""

from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import RBFInterpolator
from scipy.ndimage import distance_transform_edt
from scipy.spatial import KDTree

from enface.arrays import Floats
from enface.data.synthesis.raster import rasterise
from enface.faces import landmarks
from enface.faces.head import mirrored
from enface.faces.surface import DEPTH_SIDE, SPAN, MeanHead, frame, to_pixels

_ICT_LANDMARKS = {168: [27], 2: [33], 0: [51], 17: [57], 33: [36, 45], 133: [39, 42], 61: [48, 54]}
"""Our landmarks, by mesh vertex, and their numbers among ICT's 68."""


def fit_mean_head(shapes: Floats, ict_path: Path) -> MeanHead:
    """The mean head for the head-space landmarks of many frontal faces (faces x N x 3)."""
    mean = shapes.mean(0)
    mean = (mean + mirrored(mean)) / 2
    ict = np.load(ict_path)
    vertices = _bend_to(mean, ict["neutral"] * [1, -1, -1], ict["landmarks68"])
    points = np.column_stack([to_pixels(vertices[:, :2], DEPTH_SIDE), vertices[:, 2]]).astype(
        np.float32
    )
    depth = rasterise(
        points, points, ict["triangles"], np.zeros((DEPTH_SIDE, DEPTH_SIDE, 3), np.float32)
    )
    depth = _complete(depth, mean)
    return MeanHead(mean, (depth + depth[:, ::-1]) / 2)


def _bend_to(mean: Floats, vertices: Floats, ict_landmarks: Floats) -> Floats:
    ours = [index for vertex in _ICT_LANDMARKS for index in landmarks.indices(vertex)]
    theirs = ict_landmarks[np.concatenate(list(_ICT_LANDMARKS.values()))]
    vertices = vertices + (mean[ours] - vertices[theirs]).mean(0)
    for smoothing in (3.0, 1.0):
        nearest = KDTree(vertices).query(mean)[1]
        nearest[ours] = theirs
        anchors = vertices[nearest]
        bend = RBFInterpolator(anchors, mean - anchors, kernel="linear", smoothing=smoothing)
        vertices = vertices + bend(vertices)
    return vertices


def _complete(depth: Floats, mean: Floats) -> Floats:
    """Close the eyes and mouth, let hair run backwards from the outline, and smooth."""
    holes = np.zeros(depth.shape, np.uint8)
    eye = np.array(landmarks.indices(33, 160, 159, 158, 133, 153, 145, 144))
    for ring in (eye[mean[eye, 0] < 0], eye[mean[eye, 0] > 0], landmarks.indices(61, 0, 17)):
        hull = cv2.convexHull(to_pixels(mean[ring, :2], DEPTH_SIDE).round().astype(np.int32))
        cv2.fillConvexPoly(holes, hull, 1)
    inner = cv2.dilate(holes, np.ones((3, 3), np.uint8)) > 0
    empty = (depth > 1e8) | inner
    gap, nearest = distance_transform_edt(empty, return_indices=True)
    x, y = np.moveaxis(frame(DEPTH_SIDE), 2, 0)
    sideways = np.clip(np.abs(x) / 8, 0, 1) ** 2
    filled = depth[tuple(nearest)] + ~inner * sideways * gap * SPAN / DEPTH_SIDE * 0.8
    filled = filled.astype(np.float32)
    for _ in range(40):
        filled[inner] = cv2.blur(filled, (3, 3))[inner]
    off_face = np.clip((np.hypot(x / 6.5, (y - 2.5) / 9) - 0.8) / 0.4, 0, 1)
    fine, coarse = (cv2.GaussianBlur(filled, (0, 0), sigma) for sigma in (0.8, 3.5))
    return (fine + off_face * (coarse - fine)).astype(np.float32)
