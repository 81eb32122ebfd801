"""Put a drawn portrait on another background, or back into its photo."""

import cv2
import numpy as np
from PIL import ImageColor

from enface.arrays import Floats, Pixels
from enface.faces.crop import compose, transform, zooming
from enface.faces.head import Head
from enface.faces.landmarks import FEATURES, OUTLINE
from enface.faces.surface import SPAN, frame, spread, to_pixels
from enface.matting.edges import spread_colours
from enface.portrait.drawing import BACKDROP, Layers

PLAIN, TRANSPARENT, ORIGINAL = "plain", "transparent", "original"
MOST_PASTED_TURN = 15
"""Degrees. Past this, the photo's far cheek shows as a second outline beside the frontal face."""
_FEATHER = 1.2
"""Centimetres."""
_FILL = 224
"""The size at which the background behind the person is filled in."""


def colour_of(background: str) -> tuple[int, ...] | None:
    """RGB, or None for a transparent background. The original one counts as plain."""
    if background.lower() == TRANSPARENT:
        return None
    colour: tuple[int, ...]
    try:
        is_named = background.lower() in (PLAIN, ORIGINAL)
        colour = (BACKDROP,) * 3 if is_named else ImageColor.getrgb(background)
    except ValueError:
        colour = ()
    if len(colour) != 3 or max(colour) > 255:
        raise ValueError(
            f"a background is {PLAIN}, {ORIGINAL}, {TRANSPARENT} or a colour such as white or "
            f"'#204060', not {background!r}"
        )
    return colour


def on_backdrop(figure: Pixels) -> tuple[Pixels, Pixels]:
    """An RGBA figure on the plain backdrop, and its matte."""
    colour, matte = cv2.cvtColor(figure, cv2.COLOR_RGBA2RGB), cv2.extractChannel(figure, 3)
    alpha = matte / np.float32(255)
    return cv2.blendLinear(colour, np.full_like(colour, BACKDROP), alpha, 1 - alpha), matte


def off_backdrop(image: Pixels, matte: Pixels) -> Pixels:
    """The inverse of `on_backdrop`."""
    clear = cv2.cvtColor(255 - matte, cv2.COLOR_GRAY2RGB)
    figure = cv2.addWeighted(image, 1, clear, -BACKDROP / 255, 0)
    return cv2.merge([cv2.divide(figure, 255 - clear, scale=255), matte])


def on_background(image: Pixels, layers: Layers, background: str) -> Pixels:
    """From a portrait on the plain backdrop. RGBA if transparent."""
    matte = layers.matte
    alpha = matte[..., None].astype(np.float32) / 255
    figure = image - (1 - alpha) * BACKDROP
    if background.lower() == ORIGINAL:
        return _bytes(figure + (1 - alpha) * layers.surroundings())
    if colour := colour_of(background):
        return _bytes(figure + (1 - alpha) * np.array(colour, np.float32))
    return np.dstack([_bytes(figure / alpha.clip(1e-3)) * (alpha > 0), matte])


def surroundings(photo: Pixels, matte: Pixels, to_photo: Floats, size: int) -> Pixels:
    """A square of the photo, with the background's colours run on over the person.

    `to_photo` is the 2 x 3 matrix from the square's pixels to the photo's.
    """

    def read(image: Pixels, side: int) -> Pixels:
        matrix = compose(to_photo, zooming(size / side))
        flags = cv2.WARP_INVERSE_MAP | cv2.INTER_CUBIC
        return cv2.warpAffine(image, matrix, (side, side), None, flags, cv2.BORDER_REFLECT)

    person = cv2.threshold(read(matte, _FILL), 20, 1, 0)[1]
    hole, wider = (cv2.dilate(person, np.ones((n, n), np.uint8)).astype(np.float32) for n in (5, 9))
    fill = _bytes(spread_colours(read(photo, _FILL).astype(np.float32), 1 - wider))
    share = cv2.resize(cv2.blur(hole, (3, 3)), (size, size))
    return cv2.blendLinear(cv2.resize(fill, (size, size)), read(photo, size), share, 1 - share)


def pasted(photo: Pixels, head: Head, portrait: Pixels, landmarks: Floats) -> Pixels:
    """The photo with the portrait's face, which is bent so that its outline is the photo's."""
    size, seen = len(portrait), head.points[:, :2]
    turn = head.scale * SPAN / size * np.exp(1j * head.angles[2])
    linear = np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])
    to_photo = np.column_stack(
        [linear, seen[OUTLINE].mean(0) - linear @ landmarks[OUTLINE].mean(0)]
    )
    wanted = landmarks.copy()
    wanted[OUTLINE] = transform(cv2.invertAffineTransform(to_photo), seen[OUTLINE])
    wanted[FEATURES] += _sideways(wanted, landmarks)
    pinned = OUTLINE + FEATURES
    anchors = ((wanted[pinned] + 0.5) / size - 0.5) * SPAN
    at = to_pixels(frame(size), size) + spread(anchors, (landmarks - wanted)[pinned], size, 0.3)
    face = cv2.remap(portrait, at, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)

    covered = np.vstack([wanted[pinned], transform(cv2.invertAffineTransform(to_photo), seen)])
    inside = np.zeros((size, size), np.uint8)
    cv2.fillConvexPoly(inside, cv2.convexHull(covered.round().astype(np.int32)), 1)
    depth = (cv2.distanceTransform(inside, cv2.DIST_L2, 5) * SPAN / size / _FEATHER).clip(0, 1)

    corners = transform(to_photo, covered)
    left, top = corners.min(0).clip(0).astype(int)
    right, bottom = corners.max(0).astype(int) + 1
    result = photo.copy()
    region = result[top:bottom, left:right]
    matrix = compose(np.array([[1.0, 0, -left], [0, 1, -top]]), to_photo)
    face, alpha = (
        cv2.warpAffine(layer, matrix, region.shape[1::-1], flags=flags)
        for layer, flags in (
            (face, cv2.INTER_CUBIC),
            (depth**2 * (3 - 2 * depth), cv2.INTER_LINEAR),
        )
    )
    region[:] = cv2.blendLinear(face, region.copy(), alpha, 1 - alpha)
    return result


def _sideways(wanted: Floats, landmarks: Floats) -> Floats:
    """The shift that centres the features between the cheeks."""
    cheeks = [index for index in OUTLINE if landmarks[index, 1] > landmarks[FEATURES, 1].min()]
    return (wanted - landmarks)[cheeks].mean(0) * [1, 0]


def _bytes(image: Floats) -> Pixels:
    return (image + 0.5).clip(0, 255).astype(np.uint8)
