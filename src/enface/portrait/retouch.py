"""Repaint what turning a head has spoilt, with the retouch network.

The network has learnt what frontal photos look like. It shifts what lies around the face, evens
the light, paints over streaks and seams, and cuts off scraps of background.
All here is mirrored as the leading view is.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.portrait.maps import WHOLE, WIDE, Window, blurred, ramp, shifted, wide_frame
from enface.zoo.models import Network

CANVAS, SIDE, CUE_SIDE = Window(-18, 35), 224, 56
"""What the network sees, and the sizes of its picture and of its cues."""
CUE_REACH = 4.0
"""Centimetres: the distances from the face's edge that the cues hold."""
LEAST_TURN, _FULL_TURN = 5, 14
"""Degrees. A photo that is turned less is left as it is."""
CUT = -0.7
"""The logit below which a place is cut off. A lost curl is a fault too, so it is under 0."""
_FEATURES, _NEAR_SIDE = (3.2, 1.6), 1.4
"""Centimetres inside the face's edge, across which the changes fade in; and how much less
on the side that the photo shows well.

Repainted eyes, nose and mouth look a little more real, and are less like the person.
"""
_BORDER = 1.5
"""Centimetres over which the changes fade out at the canvas's edge."""


class Rough(NamedTuple):
    """A portrait on the canvas, before it is retouched."""

    figure: Pixels
    """RGBA."""
    cues: Pixels
    """The seen and mirrored shares, what the portrait's window holds, and the face's edge."""
    turn: float
    """The photo's, in degrees."""

    @classmethod
    def of(
        cls, figure: Pixels, origin: Floats, window: Window, beyond_face: Floats, turn: float
    ) -> "Rough":
        """From a window's RGBA figure and its two shares, and a wide map of centimetres."""
        if (side := round(4 / 3 * SIDE * window.span / CANVAS.span)) < len(figure):
            figure = cv2.resize(figure, (side, side), interpolation=cv2.INTER_AREA)
        x, y = wide_frame()
        room = window.span / 2 - np.maximum(abs(x), abs(y - window.top - window.span / 2))
        wide = cv2.merge([ramp(room, 0, 0.6), 0.5 + beyond_face / (2 * CUE_REACH)])
        cues = [CANVAS.read(origin, CUE_SIDE, window), CANVAS.read(wide, CUE_SIDE, WHOLE)]
        bytes_ = cv2.convertScaleAbs(np.dstack(cues).clip(0, 1), alpha=255)
        return cls(CANVAS.read(figure, SIDE, window), bytes_, turn)


class Retouch(NamedTuple):
    """How to retouch a portrait, as maps of the canvas."""

    flow: Floats
    """Where each pixel lies in the rough portrait, as a shift in centimetres."""
    gain: Floats
    """What its colour is multiplied by."""
    paint: Floats
    """RGB in 0..255, which is then added."""
    painted: Floats
    """In 0..1: the paint's share."""
    kept: Floats
    """In 0..1: what is left of the matte, once scraps of background are cut off."""

    @classmethod
    def of(cls, network: Network, rough: Rough) -> "Retouch":
        """Run the retouch network."""
        turn = np.radians([rough.turn], dtype=np.float32)
        outputs = network(rough.figure[None], rough.cues[None], turn)
        flow, gain, paint, painted, *logits = (cv2.merge(list(x[0])) for x in outputs)
        strength = ramp(rough.turn, LEAST_TURN, _FULL_TURN)
        share, coarse = (strength * _fade(side) for side in (SIDE, CUE_SIDE))
        depth = -CUE_REACH * (cv2.resize(rough.cues[..., 3], (SIDE, SIDE)) / np.float32(127.5) - 1)
        depth += _NEAR_SIDE * ramp(np.linspace(-0.5, 0.5, SIDE) * CANVAS.span, 3, 0)
        kept, share = _kept(sum(logits, 8 * (1 - share))), share * ramp(depth, *_FEATURES)
        return cls(
            flow * coarse[..., None],
            1 + share * (gain - 1),
            paint * (255 * share[..., None]),
            painted * share,
            kept,
        )

    def sparing(self, guessed: Floats) -> "Retouch":
        """With no shift or cut in a wide map's places, whose shape the network would only spoil."""
        near = blurred(guessed, 1)
        coarse, fine = (CANVAS.read(near, side, WHOLE) for side in (CUE_SIDE, SIDE))
        kept = np.maximum(self.kept, ramp(fine, 0.1, 0.3))
        return self._replace(flow=self.flow * (1 - coarse[..., None]), kept=kept)

    def finished(self, figure: Pixels, window: Window) -> Pixels:
        """A window of the rough portrait, as RGBA at any size, retouched."""
        maps = self.flow, self.gain, self.paint, self.kept
        flow, gain, paint, kept = (window.read(x, len(figure), CANVAS) for x in maps)
        moved = shifted(figure, flow, window)
        gain = cv2.cvtColor(gain, cv2.COLOR_GRAY2RGB)
        colour = cv2.multiply(cv2.cvtColor(moved, cv2.COLOR_RGBA2RGB), gain, dtype=cv2.CV_32F)
        matte = cv2.multiply(cv2.extractChannel(moved, 3), kept, dtype=cv2.CV_8U)
        return cv2.merge([cv2.add(colour, paint, dtype=cv2.CV_8U), matte])

    def after(self, flow: Floats) -> Floats:
        """A wide map of the shifts of `flow` and then of this retouch."""
        own = WHOLE.read(self.flow, WIDE, CANVAS)
        return own + shifted(flow, own.copy(), WHOLE)


def _kept(logits: Floats) -> Floats:
    """In or out, with a smooth edge: a doubtful patch would look like smoke."""
    return ramp(cv2.GaussianBlur((logits > CUT).astype(np.float32), (0, 0), 2), 0.25, 0.75)


@cache
def _fade(side: int) -> Floats:
    line = np.arange(side, dtype=np.float32) * CANVAS.span / side
    edge = ramp(np.minimum(line, line[::-1]), 0, _BORDER)
    return np.outer(edge, edge)
