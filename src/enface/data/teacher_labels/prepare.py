"""Label the training photos with the teachers, once, into a prepared data folder."""

import shutil
import threading
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.data.faces import TILE, TILE_SPAN
from enface.data.sources import SOURCES, Source, scene_paths, sitting_of
from enface.data.synthesis import augment
from enface.data.teacher_labels import prepared
from enface.data.teacher_labels.mean_head import fit_mean_head
from enface.data.teacher_labels.parts import label_parts
from enface.data.teacher_labels.prepared import RECOGNISER, RESNET, SCENE
from enface.data.teacher_labels.teachers import ICT_HEAD, Teachers
from enface.errors import DataError
from enface.faces.crop import OUTSIDE, Pyramid, transform
from enface.faces.eyes import EYE_POINTS
from enface.faces.head import Head, Placement
from enface.media.read import read_image
from enface.pool import Track, cores, in_order

_MAX_DOUBT, MAX_TEACHER_YAW = 0.33, np.radians(40)
"""The mesh teacher is trusted within these centimetres and radians.

Past that yaw it still answers with confidence, but reads a full profile as about 50 degrees.
"""


class Labelled(NamedTuple):
    """One photo's main face. Places are in the tile's pixels; see `Labels` and `Prepared`."""

    tile: Pixels
    parts: Pixels | None
    head: Head
    columns: dict[str, Any]


def prepare(data: Path, teacher_folder: Path, out: Path, track: Track) -> int:
    """Write the prepared folder `out`, and return its number of faces."""
    photos = [(source, path) for source in SOURCES for path in source.paths(data)]
    if not photos or not scene_paths(data, held_out=False):
        patterns = ", ".join(source.pattern for source in SOURCES)
        raise DataError(f"{data}: needs scenes/images/* and at least one of {patterns}")
    if (out / prepared.LABELS).exists():
        raise DataError(f"{out}: already holds prepared data; choose another folder")
    teachers = Teachers(teacher_folder)
    out.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(teacher_folder / RECOGNISER, out / RECOGNISER)
    if (teacher_folder / RESNET).exists():
        shutil.copyfile(teacher_folder / RESNET, out / RESNET)
    shape = (len(photos), TILE, TILE, 4)
    tiles = np.lib.format.open_memmap(out / prepared.TILES, "w+", np.uint8, shape)
    whole = sum(source.whole_heads for source, _ in photos)
    parts = np.lib.format.open_memmap(out / prepared.PARTS, "w+", np.uint8, (whole, TILE, TILE, 3))
    own = threading.local()  # A teacher serves one thread at a time.

    def label(photo: tuple[Source, Path]) -> Labelled | None:
        if not hasattr(own, "teachers"):
            own.teachers = Teachers(teacher_folder)
        return _label(own.teachers, *photo)

    rows: list[dict[str, Any]] = []
    numbers: dict[str, int] = {}
    frontal = []
    for (source, path), face in zip(track(photos), in_order(label, photos, cores()), strict=True):
        if face is None:
            continue
        tiles[len(rows)] = face.tile
        if face.parts is not None:
            parts[len(rows)] = face.parts
        groups = {
            column: numbers.setdefault(name, len(numbers)) if source.role == "paired" else -1
            for column, name in (("sitting", sitting_of(path)), ("person", str(path.parent)))
        }
        rows.append(face.columns | groups | {"source": SOURCES.index(source)})
        if face.columns["trusted"] and face.head.turn < 12:
            frontal.append(face.head.shape)
    if not frontal:
        raise DataError(f"{data}: no frontal face to fit the average head to")
    tiles.flush()
    parts.flush()
    np.save(out / prepared.SCENES, _face_free_scenes(teachers, data))
    columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
    mean_head = fit_mean_head(np.array(frontal), teacher_folder / ICT_HEAD)
    prepared.save_labels(
        out,
        columns | {"decoys": np.zeros((0, 5)), "mean": mean_head.shape, "depth": mean_head.depth},
    )
    return len(rows)


def _label(teachers: Teachers, source: Source, path: Path) -> Labelled | None:
    image = read_image(path)
    if len(faces := teachers.detect(image)) == 0:
        return None
    face = faces[np.argmax(faces[:, 2] * faces[:, 3] * faces[:, 4] ** 4)]
    head, doubt = teachers.measure(image, face)
    matrix = Placement.of_box(face).crop(TILE, TILE_SPAN)
    head = head.moved(matrix)
    box = np.concatenate([transform(matrix, face[:2]), face[2:4] * matrix[0, 0]])
    bounds = transform(matrix, np.array([[0, 0], image.shape[1::-1]]) - 0.5).ravel()
    tile, parts = _tile(teachers, image, matrix, bounds), None
    if source.whole_heads:
        maps = label_parts(teachers, tile, bounds, head, studio=source.role == "paired")
        tile[..., 3], parts = maps[..., 0], maps[..., 1:]
    trusted = doubt < _MAX_DOUBT and abs(head.angles[0]) < MAX_TEACHER_YAW and agrees(head, box)
    eyes = np.full((2, EYE_POINTS, 2), np.nan)
    if trusted:
        eyes = teachers.eyes(augment.colour(tile), head)
    columns = {
        "points": head.points,
        "eyes": eyes,
        "trusted": trusted,
        "box": box,
        "bounds": bounds,
    }
    return Labelled(tile, parts, head, columns | {"matted": _covers(tile, box)})


def agrees(head: Head, box: Floats) -> bool:
    """Whether the landmarks lie where the teacher detector saw the face, at its size."""
    offset = np.linalg.norm(np.median(head.points[:, :2], 0) - box[:2] - box[2:] / 2) / box[3]
    return bool(offset < 0.3 and 15 < box[3] / head.scale < 26)


def _covers(tile: Pixels, box: Floats) -> bool:
    """Whether the matte is solid over the middle of the face's box."""
    left, top = (box[:2] + 0.25 * box[2:]).astype(int)
    right, bottom = (box[:2] + [0.75, 0.85] * box[2:]).astype(int)
    return bool(tile[top:bottom, left:right, 3].mean() > 240)


def _tile(teachers: Teachers, image: Pixels, matrix: Floats, bounds: Floats) -> Pixels:
    colour = Pyramid(image).crop(matrix, TILE, cv2.BORDER_REPLICATE)
    matte = teachers.matte(colour)
    left, top, right, bottom = np.clip(np.ceil(bounds), 0, TILE).astype(int)
    tile = np.full((TILE, TILE, 4), OUTSIDE, np.uint8)
    whole = np.dstack([colour, np.round(255 * matte).astype(np.uint8)])
    tile[top:bottom, left:right] = whole[top:bottom, left:right]
    return tile


def _face_free_scenes(teachers: Teachers, data: Path) -> Pixels:
    images = (read_image(path) for path in scene_paths(data, held_out=False))
    return np.array(
        [
            cv2.resize(image, (SCENE, SCENE), interpolation=cv2.INTER_AREA)
            for image in images
            if teachers.is_face_free(image)
        ]
    )
