"""Give a composed head a natural outline, with the outline network.

The network knows how frontal heads, necks and shoulders are shaped. It bends what lies around the
face, cuts off scraps, fills gaps, and continues the person beyond the photo's edge.
"""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.matting.edges import spread_colours
from enface.portrait.maps import (
    WHOLE,
    WIDE,
    WIDE_STEP,
    Window,
    beyond,
    blurred,
    filled,
    ramp,
    shifted,
    wide_frame,
)
from enface.zoo.models import Network

CHANNELS = 7
FAR = 4.0
"""Centimetres. Distances from an outline are cut off here."""
_SOFT = 2.2
"""The width of an edge, in the photo's pixels."""
_PLAY = 0.25
"""Centimetres by which the photo's own edge, with its strands of hair, may leave the outline."""


@cache
def beyond_bust() -> Floats:
    """A wide map of the centimetres beyond a usual head with hair, neck and shoulders."""
    x, y = wide_frame()
    head = np.hypot(x / 8.8, (y + 1.5) / 12.5) < 1
    body = (y > 7.5 + 0.38 * abs(x)) & (abs(x) < 21)
    return blurred(beyond((head | body).astype(np.float32)), 1)


class Draft(NamedTuple):
    """A composed portrait as wide maps, mirrored so that the left side is the nearer."""

    figure: Pixels
    """RGBA."""
    missing: Floats
    """In 0..1: what lies beyond the photo's edge."""
    beyond_face: Floats
    turn: float
    """The photo's, in degrees."""

    def outside(self) -> Floats:
        """Centimetres beyond the outline. Past the photo's edge, it stays within a usual bust."""
        alpha = self.figure[..., 3] / np.float32(255)
        guessed = np.minimum(beyond_bust(), beyond(1 - self.missing) - 0.3)
        return np.maximum(beyond(alpha), guessed).clip(-FAR, FAR)

    def maps(self) -> Floats:
        """The network's input, 128 x 128 x 7.

        RGB in -1..1, with the face's features left out and the person's colours run on; the
        centimetres beyond the outline and beyond the face; `missing`; and the turn in radians.
        """
        alpha = self.figure[..., 3] / np.float32(255)
        shown = ramp(alpha, 0.6, 0.95) * (1 - self.missing) * ramp(self.beyond_face, -1.8, -1)
        colours = spread_colours(self.figure[..., :3] / np.float32(127.5) - 1, shown)
        distances = self.outside(), self.beyond_face.clip(-FAR, FAR)
        turn = np.full_like(alpha, np.radians(self.turn))
        return cv2.merge([colours, *distances, self.missing, turn])


class Outline(NamedTuple):
    """How to finish a draft, as wide maps. Lengths are centimetres."""

    flow: Floats
    """Where each pixel's colour lies in the draft, as a shift."""
    beyond: Floats
    """The distance beyond the finished outline; negative within it."""
    paint: Floats
    """RGB in 0..255, for where the draft has nothing."""
    painted: Floats
    """In 0..1: where that is."""

    @classmethod
    def of(cls, network: Network, draft: Draft) -> "Outline":
        """Run the outline network on a draft."""
        maps = draft.maps()
        shifts, (outside,), paint, (lacking,) = (x[0] for x in network(maps[None]))
        flow, paint = cv2.merge(list(shifts)), 127.5 * (cv2.merge(list(paint)) + 1)
        # A frontal photo shows its own outline, however unusual, so there the network cuts nothing.
        at = cv2.transform(np.dstack(wide_frame()) + flow, WHOLE.matrix(WIDE))
        own = cv2.remap(maps[..., 3], at, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        outside -= ramp(draft.turn, 16, 4) * (1 - draft.missing) * (outside - own).clip(0)
        # Where the network is unsure, its distances level off, and would draw smoke.
        slope = cv2.magnitude(*np.gradient(outside, WIDE_STEP))
        outside /= blurred(slope, 0.4).clip(0.2, 1)
        # On a turned cheek, an edge of paint would pass for a second outline.
        on_face = ramp(draft.beyond_face, 1.5, 0.5) * ramp(draft.turn, 5, 15)
        feather = on_face * ramp(blurred(draft.missing, 0.8), 0, 0.6)
        return cls(flow, outside, paint, np.maximum(ramp(blurred(lacking, 0.3), 0.4, 1), feather))

    @property
    def person(self) -> Floats:
        """In 0..1: what lies within the outline."""
        return filled(self.beyond, WIDE_STEP)

    def finished(
        self, figure: Pixels, window: Window, detail: float, guessed: bool = False
    ) -> Pixels:
        """A window of the draft, as RGBA at any size, with this outline.

        `detail` is the photo's pixels a centimetre. The edge is no sharper than those. If the
        figure's own edge is `guessed`, as a profile's is, it has no strands to keep.
        """
        size = len(figure)
        step = window.span / size
        flow, outside, paint, painted = (window.read(wide, size, WHOLE) for wide in self)
        moved = shifted(figure, flow, window)
        own = moved[..., 3].astype(np.float32)
        soft = max(step, _SOFT / detail)
        play = 0 if guessed else _PLAY
        alpha = own.clip(*(255 * filled(outside + x, soft) for x in (play, -play)))
        painted = np.maximum(painted, 1.5 * (alpha - own) / (alpha + 1)).clip(max=1)
        colour = cv2.cvtColor(moved, cv2.COLOR_RGBA2RGB)
        # The other side has real hair or cloth, where the network's paint is a blur.
        twin = cv2.flip(ramp(own, 128, 255) * (1 - painted), 1)
        paint = cv2.convertScaleAbs(paint.clip(0))
        paint = cv2.blendLinear(cv2.flip(colour, 1), paint, twin, 1 - twin)
        colour = cv2.blendLinear(paint, colour, painted, 1 - painted)
        return cv2.merge([colour, cv2.convertScaleAbs(alpha)])
