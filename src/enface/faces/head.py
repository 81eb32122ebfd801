"""A head in an image: its 3D landmarks, and the camera that sees them.

Head space is in centimetres of an average head: x to the right of a frontal view, y down and
z away from the camera. Image space is in pixels, with the first pixel's centre at (0, 0).
"""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from enface.arrays import Floats
from enface.faces.landmarks import MIRROR, RIGIDITY

FLIP = np.array([-1.0, 1.0, 1.0])
SKULL_CENTRE = np.array([0.0, 1.5, 4.0])
_FACE_CENTRE = np.array([0.0, 2.0, -1.0])
_KEPT_PITCH = (0, 7, 12, 20, 40), (0, 7, 0, -4, -6)
"""Degrees read, and degrees kept. A large pitch is read too small, so more than all is undone."""


@dataclass(frozen=True)
class Placement:
    """Where a head is in an image, without its shape: enough to crop it upright."""

    origin: Floats
    scale: float
    """Pixels per centimetre."""
    roll: float
    """Radians, clockwise."""

    @classmethod
    def of_box(cls, box: Floats) -> "Placement":
        """Roughly, from an upright face's box: x, y, width, height."""
        return cls(box[:2] + box[2:4] * [0.5, 0.4], box[3] / 19.5, 0)

    def crop(self, size: int, span: float) -> Floats:
        """The 2 x 3 matrix from the image to an upright crop `span` centimetres wide."""
        linear = size / (span * self.scale) * rotation(roll=-self.roll)[:2, :2]
        return np.column_stack([linear, (size - 1) / 2 - linear @ self.origin])


@dataclass(frozen=True)
class Head:
    """Landmarks in head space (`shape`, N x 3) and a scaled orthographic camera."""

    shape: Floats
    rotation: Floats
    scale: float
    origin: Floats
    doubt: float = 0
    """Centimetres between the readings of the photo and of its mirror image, if both were made."""

    @classmethod
    def fit(cls, points: Floats, mean: Floats) -> "Head":
        """Split image-space landmarks (N x 3) into pose and shape, by Procrustes to `mean`."""
        weights = RIGIDITY / RIGIDITY.sum()
        centre, mean_centre = weights @ points, weights @ mean
        seen, model = points - centre, mean - mean_centre
        u, spread, vt = np.linalg.svd((seen.T * weights) @ model)
        signs = np.array([1, 1, np.sign(np.linalg.det(u @ vt))])
        turn = (u * signs) @ vt
        scale = float(spread @ signs / (weights @ (model**2).sum(1)))
        origin = centre - scale * turn @ mean_centre
        return cls((points - origin) @ turn / scale, turn, scale, origin[:2])

    @property
    def points(self) -> Floats:
        """The landmarks in image space, N x 3."""
        return self.scale * self.shape @ self.rotation.T + [*self.origin, 0]

    @property
    def angles(self) -> tuple[float, float, float]:
        """Yaw, pitch and roll in radians, as `rotation` takes them."""
        r = self.rotation
        yaw = np.arctan2(r[2, 0], r[2, 2])
        pitch = np.arcsin(np.clip(-r[2, 1], -1, 1))
        return float(yaw), float(pitch), float(np.arctan2(-r[0, 1], r[1, 1]))

    @property
    def turn(self) -> float:
        """The angle between the face's direction and the camera, in degrees."""
        return float(np.degrees(np.arccos(np.clip(self.rotation[2, 2], -1, 1))))

    @cached_property
    def placement(self) -> Placement:
        """Where the face's centre lies in the photo, with its scale and roll."""
        return Placement(self.project(_FACE_CENTRE), self.scale, self.angles[2])

    def project(self, points: Floats) -> Floats:
        """Head-space points (... x 3) in the image (... x 2)."""
        camera = np.column_stack([self.scale * self.rotation[:2], self.origin])
        return cv2.transform(points.reshape(1, -1, 3), camera).reshape(*points.shape[:-1], 2)

    def moved(self, matrix: Floats) -> "Head":
        """This head in the image that a 2 x 3 similarity, mirroring or not, makes of its own."""
        determinant = np.linalg.det(matrix[:, :2])
        zoom = float(np.sqrt(abs(determinant)))
        turn = np.vstack([matrix[:, :2] / zoom @ self.rotation[:2], self.rotation[2]])
        head = Head(self.shape, turn, self.scale * zoom, matrix @ [*self.origin, 1])
        if determinant < 0:
            return replace(head, shape=mirrored(self.shape), rotation=turn * FLIP)
        return head

    def eased(self, keep_pose: bool = False) -> "Head":
        """This head with the turn that its portrait keeps taken as part of its shape.

        That is all of it with `keep_pose`. Otherwise it is up to 5 degrees of yaw and 7 of pitch,
        which differ as much between frontal faces of different shapes.
        """
        yaw, pitch, _ = self.angles
        if not keep_pose:
            across, down = np.degrees([abs(yaw), abs(pitch)])
            left = float(np.interp(down, *_KEPT_PITCH))
            # The further a head is turned aside, the less its pitch is a nod.
            left *= float(np.interp(across, (8, 20) if left > 0 else (25, 55), (1, 0)))
            yaw *= float(np.interp(np.hypot(across, down / 2), (5.5, 8), (1, 0)))
            pitch = np.sign(pitch) * np.radians(left)
        kept = rotation(yaw, pitch)
        return replace(self, shape=self.shape @ kept.T, rotation=self.rotation @ kept.T)

    def with_shape(self, shape: Floats) -> "Head":
        """The head nearest to `shape` whose landmarks stay where the image shows them."""
        ray = self.rotation[2]
        return replace(self, shape=self.shape + np.outer((shape - self.shape) @ ray, ray))


def mirrored(shape: Floats) -> Floats:
    """Landmarks (N x 3) reflected in the plane x = 0, each renamed as its partner."""
    return shape[MIRROR] * FLIP


def rotation(yaw: float = 0, pitch: float = 0, roll: float = 0) -> Floats:
    """Head space to camera space. Positive radians turn the nose right, up and clockwise."""
    (cy, cp, cr), (sy, sp, sr) = np.cos([yaw, pitch, roll]), np.sin([yaw, pitch, roll])
    about_y = np.array([[cy, 0, -sy], [0, 1, 0], [sy, 0, cy]])
    about_x = np.array([[1, 0, 0], [0, cp, sp], [0, -sp, cp]])
    about_z = np.array([[cr, -sr, 0], [sr, cr, 0], [0, 0, 1]])
    return about_z @ about_x @ about_y
