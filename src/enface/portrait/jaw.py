"""The shadow that parts a frontal jaw from the neck. A turned photo shows little of it.

`beyond_face` is a wide map of the centimetres outside the face, and `turn` is in degrees.
"""

import cv2

from enface.arrays import Floats, Pixels
from enface.portrait.maps import WHOLE, Window, ramp, wide_frame

_BEHIND, _ON_NECK, _ON_JAW = 0.2, 0.22, 0.08
"""The shares of the light that it takes."""
_SIDE_ON = 38, 55


def behind_face(beyond_face: Floats, turn: float) -> Floats:
    """A wide map of the gain on the neck that a face is then laid on."""
    under_jaw = ramp(wide_frame()[1], 3, 7) * ramp(beyond_face, 2.5, -0.5)
    return 1 - _BEHIND * ramp(turn, 10, 35) * under_jaw


def shaded(figure: Pixels, window: Window, beyond_face: Floats, turn: float) -> Pixels:
    """A side view's finished RGBA window with a jawline, since its cheek runs into its neck."""
    if turn <= _SIDE_ON[0]:
        return figure
    outside = ramp(beyond_face, -0.35, 0.45)
    neck, jaw = outside * ramp(beyond_face, 4.5, 0.6), (1 - outside) * ramp(beyond_face, -1.8, 0)
    shadow = ramp(turn, *_SIDE_ON) * ramp(wide_frame()[1], 1, 6) * (_ON_NECK * neck + _ON_JAW * jaw)
    gain = window.read(1 - shadow, len(figure), WHOLE)
    return cv2.multiply(figure, cv2.merge([gain, gain, gain, 0 * gain + 1]), dtype=cv2.CV_8U)
