"""Point both eyes of a frontal face the same way, by moving each iris between its lids."""

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.eyes import Eye
from enface.portrait.maps import ramp

_SWING = np.array([0.6, 0.2])
"""Centimetres that an iris moves between its corners, across and down, for the sine of a turn."""
_AHEAD = np.array([[-0.11, -0.19], [0.11, -0.19]])
"""Where each iris lies from the middle of its corners, in the usual frontal portrait."""
_CONTACT = (0.1, 0.2)
"""An iris within the first of where eye contact puts it has eye contact; past the second, none."""
_OWN = 0.08
"""By this much, people's eyes differ from the usual and from each other."""
_LEAST, _MOST = 0.05, np.array([0.7, 0.1])
_SHUT = 0.9
"""An opening, in iris radii, in which the iris cannot be made out."""


def redirected(
    face: Pixels, eyes: list[Eye], scale: float, yaw: float, pitch: float, gaze: str
) -> Pixels:
    """A frontal RGB face whose left eye was the nearer to the camera, with the gaze asked for.

    `yaw` and `pitch` are the radians that were undone, and `scale` is in pixels a centimetre.
    """
    if min(eye.opening for eye in eyes) < _SHUT:
        return face
    looks = np.array([(eye.iris - eye.middle) / scale for eye in eyes]) - _AHEAD
    look = looks[0] + 0.5 * ramp(yaw, 0.8, 0.4) * (looks[1] - looks[0])
    # In the photo, eye contact is a look against the head's turn. Half of it is near enough.
    contact = _SWING * [-np.sin(yaw), np.sin(pitch)]
    miss = abs(look[0] - np.clip(look[0], 1.3 * contact[0], contact[0] / 2))
    share = 1 if gaze == "camera" else 1 - ramp(miss, *_CONTACT)
    both = -share * look
    if gaze == "natural":  # No further than the turn of the head explains.
        both = both.clip(-1.6 * abs(contact), 1.6 * abs(contact))
    moves = both + (looks - look).clip(-_OWN, _OWN) - (looks - look)
    face = face.copy()
    for eye, move in zip(eyes, moves.clip(-_MOST, _MOST), strict=True):
        if np.linalg.norm(move) > _LEAST:
            move_iris(face, eye, move * scale, scale)
    return face


def move_iris(face: Pixels, eye: Eye, move: Floats, scale: float) -> None:
    """In place. The white that the iris uncovers is the mirror image of its other side's."""
    left, top = (eye.lids.min(0) - 0.5 * scale).clip(0).astype(int)
    right, bottom = (eye.lids.max(0) + 0.5 * scale).astype(int) + 2
    region = face[top:bottom, left:right]
    x, y = np.meshgrid(*(np.arange(n, dtype=np.float32) for n in region.shape[1::-1]))
    x, y = x + int(left), y + int(top)

    def lids(at: Floats) -> list[Floats]:
        rows = (eye.lids[[*range(8, 16), 0]], eye.lids[:9])
        return [np.interp(at, *row[row[:, 0].argsort()].T) for row in rows]

    def read(at: Floats) -> Floats:
        """At these columns, as deep under the upper lid, and never on the lower."""
        from_upper, from_lower = lids(at)
        depth = (y - upper) / (lower - upper + 1e-3)
        rows = from_upper + depth * (from_lower - from_upper)
        rows = rows - move[1] * np.sin(np.pi * depth.clip(0, 1))
        return cv2.remap(
            face, at.astype(np.float32), rows.astype(np.float32), cv2.INTER_CUBIC
        ).astype(np.float32)

    upper, lower = lids(x)
    way, new = np.sign(move[0]) or 1, eye.iris[0] + move[0]
    first, last = sorted(eye.lids[[0, 8], 0], key=lambda corner: corner * way)
    # Along the way: the iris moves whole, and the white ahead of it is squeezed.
    radius = min(eye.radius, 0.8 * abs(last - new))
    ahead = np.interp(
        way * (x - new),
        [0, radius, abs(last - new)],
        [0, radius, abs(last - eye.iris[0])],
    )
    behind = (way * (new - x)).clip(0)
    direct = read(eye.iris[0] + way * (ahead - behind))
    twin = read(eye.iris[0] + way * np.minimum(behind, 0.8 * abs(last - eye.iris[0])))
    room = abs(eye.iris[0] - first)
    twinned = ramp(behind, room - 0.65 * scale, room - 0.35 * scale) * ramp(behind, 0, 0.2 * scale)
    moved = direct + twinned[..., None] * (twin - direct)
    inside = np.minimum(
        np.minimum(y - upper, lower - y), 0.4 * np.minimum(way * (x - first), way * (last - x))
    )
    share = ramp(inside / scale, -0.06, 0.1)[..., None]
    region[:] = (region + share * (moved - region) + 0.5).clip(0, 255)
