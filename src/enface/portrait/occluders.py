"""What has turned with the face, and so stands in front of the far side: jaw, beard and glasses.

All maps are wide ones in 0..1, with the far side on the right. Lengths are centimetres.
"""

import cv2
import numpy as np

from enface.arrays import Floats
from enface.matting.network import CLOTHES, HAIR, SKIN
from enface.portrait.maps import beyond, blurred, ramp, wide_frame
from enface.portrait.surround import Surround


def occluded(surround: Surround, parts: Floats, yaw: float) -> tuple[Floats, Floats]:
    """Where the grid meets them beyond the frontal face, and the same with a soft margin.

    `parts` are the shares of hair, skin and clothes along the grid; `yaw` is in degrees.
    """
    x, y = wide_frame()
    outside = ramp(surround.beyond_face, -1, 0) * ramp(x, 0.5, 3)
    jaw = np.maximum(surround.behind_jaw, _beard(surround, parts[..., HAIR]))
    jaw *= outside * ramp(yaw, 3, 9)
    hatted = ramp(float(parts[..., CLOTHES][np.hypot(x, y + 10) < 4].mean()), 0.15, 0.3)
    brim = hatted * ramp(y, 0, -2)
    lens = _lens(surround, (1 - brim) * parts[..., SKIN]) * (1 - brim) * ramp(yaw, 14, 22)
    by_jaw = (2.2 * blurred(jaw, 0.8)).clip(0, 1) * ramp(y, 2, 6)
    return np.maximum(jaw, lens * outside), np.maximum(by_jaw, lens)


def _beard(surround: Surround, hair: Floats) -> Floats:
    """The hair near the jaw, if the chin has hair too."""
    x, y = wide_frame()
    jaw = surround.behind_jaw * (y > 6)
    chin = jaw * (surround.beyond_face < 0) * (abs(x) < 4)
    bearded = ramp(float((hair * chin).sum() / (chin.sum() + 1)), 0.08, 0.2)
    near = ramp(beyond(jaw), 6, 4) * ramp(y, 5, 7)
    return bearded * near * ramp(blurred(hair, 0.9), 0.05, 0.2)


def _lens(surround: Surround, skin: Floats) -> Floats:
    """The far ear is out of sight, so what is matted as skin beside the far eye is a lens.

    Its outer rim often passes for hair, so the place is drawn out by 2 cm.
    """
    x, y = wide_frame()
    beside_eye = ramp(surround.beyond_face, 0.3, 1) * ramp(abs(y + 0.5), 4.5, 2.5) * (x > 0)
    found = blurred(skin * beside_eye, 1.2)
    return ramp(cv2.dilate(found, np.ones((3, 6), np.uint8), anchor=(5, 1)), 0.03, 0.1)
