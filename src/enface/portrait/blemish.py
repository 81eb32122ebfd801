"""How likely a drawn portrait is to show a plain defect, from what went into it."""

import numpy as np

from enface.arrays import Floats
from enface.matting.network import CLOTHES
from enface.portrait.compose import Composition
from enface.portrait.maps import WHOLE, WIDE, WIDE_STEP, Window, beyond, ramp, wide_frame
from enface.portrait.seen import Seen

_HAZARDS = np.array([0.6, 0.04, 0.03, 0.012, 0.8])
"""For each of `signs`: the defects to expect for one of its units."""


def signs(seen: Seen, scene: Composition, window: Window) -> Floats:
    """Five measures, each 0 for a whole, frontal head on a plain ground.

    They are the squared turn, in units of 45 degrees; the square centimetres whose matte is in
    doubt, that hide the face, and that are invented; and the difference in light between the sides.
    """
    x, y = wide_frame()
    shown = (abs(x) < window.span / 2) & (y > window.top) & (y < window.top + window.span)
    off_edge = ramp(abs(beyond(scene.person)), 0.2, 0.6)
    doubtful = (
        np.minimum(scene.person, 1 - scene.person) * np.where(y < 10, 1, 0.5) * (1 + off_edge)
    )
    covered = scene.parts[..., CLOTHES] * (scene.surround.beyond_face < -1) * (y > -2)
    invented = scene.person * scene.missing
    areas = WIDE_STEP**2 * np.array([(m * shown).sum() for m in (doubtful, covered, invented)])
    light = abs(np.log(WHOLE.read(seen.light.seen, WIDE)[(x > 0) & (np.hypot(x, y) < 7)])).mean()
    turn = seen.cutout.head.turn / 45
    return np.array([turn**2, *(areas - [15, 2, 3]).clip(0), light * min(turn, 1)])


def expected_defects(measures: Floats) -> float:
    """How many, for the measures that `signs` gives."""
    return float(measures @ _HAZARDS)


def defect_chance(measures: Floats) -> float:
    """From 0 to 1, for the measures that `signs` gives."""
    return float(1 - np.exp(-expected_defects(measures)))
