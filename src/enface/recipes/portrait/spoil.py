"""Give a view the faults that the far side of an everyday photo has, and a studio's has not.

Views are in the frontal frame at 160 px, with the far side on the right. Lengths are centimetres.
"""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.synthesis import augment
from enface.faces.head import Head
from enface.faces.surface import frame
from enface.portrait.light import evened, far_light, well_seen
from enface.portrait.maps import ramp
from enface.portrait.projection import WORK, Projection
from enface.portrait.regions import NEAR_CHEEK, NEAR_TEMPLE

_CHANCE = (8, 12, 45, 70), (0, 0.3, 0.3, 0.12)
"""Degrees of yaw, and the chance of each fault there."""
_PLAIN = 0.14, 0.3
"""Relative changes of colour, between which a fault begins to show."""


def within_outline(view: Projection, head: Head) -> Floats:
    """How far inside the head's far outline each pixel lies in the photo.

    Past the outline the frame folds back over the face, and so must a fault that is to look real.
    """
    roll, side = head.angles[2], -1 if view.mirrored else 1
    level = side / head.scale * np.array([np.cos(roll), np.sin(roll)])
    across = view.grid @ level.astype(np.float32)
    return across[:, frame(WORK)[0, :, 0] < 8].max(1, keepdims=True) - across


def spoilt(view: Pixels, cues: Floats, within: Floats, rng: Generator) -> tuple[Pixels, Floats]:
    """An RGBA view's colours, often with faults, and in 0..1 where those are plain.

    `within` is what `within_outline` gives.
    """
    clean, yaw = augment.colour(view), float(np.degrees(cues[0, 0, 3]))
    is_lit, is_misplaced = rng.random(2) < np.interp(yaw, *_CHANCE)
    if not (is_lit or is_misplaced):
        return clean, np.zeros((WORK, WORK), np.float32)
    colours, skin = clean.astype(np.float32), well_seen(cues) * view[..., 3] / np.float32(255)
    if is_lit:
        colours = _rim_lit(colours, cues, within, rng)
    if is_misplaced:
        # A profile's outline is its midline, where a small slip covers much of the face.
        slip = float(np.interp(yaw, (40, 70), (1, 0.4)))
        colours, behind = _misplaced(colours, within / slip, rng)
        skin *= 1 - rng.random() * behind
    changed = colours.clip(0, 255).astype(np.uint8)
    changed = evened(changed, far_light(changed, skin, yaw))
    change = cv2.absdiff(changed, clean).mean(2) / (clean.mean(2) + 40)
    return changed, ramp(cv2.GaussianBlur(change.astype(np.float32), (0, 0), 1), *_PLAIN)


def _rim_lit(colours: Floats, cues: Floats, within: Floats, rng: Generator) -> Floats:
    """With a coloured lamp, or a shadow, on what faces away from the camera."""
    x = frame(WORK)[..., 0]
    as_if_round = 0.55 * np.sqrt(within.clip(0))
    facing = np.where(cues[..., 1] > 0, as_if_round, np.minimum(cues[..., 0], 1.5 * as_if_round))
    facing = cv2.GaussianBlur(facing, (0, 0), 1.2)
    for cells, amount in ((6, 0.1), (24, 0.05)):
        facing = facing + amount * augment.smooth_noise(WORK, cells, rng)[..., 0]
    edge, soft = rng.uniform(0.35, 0.85), rng.uniform(0.05, 0.3)
    rim = (ramp(facing, edge, edge - soft) * ramp(x, -4, -1))[..., None]
    if rng.random() < 0.25:
        return colours * (1 - rng.uniform(0.3, 0.75) * rim)
    warmth = rng.normal(0.1, 0.4) * np.array([1, 0, -1]) + rng.normal(0, 0.12, 3)
    lamp = np.exp(rng.uniform(-1.4, 0.5) + warmth).astype(np.float32)
    return colours + rim * lamp * (0.6 * colours + rng.uniform(0, 70))


def _misplaced(colours: Floats, within: Floats, rng: Generator) -> tuple[Floats, Floats]:
    """As if the face ended sooner than was read, before hair, a shoulder or the neck.

    Also returns the share of what lies behind it.
    """
    x, y = np.moveaxis(frame(WORK), 2, 0)
    rows = augment.smooth_noise(WORK, 7, rng)[:, :1, 0]
    inward = within - rng.uniform(0.05, 0.55) - 0.25 * rows
    # The matte network knows a nose and lips, but lets hair or a collar pass for brow or chin.
    where = np.maximum.reduce([ramp(x, 0.5, 2), ramp(y, -2, -3) * ramp(y, -9, -7), ramp(y, 8, 9)])
    soft = rng.uniform(0.03, 0.2)
    behind = where * ramp(inward, soft, -soft)
    channels = colours.transpose(2, 0, 1)
    skin, hair = (channels[region.at()].mean((1, 2)) for region in (NEAR_CHEEK, NEAR_TEMPLE))
    other = rng.uniform(0, 220) + rng.normal(0, 25, 3)
    ground = (hair, skin * rng.uniform(0.4, 0.9), other)[rng.integers(3)]
    streaks = cv2.resize(rng.normal(0, rng.uniform(0, 0.25), (30, 5)), (WORK, WORK))
    ground = (ground * np.exp(streaks)[..., None]).astype(np.float32)
    line = rng.uniform(0, 0.35) * where * np.exp(-((inward / 0.15) ** 2))
    return (colours + behind[..., None] * (ground - colours)) * (1 - line[..., None]), behind
