"""Soften a hard side light, with the light network.

A turned face is completed by its mirror image, in which such a light is a stripe down the middle.
Maps cover the frontal frame, with the far side on the right.
"""

from functools import cache

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.surface import SPAN, frame
from enface.matting.edges import spread_colours
from enface.portrait.maps import ramp
from enface.portrait.seen import Seen
from enface.zoo.models import Network

SIDE = 96
MOST = -1.2, 0.8
"""The logarithms of the least and the greatest gain. A shadow that is lifted further is noise."""
_YAWS = 12, 34
"""Degrees. Below them, a portrait keeps the far side's own light, and so has no stripe."""
_SMOOTH, _SHARE = (0.25, 0.6), 0.9
"""Centimetres across and down, and a share of the gains. Taken whole, they leave a face flat."""
_HARD = 0.06, 0.15
"""Root mean squares of the logarithms, between which a light comes to count as hard. Softening a
mild one only costs likeness."""


@cache
def face_share(margin: float = 0) -> Floats:
    """SIDE x SIDE x 1: 1 on a usual face, which `margin` widens by that share."""
    x, y = np.split(frame(SIDE), 2, 2)
    return ramp(np.hypot(x / 7.2, (y - 0.5) / 10.5) - margin, 1.1, 0.85)


def shown_maps(seen: Seen) -> Pixels:
    """The network's input, SIDE x SIDE x 4: the view, and where that shows the person."""
    view = seen.projection
    person = cv2.transform(seen.cutout.parts_at(view.grid), np.ones((1, 3)))
    area, hidden, inside = cv2.split(view.cues)[:3]
    shown = ramp(person, 0.3, 0.7) * ramp(area, 0.05, 0.25) * ramp(hidden, 0.3, 0.05) * inside
    alpha = cv2.resize(shown, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    return cv2.merge([seen.pixels(SIDE), cv2.convertScaleAbs(alpha, alpha=255)])


def softened(network: Network, seen: Seen) -> Seen:
    """The same view, under a soft light."""
    yaw = abs(seen.cutout.head.angles[0])
    if not (strength := ramp(np.degrees(yaw), *_YAWS)):
        return seen
    maps = shown_maps(seen)
    (logs,) = network(maps[None], np.array([yaw], np.float32))[0]
    # What is not shown holds the colours beside it, and so takes their gains.
    logs = spread_colours(cv2.merge(list(logs)), maps[..., 3] / np.float32(255))
    across, down = np.multiply(_SMOOTH, SIDE / SPAN)
    logs = cv2.GaussianBlur(logs, (0, 0), across, sigmaY=down)
    on_face = maps[..., 3:] * face_share(-0.1)
    strength *= ramp(np.sqrt((logs**2 * on_face).mean() / (on_face.mean() + 1e-3)), *_HARD)
    soft = np.exp(_SHARE * strength * face_share(0.3) * logs.clip(*MOST))
    return seen._replace(light=seen.light._replace(soft=soft))
