"""Spare the networks a video's frames in which little but the mouth has moved.

Such a frame's portrait is that of an earlier frame, the key, plus the change in the photo's pixels,
carried along the key's mapping.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import five_points
from enface.faces.crop import Pyramid, compose, transform
from enface.faces.head import Head
from enface.faces.landmarks import RING
from enface.faces.track import motion
from enface.portrait.drawing import Face, Generator, Layers
from enface.portrait.maps import beyond_ring, ramp

_MOST_HELD = 9
_LARGEST = 512
"""Pixels. Larger portraits are all drawn, since their held frames would fill the memory."""
_SPAN, _GLANCE = 32.0, 96
"""The centimetres around the face that are followed, and the pixels at which they are compared."""
_MOST_CHANGE = 22
"""Levels, over a centimetre. A blink, a look aside or a turn of a few degrees changes more."""
_MOUTH_REACH, _MOST_TALKING_TURN = 4.0, 30
"""Centimetres; and degrees, past which much of a mouth is painted, and so would not follow."""
_ALL_SEEN = np.array([[[1, 0]]], np.float32)


class Hold:
    """A key frame, and the frames that follow from it."""

    def __init__(self, key: Face, generator: Generator, size: int) -> None:
        self._generator, self._size, detail = generator, size, generator.style.detail(size)
        self._face, self._side = key.trimmed(detail), math.ceil(detail * _SPAN)
        self._to_crop = key.head.placement.crop(self._side, _SPAN)
        self._watched, can_hold = _watched(key.head), generator.moves_pixels and size <= _LARGEST
        self._crops = [key.photo.crop(self._to_crop, self._side)] if can_hold else []

    def takes(self, face: Face) -> bool:
        """Add the next frame, if it is like enough to the key."""
        if not 0 < len(self._crops) <= _MOST_HELD:
            return False
        key, placed = self._crops[0], face.head.placement.crop(self._side, _SPAN)
        near = Pyramid(face.photo.crop(placed, self._side))
        if (step := motion(Pyramid(key), near, face.head.moved(placed))) is None:
            return False
        crop = face.photo.crop(compose(cv2.invertAffineTransform(step), placed), self._side)
        change = cv2.absdiff(_glance(crop), _glance(key))
        if cv2.blur(change, (3, 3))[self._watched].max() > _MOST_CHANGE:
            return False
        self._crops.append(crop)
        return True

    def portraits(self) -> Iterator[Pixels]:
        """The key's, then each held frame's."""
        drawing = self._generator.draw([self._face], self._size)
        yield drawing.image
        if drawing.layers and self._crops[1:]:
            grid = cv2.transform(drawing.layers.mapping.grid(self._size), self._to_crop)
            key, *later = (
                cv2.remap(x, grid, None, cv2.INTER_LINEAR).astype(np.float32) for x in self._crops
            )
            seen, mirrored = _gains(drawing.image, key, drawing.layers)
            for change in (x - key for x in later):
                change = seen * change + mirrored * cv2.flip(change, 1)
                yield cv2.add(drawing.image, change, dtype=cv2.CV_8U)


def _glance(crop: Pixels) -> Pixels:
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
    return cv2.resize(grey, (_GLANCE, _GLANCE), interpolation=cv2.INTER_AREA)


def _watched(head: Head) -> Floats:
    """A glance's mask of the head and neck, without the mouth of a head that can talk."""
    x, y = np.meshgrid(*2 * [np.linspace(-_SPAN / 2, _SPAN / 2, _GLANCE)])
    inside = np.hypot(x / 8, (y - 1) / 14) < 1
    if head.turn > _MOST_TALKING_TURN:
        return inside
    mouth = transform(head.placement.crop(1, 1), five_points(head.points)[3:].mean(0))
    return inside & (np.hypot(x - mouth[0], 1.5 * (y - mouth[1] - 0.5)) > _MOUTH_REACH)


def _gains(portrait: Pixels, sampled: Floats, layers: Layers) -> list[Floats]:
    """How much of a change in the sampled photo, and in its mirror image, the portrait shows."""
    size = len(portrait)
    shares = _ALL_SEEN if layers.origin is None else layers.origin[0]
    shares = cv2.resize(shares / (shares.sum(2, keepdims=True) + 0.02), (size, size))
    # At the jaw and the outline the mapping jumps, and a change would draw a second edge.
    ring = layers.landmarks[RING]
    depth = -beyond_ring(ring, *np.meshgrid(*2 * [np.arange(size, dtype=np.float32)]))
    shares *= ramp(depth / np.ptp(ring[:, 0]), 0.02, 0.1)[..., None]
    made, own = (cv2.blur(x, (size // 12,) * 2, None) + np.float32(8) for x in (portrait, sampled))
    lights = (made / x for x in (own, cv2.flip(own, 1)))
    return [light.clip(0.5, 2) * shares[..., [at]] for at, light in enumerate(lights)]
