"""Label the hair, skin and clothes in tiles that show a whole head."""

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.data.faces import TILE
from enface.data.synthesis import augment
from enface.data.teacher_labels.teachers import Teachers
from enface.faces.head import Head
from enface.matting.edges import cut_out
from enface.matting.network import face_mask


def label_parts(
    teachers: Teachers, tile: Pixels, bounds: Floats, head: Head, studio: bool
) -> Pixels:
    """Four maps of the tile's size: the person, hair, skin, and where the teachers agree.

    The slow second matte teacher is not asked about a `studio` photo.
    """
    left, top, right, bottom = np.ceil(bounds).clip(0, TILE).astype(int)
    inside = np.s_[top:bottom, left:right]
    photo = augment.colour(tile[inside])
    face = face_mask(0.9 * head.points + 0.1 * head.points.mean(0), TILE)[inside] / np.float32(255)
    plain, mirrored = teachers.matte(photo), teachers.matte(photo[:, ::-1])[:, ::-1]
    first, second = (
        (plain, mirrored) if studio else ((plain + mirrored) / 2, teachers.second_matte(photo))
    )
    hair = teachers.hair(photo)
    certain = np.maximum(face * (head.turn < 45), (2 * hair - 1).clip(0))
    person = np.maximum((first + second) / 2, certain)
    agreed = np.maximum(1 - (2 * abs(first - second) - 0.6).clip(0, 1), certain)
    # A thin line of disagreement is only the teachers' blur, which the photo's edges settle.
    agreed = cv2.morphologyEx(agreed, cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    reach = 0.6 + 0.4 * cv2.dilate(hair, np.ones((9, 9), np.uint8))
    person = cut_out(photo, person, reach, 0.012)[..., 3] / np.float32(255)
    skin = _skin(photo, face, person * (1 - hair))
    parts = np.zeros((TILE, TILE, 4), np.uint8)
    parts[inside] = 255 * np.dstack([person, hair, skin, agreed]) + 0.5
    return parts


def _skin(photo: Pixels, face: Floats, hairless: Floats) -> Floats:
    """The face, and what joins it and has its colours. No teacher labels skin."""
    logs = np.log(cv2.GaussianBlur(photo, (0, 0), 1) + np.float32(12))
    tones = logs @ np.array([[1, 0, 0.33], [-1, -1, 0.33], [0, 1, 0.33]], np.float32)
    examples = tones[face * hairless > 0.5]
    if len(examples) < 20:
        return face
    centre = np.median(examples, 0)
    spread = 1.2 * np.median(abs(examples - centre), 0) + [0.02, 0.02, 0.15]
    alike = hairless * (np.square((tones - centre) / spread).sum(2) < 6) > 0.5
    opened = cv2.morphologyEx(alike.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    _, pieces = cv2.connectedComponents(((opened > 0) | (face > 0.5)).view(np.uint8))
    joined = np.isin(pieces, np.unique(pieces[face > 0.5])).view(np.uint8)
    closed = cv2.morphologyEx(joined, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))
    return cv2.blur(closed.astype(np.float32), (3, 3))
