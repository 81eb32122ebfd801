"""Nudge a portrait's face towards the person in its photos, as the likeness network sees them.

The networks that draw a portrait never see how it turned out. Here a recogniser compares it with
the photos, and a few steps along its gradient shift the features and change their shade and
contrast. The changes are smooth and alike on both sides, so they can neither draw nor turn a face.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import TIGHT, five_points
from enface.faces.recogniser import unit
from enface.portrait.drawing import Face
from enface.portrait.finish import on_backdrop
from enface.portrait.maps import FRAME, Window, ramp, shifted
from enface.portrait.retouch import CANVAS, CUE_SIDE, SIDE, Retouch
from enface.portrait.sketch import Sketch, resized
from enface.zoo.models import Models

_SIDE, _WIDTH = TIGHT.side, 256
_MOST_STEPS, _STRIDE = 5, 0.33
"""A stride is the share of the cosine's shortfall that a step would make up, were it linear."""
_CHANGES = (8, 0.9), (8, 0.6), (2, 0.016), (5, 2.5)
"""For the shifts across and down, the gain and the contrast: the pixels over which each is
smoothed, and how freely it changes."""
_MIRRORED = np.array([-1, 1, 1, 1], np.float32)
_DETAIL = 3
"""Pixels. Contrast is that of what is finer."""
_ENOUGH = 5
"""Pixels a centimetre. More tell the network little."""
_FLAT = 1e-6


@dataclass(frozen=True)
class Identity:
    """The person of some photos, as the likeness network sees them once it is asked."""

    models: Models
    faces: Sequence[Face]

    @cached_property
    def embedding(self) -> Floats:
        """1 x 256: the photos' mean. A turned or small face counts for less."""
        total = np.zeros((1, _WIDTH), np.float32)
        for photo, head, _ in self.faces:
            crop = TIGHT.crop(photo, five_points(head.points))
            weight = max(np.cos(np.radians(0.9 * head.turn)), 0.1) * min(head.scale, _ENOUGH)
            for shown in (crop, crop[:, ::-1]):
                total += weight * self._embedded(shown)
        return unit(total)

    def likeness(self, portrait: Pixels, shape: Floats) -> float:
        """The cosine to a portrait of the frontal frame, whose landmarks are `shape`."""
        face = _crop(portrait, FRAME, _aligned(five_points(shape)))
        return float(np.vdot(self._embedded(face), self.embedding))

    def _embedded(self, face: Pixels) -> Floats:
        return self.models["likeness"](_planes(face), np.zeros((0, _WIDTH), np.float32))[0]


def likened(sketch: Sketch, person: Identity) -> Sketch:
    """The portrait, made more like the person."""
    network, wanted = person.models["likeness"], person.embedding
    window = _aligned(five_points(sketch.shape))
    face = on_backdrop(_crop(sketch.figure, sketch.window, window))[0].astype(np.float32)
    detail = face - cv2.GaussianBlur(face, (0, 0), _DETAIL)
    maps = np.zeros((_SIDE, _SIDE, len(_CHANGES)), np.float32)
    for step in range(min(1 + len(person.faces) + sketch.lead.is_profile, _MOST_STEPS)):
        flow, gain, paint = _changes(maps, detail, window)
        now = shifted(face, flow, window) * gain[..., None] + paint
        # The network errs otherwise on a mirror image, so every second step shows it one.
        way = -1 if step % 2 else 1
        embedding, (planes,) = network(_planes(now[:, ::way]), wanted)
        slopes = _slopes(cv2.merge(list(planes))[:, ::way], now, detail, window)
        maps += _step(slopes, 1 - float(np.vdot(embedding, wanted)))
    flow, gain, paint = _changes(maps, detail, window)
    gain, paint = (CANVAS.read(x, SIDE, window) for x in (gain, paint))
    flow, whole = CANVAS.read(flow, CUE_SIDE, window), np.ones_like(gain)
    return sketch.retouched(Retouch(flow, gain, paint, painted=0 * whole, kept=whole))


def _slopes(gradient: Floats, face: Floats, detail: Floats, window: Window) -> Floats:
    """The cosine's gradient in each of `_CHANGES`, from that in the network's input."""
    scale = _SIDE / window.span / 8
    edges = (cv2.Sobel(face, -1, *axis, scale=scale) for axis in ((1, 0), (0, 1)))
    to_grey = np.full((1, 3), 1 / 127.5)
    return cv2.merge([cv2.transform(gradient * x, to_grey) for x in (*edges, face, detail)])


def _step(slopes: Floats, shortfall: float) -> Floats:
    """Polyak's step along the smoothed slopes, which fades out at the crop's edge."""
    edge = ramp(abs(np.linspace(-1, 1, _SIDE)), 1, 0.85)
    fade = np.outer(edge, edge)[..., None]
    both = cv2.split(fade * (slopes + _MIRRORED * slopes[:, ::-1]))
    smooth = [
        freedom * cv2.GaussianBlur(x, (0, 0), width)
        for x, (width, freedom) in zip(both, _CHANGES, strict=True)
    ]
    direction = fade * cv2.merge(smooth)
    return direction * (_STRIDE * shortfall / max(float(np.vdot(direction, slopes)), _FLAT))


def _aligned(five: Floats) -> Window:
    """The network's crop, for a frontal face with these five points in head space."""
    zoom = float(np.linalg.norm(TIGHT.matrix(five)[0, :2]))
    return Window(five[:, 1].mean() - (np.mean(TIGHT.points, 0)[1] + 0.5) / zoom, _SIDE / zoom)


def _crop(image: Pixels, of: Window, window: Window) -> Pixels:
    size = min(len(image), round(4 / 3 * _SIDE * of.span / window.span))
    return window.read(resized(image, size), _SIDE, of)


def _changes(maps: Floats, detail: Floats, window: Window) -> tuple[Floats, Floats, Floats]:
    """As a `Retouch` has them: the flow, the gain and the paint."""
    flow, gain = maps[..., :2].copy(), np.exp(maps[..., 2])
    return flow, gain, shifted(maps[..., 3:] * detail, flow.copy(), window)


def _planes(face: Pixels | Floats) -> Floats:
    return face.transpose(2, 0, 1)[None] / np.float32(127.5) - 1
