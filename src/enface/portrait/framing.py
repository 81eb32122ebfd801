"""Which square of the frontal plane a portrait shows."""

import cv2
import numpy as np

from enface.arrays import Floats
from enface.portrait.maps import FRAME, WHOLE, WIDE, WIDE_SPAN, WIDE_STEP, Window, ramp, wide_frame
from enface.portrait.projection import Projection

FRAMINGS = {"head": FRAME, "face": Window(-6.9, 18.5), "shoulders": Window(-18, 42), "fixed": FRAME}
"""Each one's usual window. `head` and `shoulders` are fitted to the person and the photo."""
_BROW, _CHIN = -4.0, 11.0
"""Every window holds what lies between these heights."""


def fitted(framing: str, person: Floats, missing: Floats) -> Window:
    """The window nearest to the usual one that holds the hair, and little that the photo lacks.

    `person` and `missing` are wide maps in 0..1: the matte, and what lies beyond the photo's edge.
    """
    usual = FRAMINGS[framing]
    if framing in ("face", "fixed"):
        return usual
    y = wide_frame()[1]
    hair = (person > 0.5) & (missing < 0.5) & (y < 0)
    crown = cv2.dilate(hair.astype(np.float32), np.ones((5, 5), np.uint8))
    # Clothes that run on are less plain to see than a scalp or a neck that does.
    invented = person * missing * (2 + 3 * ramp(y, 0, -6) - 1.55 * ramp(y, 10, 15))
    sums = cv2.integral(invented - crown)
    half, top = np.meshgrid(np.arange(20, WIDE // 2 + 1), np.arange(WIDE // 2), indexing="ij")
    bottom, left, right = top + 2 * half, WIDE // 2 - half, WIDE // 2 + half
    tops, spans = top * WIDE_STEP - WIDE_SPAN / 2, 2 * half * WIDE_STEP
    fits = (tops <= _BROW) & (tops + spans >= _CHIN) & (bottom <= WIDE)
    bottom = bottom.clip(max=WIDE)
    area = sums[bottom, right] - sums[bottom, left] - sums[top, right] + sums[top, left]
    drift = (tops + spans / 2) - (usual.top + usual.span / 2)
    cost = WIDE_STEP**2 * area + 1.2 * abs(spans - usual.span) + 0.6 * abs(drift) + 0.1 * drift**2
    headroom = y[hair].min(initial=0) - tops
    # A close-up that cuts the forehead ends at the chin, or its eyes would sit at the top edge.
    neck = np.interp(tops, (-12, -6), (FRAME.top + FRAME.span, _CHIN + 0.5)) - tops - spans
    cost += 2 * (headroom - 4.5).clip(0) + 6 * neck.clip(0)
    cost += 6 * ramp(tops, -10, -6) * (-neck).clip(0)
    best = np.unravel_index(np.where(fits, cost, np.inf).argmin(), cost.shape)
    return Window(float(tops[best]), float(spans[best]))


def profile_maps(view: Projection) -> tuple[Floats, Floats]:
    """`person` and `missing` for a profile: a usual head, drawn from the frame's near half."""
    x, y = wide_frame()
    person = (np.hypot(x / 8.6, (y + 1) / 12) < 1) | ((abs(x) < 6) & (y > 0))
    inside = WHOLE.read(np.ascontiguousarray(view.cues[..., 2]), WIDE)
    missing = 1 - np.where(x < 0, inside, inside[:, ::-1])
    undrawn = np.maximum(abs(x), abs(y)) > FRAME.span / 2
    return (person | undrawn).astype(np.float32), np.maximum(missing, np.float32(10) * undrawn)
