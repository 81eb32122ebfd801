"""Complete the far side of the hair, ear and neck from the near side's mirror image.

All maps are wide ones, mirrored so that the far side is the right. Lengths are centimetres.
"""

from typing import NamedTuple

import numpy as np

from enface.arrays import Floats, Pixels
from enface.matting.network import CLOTHES, HAIR
from enface.portrait.maps import WIDE, WIDE_STEP, beyond, blurred, ramp, wide_frame
from enface.portrait.occluders import occluded
from enface.portrait.seam import jaw_patch, mismatch
from enface.portrait.surround import Surround


class FarSide(NamedTuple):
    """How the side that is turned away is completed, as wide maps. Lengths are centimetres."""

    mirrored: Floats
    """The mirror image's share of the colour."""
    outline: Floats
    """The distance beyond the outline up to which the mirror image may add to the person."""
    redrawn: Floats
    """In 0..1: where that outline replaces the photo's, which is that of the turned face."""


def far_side(
    surround: Surround, parts: Floats, colours: Pixels, missing: Floats, yaw: float
) -> FarSide:
    """From maps along the surround's grid, and the yaw in degrees.

    They are the shares of hair, skin and clothes, RGB, and what lies beyond the photo's edge.
    """
    x, y = wide_frame()
    person, hair, far = parts.sum(2), parts[..., HAIR], ramp(x, 0.5, 3)
    exposed, spoilt = occluded(surround, parts, yaw)

    # Hair that hangs on the near side alone is a ponytail, and is not to be doubled.
    hanging = (x > 3) & (abs(y - 6) < 5) & (surround.beyond_face > 0) & (exposed < 0.5)
    loose = ramp(WIDE_STEP**2 * hair[hanging].sum(), 1, 6)
    twin = (person - (1 - loose) * ramp(y, 0, 3) * hair)[:, ::-1]
    own = beyond(person + exposed * (twin - person))
    # What stands out further than the face can hide would have shown in the photo.
    width = 8.3 + 1.9 * loose
    hideable = (np.hypot(x / width, (y + 1).clip(max=0) / 16) - 1) * width
    mirror = np.maximum.reduce([beyond(twin), hideable, _beyond_neck(own, exposed) - 4 * loose])
    symmetry = np.maximum(far * ramp(y, -14, -5) * ramp(y, 14, 6) * ramp(yaw, 6, 32), spoilt)
    outline = blurred(own + symmetry * (mirror - own), 0.4) + 0.4 * ramp(symmetry, 0.2, 0)

    by_ear = np.hypot(x / 10, (y - 0.7) / 6) < 1
    ear = blurred(beyond((person - hair)[:, ::-1] * by_ear), 0.25) - 0.1
    ear += 2 * ramp(yaw, 11, 5) + 4 * (1 - far)
    outline = np.minimum(outline, ear)

    hat = blurred(parts[..., CLOTHES], 0.5) * (y < -2)
    stretched = (1.6 * blurred(surround.hidden, 0.5)).clip(0, 1) * ramp(y, -10, -6) * (1 - hat)
    bare_ear = ramp(ear, 0.4, -0.1) * ramp(x, 5, 6.5) * (1 - loose * blurred(hair, 0.4))
    # The photo's own edge, with its rim of light, must not show inside the new outline.
    old_edge = ramp(own, -0.8, -0.1) * ramp(own - outline, 0, 0.4)
    added = ramp(own, 0, 0.4) * ramp(own - outline, 0, 0.3)
    covered = np.maximum(stretched, old_edge) * ramp(mirror, 0.5, -0.3) * ramp(yaw, 3, 9)
    mirrored = far * np.maximum.reduce([covered, bare_ear, added, spoilt])
    redrawn = ramp(spoilt, 0.03, 0.35)

    # Around the jaw, the mirror image runs on to where it meets the photo without a seam.
    drawn = np.maximum(person * (1 - redrawn), ramp(outline, 0.5, -0.3))
    drawn *= ramp(surround.beyond_face, -1, 0) * (x > 0)
    lost = 0.02 + 0.03 * (hair + (missing[:, ::-1] - missing).clip(0)) + 0.1 * (1 - twin)
    # A tie or a neckline lies off the middle, and would be doubled or lost.
    throat = ramp(x, 4.5, 2.5) * ramp(y, 9, 11)
    cost = lost + 0.25 * throat + 0.3 * ramp(y, 5, 1) - spoilt * ramp(y, 4, 6)
    patch = jaw_patch(drawn * mismatch(colours), drawn * cost) * (x > 0) * ramp(y, 2, 6)
    return FarSide(np.maximum(mirrored, patch), np.where(x < 0, own, outline), redrawn)


def _beyond_neck(own: Floats, exposed: Floats) -> Floats:
    """The distance beyond the line from the far jaw to where the photo shows the neck again."""
    x, y = wide_frame()
    row = min(int(np.flatnonzero((exposed > 0.3).any(1) | (y[:, 0] < 10)).max()) + 2, WIDE - 1)
    edge = float(x[0, np.argmax((own[row] > 0) & (x[0] > 1.5) | (x[0] > 20))])
    line = np.interp(
        y[:, :1], (2, 7, 9.5, y[row, 0]), (10, *np.clip([edge + 0.3] * 2, (5.6, 4.8), 7), edge)
    )
    return x - line.astype(np.float32)
