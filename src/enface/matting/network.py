"""Tell one person's hair, skin and clothes from the rest of a photo, with the matte network."""

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import OUTSIDE, Pyramid, transform
from enface.faces.head import SKULL_CENTRE, Head, Placement
from enface.matting.doubt import settled
from enface.matting.padding import NONE, Padding, places
from enface.zoo.models import Network

MATTE_SIDE, MATTE_SPAN = 160, 46.0
"""The network's crop, in pixels and in centimetres."""
HAIR, SKIN, CLOTHES = range(3)
"""The parts of a person. A hat counts as clothes, and a beard as either of the others."""
_SPOKES = np.mgrid[-3:4:2, -3:4:2, -3:4:2].reshape(3, -1).T
_INNER_SKULL = SKULL_CENTRE + [5.8, 7.3, 7.5] * _SPOKES / np.linalg.norm(_SPOKES, axis=1)[:, None]
"""Points of head space that lie well inside any head."""


def matte_placement(head: Head) -> Placement:
    """Upright, and on the skull, so that the hair of a profile is in the crop too."""
    return Placement(head.project(SKULL_CENTRE), head.scale, head.angles[2])


def face_mask(points: Floats, size: int) -> Pixels:
    """255 inside the convex hull of landmarks (N x 2 or more), given in the mask's pixels."""
    hull = cv2.convexHull((16 * points[:, :2]).round().astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((size, size), np.uint8), hull, 255, cv2.LINE_AA, 4)


def box_mask(box: Floats, matrix: Floats, size: int) -> Pixels:
    """255 inside a box (left, top, right, bottom) after it passes through a 2 x 3 matrix."""
    corners = transform(matrix, box[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2))
    mask = np.zeros((size, size), np.uint8)
    return cv2.fillConvexPoly(mask, np.round(corners).astype(np.int32), 255)


def segment(network: Network, photo: Pyramid, head: Head, padding: Padding = NONE) -> Floats:
    """The shares of this person's hair, skin and clothes in the crop of `matte_placement`.

    160 x 160 x 3, in 0..1. They sum to the matte. The crop is read plain and mirrored.
    """
    matrix = matte_placement(head).crop(MATTE_SIDE, MATTE_SPAN)
    width, height = photo.size
    inside = box_mask(np.array([0, 0, width - 1, height - 1]), matrix, MATTE_SIDE)
    colours = photo.crop(matrix, MATTE_SIDE)
    at = cv2.transform(places(MATTE_SIDE, MATTE_SIDE), cv2.invertAffineTransform(matrix))
    padded = padding.covers(at)
    colours[padded], inside[padded] = OUTSIDE[:3], 0
    head = head.moved(matrix)
    points = head.points
    face = face_mask(points, MATTE_SIDE)
    crop = cv2.merge([colours, inside, face])
    plain, mirrored = (network(x[None])[0][0, 1:] for x in (crop, cv2.flip(crop, 1)))
    parts = cv2.merge(list((plain + mirrored[..., ::-1]) / 2))
    # What covers the face stays. The further it is turned, the more air its hull holds.
    share = np.interp(head.turn, (10, 50), (0.93, 0.7))
    core = face_mask(share * points + (1 - share) * points.mean(0), MATTE_SIDE)
    person = cv2.transform(parts, np.ones((1, 3)))
    # A white cap, or dark hair on a dark ground, is still no hole in the head.
    skull = face_mask(head.project(_INNER_SKULL), MATTE_SIDE) / np.float32(255)
    kept = settled(np.maximum(person, skull), colours, inside)
    wanted = np.maximum(kept * _joined(kept, core, inside), core / np.float32(255))
    parts *= (wanted / (person + 1e-6))[..., None]
    if padded.any():
        nearest = cv2.transform(padding.nearest(at, 1), matrix)
        parts[padded] = cv2.remap(parts, nearest, None, cv2.INTER_LINEAR)[padded]
    return parts


def _joined(person: Floats, core: Pixels, inside: Pixels) -> Pixels:
    """1 on and near what hangs together with the core of the face."""
    solid = ((person > 0.5) & (inside > 0)) | (core > 0)
    _, pieces = cv2.connectedComponents(solid.view(np.uint8), connectivity=4)
    own = pieces == pieces.flat[core.argmax()]
    return cv2.dilate(own.view(np.uint8), np.ones((7, 7), np.uint8))
