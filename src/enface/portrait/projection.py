"""Where each pixel of the frontal frame lies in a photo, and how well the photo shows it."""

import math
from dataclasses import dataclass, replace
from functools import cache

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import Pyramid
from enface.faces.head import Head, mirrored
from enface.faces.surface import SPAN, MeanHead, frame
from enface.matting.network import SKIN

WORK = 160
"""The size at which the portrait network decides; its decisions apply at any size."""
CUES = 6


@dataclass(frozen=True)
class Projection:
    """One photo in the frontal frame, mirrored if need be so that the left side is the nearer."""

    grid: Floats
    """The photo's (x, y) for each pixel of the frame."""
    cues: Floats
    """Per pixel: resolution, occlusion, inside the photo, yaw, pitch, and the whole turn."""
    mirrored: bool
    scale: float

    @classmethod
    def of(cls, head: Head, mean_head: MeanHead, height: int, width: int) -> "Projection":
        """For a head in a photo of this height and width in pixels."""
        yaw, pitch, _ = head.angles
        surface = mean_head.surface(head.shape, WORK)
        surface[..., 2] = _cautious(surface[..., 2], abs(yaw))
        grid = head.project(surface)
        depth = surface[..., 2]
        if yaw < 0:
            grid, depth = grid[:, ::-1].copy(), depth[:, ::-1].copy()
        cues = np.empty((WORK, WORK, CUES), np.float32)
        cues[..., 0], cues[..., 1] = visibility(depth, abs(yaw), pitch)
        cues[..., 2] = cv2.inRange(grid, (-0.5, -0.5), (width - 0.5, height - 0.5)) > 0
        cues[..., 3:] = abs(yaw), pitch, np.radians(head.turn)
        return cls(grid, cues, yaw < 0, head.scale)

    def shape(self, head: Head) -> Floats:
        """The head's landmarks in head space, mirrored as this view is."""
        return mirrored(head.shape) if self.mirrored else head.shape

    def matted(self, parts: Floats) -> "Projection":
        """With the far side hidden where it lands off the person, or on hair that it has not.

        `parts` holds the shares of hair, skin and clothes along the grid.
        """
        x = frame(WORK)[..., 0]
        oblique = (1.6 - self.cues[..., 0] / 0.5).clip(0, 1)
        wrong = 1 - parts.sum(2) + oblique * (parts[:, ::-1, SKIN] - parts[..., SKIN]).clip(0)
        wrong = cv2.dilate((2 * wrong - 0.6).clip(0, 1), np.ones((3, 3), np.uint8))
        cues = self.cues.copy()
        cues[..., 1] = np.maximum(
            cues[..., 1], wrong * (x - 1).clip(0, 1) * min(1, 5 * cues[0, 0, 3])
        )
        return replace(self, cues=cues)

    def sample(self, image: Pyramid, size: int) -> Pixels:
        """The photo's pixels in the frame.

        Hidden places hold whatever hides them, and the photo's edge runs on, blurred.
        """
        level, zoom = image.level(1.15 * size / (SPAN * self.scale))
        grid = cv2.resize(self.grid, (size, size)) * zoom + (zoom - 1) / 2
        pixels = cv2.remap(level, grid, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
        inside = np.ascontiguousarray(self.cues[..., 2])
        if inside.all():
            return pixels
        beyond = cv2.resize((1 - 2 * cv2.blur(inside, (31, 31))).clip(0, 1), (size, size))
        width = size // 64 * 2 + 1
        return cv2.blendLinear(cv2.blur(pixels, (width, width)), pixels, beyond, 1 - beyond)


def _cautious(depth: Floats, yaw: float) -> Floats:
    """Sink the surface where a small error would sample the background: neck and profile."""
    neck, neck_depth, ridge = _safety_maps()
    return depth + neck * (neck_depth - depth) + min(max(1.3 * (yaw - 0.75), 0), 0.7) * ridge


@cache
def _safety_maps() -> tuple[Floats, Floats, Floats]:
    x, y = np.moveaxis(frame(WORK), 2, 0)
    neck = np.clip((np.hypot(x / 7.4, (y - 1) / 10.3) - 1) / 0.2, 0, 1) * np.clip((y - 4) / 3, 0, 1)
    forehead = np.clip(-y / 4, 0, 1)
    ridge = 0.55 * np.exp(-((x / (1.5 + 1.5 * forehead)) ** 2)) * (1 + 0.5 * forehead)
    return neck, np.minimum(1.5 + (x / 3.4) ** 2, 6 + 0.2 * abs(x)), ridge


def visibility(depth: Floats, yaw: float, pitch: float) -> tuple[Floats, Floats]:
    """Photo area per frontal area (0 where the surface faces away), and occlusion in cm."""
    step = SPAN / len(depth)
    x = frame(len(depth))[0, :, 0]
    cos, sin = math.cos(yaw), math.sin(yaw)
    down, across = np.gradient(depth, step)
    area = math.cos(pitch) * (cos - sin * across) + math.sin(pitch) * down
    seen_x = cos * x - sin * depth
    hidden = np.maximum.accumulate(seen_x, axis=1) - seen_x
    # The far side seen edge-on is too unsure to use, whatever the surface says.
    hidden = np.maximum(hidden, 0.3 * (x * sin - 9 * max(math.cos(min(1.5 * yaw, 2)), 0)))
    return area.clip(0, 2), hidden.clip(0, 2)
