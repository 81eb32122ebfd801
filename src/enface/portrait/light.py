"""How the light on a face's far side differs from that on its near side."""

from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.surface import SPAN, frame
from enface.matting.edges import spread_colours
from enface.portrait.maps import ramp

_SIDE = 64
_SMOOTH = 1.0
"""Centimetres. Finer differences are features, which a mirror image cannot lend."""
_BROAD = 2.5
"""Centimetres. Differences this broad between two portraits are those of their light."""
_DARK = 14.0
"""Levels added to both sides, so that noise in a shadow makes no large ratio."""


class Light(NamedTuple):
    """Maps of RGB gains over the frontal frame: the far side over the near. 1 on the near half."""

    seen: Floats
    kept: Floats
    """What the portrait keeps of it: less at a large turn, where the far side is mostly a guess."""
    soft: Floats = np.ones((2, 2, 3), np.float32)
    """Further gains over both halves, which soften a hard light."""

    def evening(self) -> Floats:
        """The gains that put both sides in the near side's light, softened."""
        side = max(len(self.seen), len(self.soft))
        return cv2.resize(self.soft, (side, side)) / cv2.resize(self.seen, (side, side))


def well_seen(cues: Floats) -> Floats:
    """1 where a projection's cues say that the photo shows the head well, and 0 elsewhere."""
    return (cues[..., 0] > 0.4) * (cues[..., 1] < 0.05) * cues[..., 2]


def far_light(view: Pixels, skin: Floats, yaw: float) -> Light:
    """From a view in the frontal frame, a map of the skin that it shows, and its yaw in degrees.

    The gains are measured on skin that both sides show, and run on over what is hidden.
    """
    seen, view = (cv2.resize(x, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA) for x in (skin, view))
    x, y = np.moveaxis(frame(_SIDE), 2, 0)
    both = ((2 * seen * seen[:, ::-1] - 1).clip(0) * (np.hypot(x / 7, y / 10) < 1)).astype(
        np.float32
    )
    logs = np.log(view + np.float32(_DARK))
    ratio = (logs - logs[:, ::-1]) * (x > 0)[..., None]
    sigma = _SMOOTH * _SIDE / SPAN
    total = cv2.GaussianBlur(cv2.merge([ratio * both[..., None], both]), (0, 0), sigma)
    ratio = spread_colours(total[..., :3] / (total[..., 3:] + 1e-4), both * (x > 0))
    ratio = cv2.GaussianBlur(ratio, (0, 0), sigma)
    # Light changes more in strength than in colour, and says less the further it is carried.
    ratio = 0.4 * ratio + 0.6 * ratio.mean(2, keepdims=True)
    trust = ramp(x, -0.3, 1.2) * (1 - 0.5 * ramp(x, 5, 9)) * ramp(y, -13, -7) * ramp(y, 15, 9)
    ratio = (ramp(yaw, 65, 45) * trust[..., None] * ratio.clip(-1.1, 0.6)).astype(np.float32)
    return Light(np.exp(ratio), np.exp(ratio * np.float32(1 - 0.9 * ramp(yaw, 12, 40))))


def evened(view: Pixels, light: Light) -> Pixels:
    """A view of the frontal frame with its far side in the near side's light."""
    return cv2.multiply(view, cv2.resize(light.evening(), view.shape[:2]), dtype=cv2.CV_8U)


def in_light_of(image: Pixels, other: Pixels, matte: Pixels) -> Pixels:
    """A portrait of the frontal frame, with the broad light and colour of another one's face."""
    x, y = np.moveaxis(frame(_SIDE), 2, 0)
    own, wanted, solid = (
        cv2.resize(part, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
        for part in (image, other, matte)
    )
    face = (solid > 250) * ramp(np.hypot(x / 7, (y - 1) / 10), 1.1, 0.9)
    own, wanted = (
        cv2.GaussianBlur((part + _DARK) * face[..., None], (0, 0), _BROAD * _SIDE / SPAN) + 1e-3
        for part in (own, wanted)
    )
    return relit(image, wanted / own, matte)


def relit(image: Pixels, gains: Floats, matte: Pixels) -> Pixels:
    """A portrait times a map of RGB gains, with its backdrop left as it is."""
    lit = cv2.multiply(image, cv2.resize(gains, matte.shape), dtype=cv2.CV_8U)
    solid = matte / np.float32(255)
    return cv2.blendLinear(lit, image, solid, 1 - solid)
