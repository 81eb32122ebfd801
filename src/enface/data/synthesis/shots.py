"""Pictures of a labelled head: as photographed, or turned to a new pose in 3D."""

from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from enface.arrays import Floats, Pixels
from enface.data.faces import TILE, Faces
from enface.data.synthesis import augment
from enface.data.synthesis.raster import rasterise
from enface.faces import landmarks
from enface.faces.crop import OUTSIDE, compose, mirroring, warp
from enface.faces.head import Head, Placement, rotation
from enface.matting.network import box_mask

_MESH = 72
_MID_PLANE = 4.0
"""The depth at which a frontal view loses sight of the head, in centimetres."""
_RELIEF = [landmarks.MIDLINE.index(vertex) for vertex in (151, 9, 168, 197, 1, 0, 17, 175)]


@dataclass(frozen=True)
class Shot:
    """An RGBA picture, its head, and a mask of where the photo reaches."""

    image: Pixels
    head: Head
    inside: Pixels


@dataclass(frozen=True)
class Sitter:
    """One prepared tile, perhaps mirrored, perhaps with a new pose chosen for it."""

    data: Faces
    index: int
    flipped: bool = False
    posed: Head | None = None

    @property
    def seen(self) -> Head:
        """The head as photographed."""
        head = self.data.heads[self.index]
        return head.moved(mirroring(TILE)) if self.flipped else head

    @property
    def head(self) -> Head:
        return self.posed or self.seen

    def turned(self, rng: Generator, least: float = 25, most: float = 100) -> "Sitter":
        """The same face turned further the way it looks, with a new pitch and a varied relief."""
        seen = self.seen
        yaw, pitch, _ = seen.angles
        side = np.sign(yaw) if abs(yaw) > 0.15 else rng.choice([-1, 1])
        least = min(max(least, abs(np.degrees(yaw))), most)
        yaw = side * np.radians(least + (most - least) * rng.random() ** 0.75)
        pitch = np.clip(0.5 * pitch + rng.normal(0, 0.25), -0.85, 0.85)
        shape = seen.shape.copy()
        gaps = np.linalg.norm(shape[:, None, :2] - shape[_RELIEF, :2], axis=2)
        relief = np.exp(-((gaps / 2) ** 2)) @ rng.normal(0, 0.27, len(_RELIEF))
        shape[:, 2] += relief + rng.normal(0, 0.07) * (shape[:, 2] + 4)
        posed = replace(seen.with_shape(shape), rotation=rotation(yaw, pitch))
        return replace(self, posed=posed)

    def shoot(self, matrix: Floats, size: int, rng: Generator) -> Shot:
        """The picture through a 2 x 3 matrix from the tile."""
        head = self.head.moved(matrix)
        tile = self.data.tiles[self.index]
        if self.posed is not None:
            image = self._render(head, size, rng)
            return Shot(image, head, np.full((size, size), 255, np.uint8))
        if self.flipped:
            matrix = compose(matrix, mirroring(TILE))
        bounds = self.data.labels.bounds[self.index].clip(0, TILE - 1)
        return Shot(warp(tile, matrix, size), head, box_mask(bounds, matrix, size))

    def _render(self, head: Head, size: int, rng: Generator) -> Pixels:
        surface = self.data.mean_head.surface(head.shape, _MESH)
        surface[[0, -1], :, 1] *= 1.5
        behind = np.maximum(surface[..., 2] - _MID_PLANE, 0)
        surface[..., 2] += behind * rng.uniform(0.3, 2) * max(0, 1 - self.seen.turn / 30)
        texture = self.seen.project(surface)
        if self.flipped:
            texture[..., 0] = TILE - 1 - texture[..., 0]
        depth = surface @ head.rotation[2].astype(np.float32)
        points = np.dstack([head.project(surface), depth]).reshape(-1, 3)
        values = np.dstack([texture, _lighting(surface, head, rng)]).reshape(-1, 3)
        canvas = np.full((size, size, 3), -9, np.float32)
        rasterise(points, values, _triangles(), canvas)
        at = np.ascontiguousarray(canvas[..., :2])
        image = cv2.remap(
            self.data.tiles[self.index], at, None, cv2.INTER_LINEAR, borderValue=OUTSIDE
        )
        image[..., :3] = augment.shade(augment.colour(image), np.ascontiguousarray(canvas[..., 2]))
        return image


def _lighting(surface: Floats, head: Head, rng: Generator) -> Floats:
    """A gain for each vertex, from a weak lamp somewhere near the camera."""
    down, across = np.gradient(surface[..., 2], surface[1, 2, 0] - surface[1, 1, 0])
    lamp = (rng.normal([0, -0.05, -0.1], 0.13) @ head.rotation).astype(np.float32)
    facing = (across * lamp[0] + down * lamp[1] - lamp[2]) / np.sqrt(1 + across**2 + down**2)
    return np.exp(facing - facing[24:56, 24:48].mean())


@cache
def _triangles() -> NDArray[np.int32]:
    corners = np.arange(_MESH**2, dtype=np.int32).reshape(_MESH, _MESH)[:-1, :-1].reshape(-1, 1)
    return (corners + np.array([0, 1, _MESH, 1, _MESH + 1, _MESH], np.int32)).reshape(-1, 3)


def jittered(place: Placement, rng: Generator, amount: float) -> Placement:
    """A placement that is off by about `amount` times a detector's error."""
    return Placement(
        place.origin + amount * place.scale * rng.normal(0, 1.4, 2),
        place.scale * np.exp(amount * rng.normal(0, 0.13)),
        place.roll + amount * rng.normal(0, 0.25),
    )


def staged(subject: Sitter, shot: Shot, rng: Generator) -> Pixels:
    """The shot in RGB: on a new backdrop when rendered, mostly so when from a studio."""
    labels, index = subject.data.labels, subject.index
    chance = labels.matted[index] * (0.75 if labels.sitting[index] >= 0 else 0.15)
    if subject.posed is None and rng.random() >= chance:
        return augment.colour(shot.image)
    return augment.over(shot.image, augment.backdrop(subject.data.scenes, len(shot.image), rng))


def reach(shot: Shot, rng: Generator, chance: float) -> Pixels:
    """The shot's `inside` mask, cropped closely around the face with the given chance."""
    if rng.random() > chance:
        return shot.inside
    size = len(shot.inside)
    box = augment.tight_box(shot.head.points, shot.head.scale, rng)
    tilt = cv2.getRotationMatrix2D(tuple(shot.head.origin), rng.normal(0, 10), 1)
    return shot.inside & box_mask(box, tilt, size)
