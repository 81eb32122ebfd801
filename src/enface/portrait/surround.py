"""Where the hair, hat, ears, neck and shoulders of a portrait lie in the photo.

A face has to be turned in 3D, but a skull has much the same outline from any side, and a body
need not turn at all. So what surrounds the face is only shifted and bent a little, and keeps its
own outline. All maps are wide ones, mirrored as the view is: the left side is the nearer. Lengths
are centimetres, chosen by comparing London's mean 45 degree portrait with its mean frontal one.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from enface.arrays import Floats
from enface.faces.crop import compose
from enface.faces.head import rotation
from enface.faces.landmarks import RING, indices
from enface.matting.cutout import Cutout
from enface.matting.edges import spread_colours
from enface.matting.network import HAIR, SKIN
from enface.portrait.maps import WHOLE, WIDE, WIDE_STEP, beyond_ring, blurred, ramp, wide_frame
from enface.portrait.projection import Projection

_SKULL_CENTRE, _SKULL_RADII = np.array([0, -2.5, 5.0]), np.array([7.8, 10, 9.6])
_OCCIPUT = 1.2
"""How much further back than that the head reaches behind the ears."""
_NECK = np.array([0, 6, 3.0])
"""The point of head space about which the head turns on the body."""
_NECK_RADIUS = 5.5
_MOST_TWIST = 1.1
"""How far the throat follows the chin."""
_RISE = 0.6
"""The share of a chin's drop by which the body is raised. The neck is drawn out by the rest."""
(_CHIN,) = indices(152)


@dataclass(frozen=True)
class Surround:
    """The map from a portrait's hair, neck and shoulders to the photo's."""

    grid: Floats
    """The photo's (x, y) for each pixel."""
    beyond_face: Floats
    """The distance outside the frontal face's outline; negative within it."""
    hidden: Floats
    """In 0..1: where the photo shows the head too obliquely, or not at all."""
    behind_jaw: Floats
    """In 0..1: where the grid meets the turned jaw, which hides the neck that belongs there."""
    to_body: Floats
    """2 x 3: from the frontal plane to the photo, with no turn or bend."""

    @classmethod
    def of(cls, cutout: Cutout, view: Projection) -> "Surround":
        x, y = wide_frame()
        head, shape = cutout.head, view.shape(cutout.head)
        yaw, pitch, roll = head.angles
        turn, sine = rotation(abs(yaw), pitch)[:2], float(abs(np.sin(yaw)))
        side = np.array([-1 if view.mirrored else 1, 1])
        # The work is done in the photo's plane, levelled and in centimetres.
        to_photo = np.column_stack([head.scale * rotation(roll=roll)[:2, :2] * side, head.origin])
        exact = cv2.transform(WHOLE.read(view.grid, WIDE), cv2.invertAffineTransform(to_photo))
        turned_face = cv2.convexHull((shape @ turn.T).astype(np.float32))[:, 0]

        chin = shape[_CHIN] - _NECK
        swing = turn @ chin - chin[:2]
        # A lowered chin hides the throat, and would show again below the face. The body rises.
        drop = max(float(swing[1]), 0)
        offset = (turn @ _NECK - _NECK[:2] + (0, _RISE * drop)).astype(np.float32)
        body = np.dstack([x, y]) + offset
        parts = cutout.parts_at(cv2.transform(body, to_photo))
        shift = _neck_shift(parts, turned_face[:, 1].max() - offset[1], sine)
        body[..., 0] += ramp(head.turn, 7, 16) * shift
        skull, lower = _skull(turn), ramp(y, 2.5, 9)
        skull[..., 0] -= _OCCIPUT * sine * ramp(x, -2, -8) * ramp(y, -9, -1)
        plain = skull + lower[..., None] * (body - skull)

        beyond_face = beyond_ring(shape[RING, :2], x, y) - sine * ramp(y, 5, 10)
        scalp = np.hypot(x / 7.4, (y + 2) / 8.6) < 1
        near_ear = (np.hypot(x / 8.9, (y - 0.5) / 6) < 1) & (x < 0)
        known = (beyond_face < 0) | ((scalp | near_ear) & (y < 3.5))
        unfolded = _unfolded(exact, known)
        hidden = known * ramp(np.gradient(unfolded[..., 0], WIDE_STEP, axis=1), 0.55, 0.2)

        # The head's exact turn fades into the plain map. Behind the near ear it does so at once,
        # which squeezes the back of the head out of sight.
        away = WIDE_STEP * cv2.distanceTransform((~known).view(np.uint8), cv2.DIST_L2, 5)
        reach = 5 - 3.7 * ramp(x, -2, -6) * ramp(y, -14, -3) * ramp(y, 9, 5)
        twist = min(1.0, _MOST_TWIST / (float(np.hypot(swing[0], swing[1] - drop)) + 1e-6))
        follows = np.array([twist, twist + (1 - twist) * min(drop, 1)], np.float32)
        share = (1 + lower[..., None] * (follows - 1)) * ramp(away / reach, 1, -0.2)[..., None]
        bend = spread_colours(unfolded - plain, known.astype(np.float32))
        level = plain + blurred(bend * share, 0.35)

        level[..., 0] += _crown_shift(cutout.parts_at(cv2.transform(level, to_photo)), sine)

        gap = beyond_ring(turned_face, *cv2.split(level)) - float(0.7 * ramp(head.turn, 6, 18))
        behind_jaw = ramp(gap, 0.3, -0.1) * ramp(y, 2, 4) * float(ramp(head.turn, 7, 14))
        to_body = compose(to_photo, np.column_stack([np.eye(2), offset]))
        grid = cv2.transform(level, to_photo)
        grid = _stretched_down(grid, cutout, roll) if head.turn > 5 else grid
        return cls(grid, beyond_face, hidden, behind_jaw, to_body)


