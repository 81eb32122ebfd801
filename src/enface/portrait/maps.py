"""Square windows on the frontal plane, and soft shapes to draw in them."""

from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np

from enface.arrays import Floats
from enface.faces.surface import SPAN

WIDE_SPAN, WIDE = 48.0, 128
"""A wide map holds every window. This is its width in centimetres, and in pixels."""
WIDE_STEP = WIDE_SPAN / WIDE


@cache
def wide_frame() -> tuple[Floats, Floats]:
    """The head-space x and y of each pixel of a wide map."""
    line = (np.arange(WIDE, dtype=np.float32) + 0.5) * WIDE_STEP - WIDE_SPAN / 2
    x, y = np.meshgrid(line, line)
    return x, y


@dataclass(frozen=True)
class Window:
    """A square that is centred on the face's midline. Lengths are head-space centimetres."""

    top: float = -SPAN / 2
    span: float = SPAN

    def matrix(self, size: int) -> Floats:
        """2 x 3: from head-space (x, y) to the pixels of this window at `size`."""
        zoom = size / self.span
        return np.array([[zoom, 0, (size - 1) / 2], [0, zoom, -self.top * zoom - 0.5]])

    def read(self, source: Floats, size: int, of: "Window | None" = None) -> Floats:
        """This window at `size`, from a square map or image of the frontal frame or of `of`."""
        to, back = (of or FRAME).matrix(len(source)), cv2.invertAffineTransform(self.matrix(size))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
        matrix = to @ np.vstack([back, [0, 0, 1]])
        return cv2.warpAffine(source, matrix, (size, size), None, flags, cv2.BORDER_REPLICATE)

    def snapped(self, size: int) -> tuple["Window", int]:
        """The nearest window whose pixels are also the frontal frame's, and that frame's size."""
        frame = size + 2 * round(size * (SPAN / self.span - 1) / 2)
        step = SPAN / frame
        return Window(round((self.top + SPAN / 2) / step) * step - SPAN / 2, size * step), frame


FRAME, WHOLE = Window(), Window(-WIDE_SPAN / 2, WIDE_SPAN)


def shifted(image: Floats, flow: Floats, window: Window) -> Floats:
    """A window's picture, read at shifts in centimetres, which fade out at its edge.

    `flow` has the picture's size, and is used up.
    """
    size = len(image)
    step, line = window.span / size, np.arange(size, dtype=np.float32)
    room = np.minimum(line, line[::-1]) * step + 0.01
    for axis, place in enumerate((np.s_[None, :], np.s_[:, None])):
        flow[..., axis] = line[place] + flow[..., axis] * (room / (room + 0.5) / step)[place]
    return cv2.remap(image, flow, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def ramp(x: Floats | float, start: float, end: float) -> Floats:
    """0 at `start` and 1 at `end`, with a smooth step between. In float32."""
    t = ((np.asarray(x, np.float32) - start) / (end - start)).clip(0, 1)
    return t * t * (3 - 2 * t)


def blurred(wide: Floats, centimetres: float) -> Floats:
    """A wide map under a Gaussian."""
    return cv2.GaussianBlur(wide, (0, 0), centimetres / WIDE_STEP)


def beyond(matte: Floats) -> Floats:
    """The centimetres outside the outline of a wide map in 0..1; negative inside."""
    solid = (matte > 0.5).view(np.uint8)
    outside, inside = (cv2.distanceTransform(x, cv2.DIST_L2, 5) for x in (1 - solid, solid))
    return WIDE_STEP * (outside - inside + solid - matte).clip(-40, 40)


def beyond_ring(ring: Floats, x: Floats, y: Floats) -> Floats:
    """About how far each (x, y) lies outside the round curve through `ring` (N x 2)."""
    middle = ((ring.min(0) + ring.max(0)) / 2).astype(np.float32)
    spokes = (ring - middle) @ [1, 1j]
    radii, angles = cv2.cartToPolar(x - middle[0], y - middle[1])
    around = np.linspace(0, 2 * np.pi, 97)
    outline = np.interp(around, np.angle(spokes), abs(spokes), period=2 * np.pi)
    outline = np.convolve(np.pad(outline, 2, "wrap"), np.ones(5) / 5, "valid")
    return radii - np.interp(angles, around, outline).astype(np.float32)


def filled(distances: Floats, step: float) -> Floats:
    """The matte inside an outline, from the centimetres beyond it and those of one pixel."""
    return (0.5 - distances / max(0.14, 1.3 * step)).clip(0, 1)