def _neck_shift(parts: Floats, chin: float, sine: float) -> Floats:
    """Shifts across that centre the neck, and keep its nape behind the jaw.

    `parts` is a map of the unshifted body, in which the photo's chin is at height `chin`.
    """
    x, y = wide_frame()
    hairless = parts.sum(2) - parts[..., HAIR]
    rows = ramp(y - chin, -0.5, 0.5) * ramp(y - chin, 4, 2)
    columns = ((parts[..., SKIN] + 0.35 * hairless) * rows).sum(0)
    throat = 0.0
    for _ in range(6):
        near = columns * ramp(abs(x[0] - throat), 8, _NECK_RADIUS)
        throat = float(near @ x[0] / (near.sum() + 8))
    middle = float(np.clip(throat - sine, -0.7 - 7 * sine, 0.7 + sine))
    beside_jaw = (abs(y - 8) < 1.5) & (x < middle) & (x > middle - 9)
    nape = 9 * float(hairless[beside_jaw].mean())
    surplus = min(max(nape - _NECK_RADIUS, 0), 3 * sine)
    return middle - surplus * ramp(x, 1, -6) * ramp(y, 16, 9)


def _crown_shift(parts: Floats, sine: float) -> Floats:
    """Shifts across that centre the top of the head: a peak lies ahead of it, and a bun behind."""
    x, y = wide_frame()
    person = parts.sum(2) * (y < -6) * ramp(abs(x), 16, 11)
    moment, mass = (blurred(m.sum(1, keepdims=True), 2) for m in (person * x, person))
    middles = (moment / (mass + 0.3)).clip(-4.5 * sine, 4.5 * sine)
    return 0.85 * middles * ramp(y, -3.5, -10)


def _stretched_down(grid: Floats, cutout: Cutout, roll: float) -> Floats:
    """Where the photo ends a little below the chin, the neck and collar are drawn out."""
    down = cutout.head.scale * rotation(roll=roll)[:2, 1].astype(np.float32)
    inside = grid.clip(0, np.array(cutout.photo.shape[1::-1], np.float32) - 1)
    inside, y = cutout.padding.nearest(inside), wide_frame()[1]
    lacking = ((grid - inside) @ down)[abs(y[:, 0] - 15).argmin()] / cutout.head.scale**2
    lacking = float(np.clip(lacking[abs(wide_frame()[0][0]) < 7].mean(), 0, 2))
    return grid - (lacking * (y - 10).clip(0, 12) / 5)[..., None] * down


def _skull(turn: Floats) -> Floats:
    """The affine map that lays a frontal ellipsoid's outline on the turned one's."""
    u, radii, _ = np.linalg.svd(turn * _SKULL_RADII, full_matrices=False)
    linear = (u * radii) @ u.T / _SKULL_RADII[:2]
    shift = turn @ _SKULL_CENTRE - linear @ _SKULL_CENTRE[:2]
    return cv2.transform(np.dstack(wide_frame()), np.column_stack([linear, shift]))


def _unfolded(exact: Floats, known: Floats) -> Floats:
    """What the head hides of itself is mapped to the outline that hides it."""
    across = np.maximum.accumulate(np.where(known, exact[..., 0], -99), axis=1)
    down = np.minimum.accumulate(np.where(known, exact[..., 1], 99)[::-1], axis=0)[::-1]
    down = np.where(wide_frame()[1] < -4, down, exact[..., 1])
    return np.where(known[..., None], np.dstack([across, down]), exact)
