"""Rough portraits of the prepared photos. They are slow to draw, so the folder keeps them."""

import json
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file
from torch.utils.data import DataLoader, Dataset

from enface.arrays import Floats, Pixels
from enface.data.faces import Picker
from enface.data.synthesis.photos import Photo, misread, within_bounds
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import choose
from enface.files import atomic
from enface.frontalizer import SIZE
from enface.pool import cores
from enface.portrait.drawing import Face
from enface.portrait.maps import WHOLE
from enface.portrait.retouch import CANVAS, CUE_SIDE, SIDE
from enface.portrait.warper import Warper
from enface.zoo.hub import digest_of
from enface.zoo.models import SHIPPED, Models

FIGURES, CUES, TABLE = "roughs.npy", "rough_cues.npy", "roughs.safetensors"
DRAWN_BY = ("matte", "light", "eyes", "iris", "portrait", "outline", "fusion")
KINDS = ("front", "turned", "pair", "lone", "set")
"""Frontal photos; those turned in 3D; side views with and without a frontal photo; and sets."""
_FORMAT = "1"
_FRONTAL, _TIGHT_FRONTAL = 15, 9
"""Degrees. Tight crops are many, so they can be held to less."""
_PROFILES = 0.3
_WORTH_A_PROCESS = 200
"""Portraits."""
_NOBODY = np.zeros(256)


class Table(NamedTuple):
    """One row for each rough portrait. The frontal ones come first."""

    kind: NDArray[np.int64]
    """An index into `KINDS`."""
    tile: NDArray[np.int64]
    front: NDArray[np.int64]
    """The row of the portrait that it should become, or -1."""
    mirrored: NDArray[np.bool_]
    turn: Floats
    embedding: Floats
    """The teacher's, of a lone photo."""


class Roughs:
    """A frontal portrait's third cue is what its photo shows, not what its window holds."""

    def __init__(self, data: Prepared) -> None:
        self._folder, path = data.folder, data.folder / TABLE
        digests = [digest_of(SHIPPED / f"{kind}.onnx") for kind in DRAWN_BY]
        made_of = json.dumps([_FORMAT, digests, round(float(data.turn.mean()), 2)])
        if not path.exists() or _made_of(data) != made_of:
            path.unlink(missing_ok=True)
            table = _draw_all(data)
            with atomic(path) as partial:
                save_file(table._asdict(), partial, {"made_of": made_of})
        with safe_open(path, "numpy") as file:
            self.table = Table(*map(file.get_tensor, Table._fields))

    def __getitem__(self, row: int) -> tuple[Pixels, Pixels]:
        """A figure and its cues."""
        figure, cues = (np.load(self._folder / name, "r")[row] for name in (FIGURES, CUES))
        return np.array(figure), np.array(cues)


def _made_of(data: Prepared) -> str | None:
    with safe_open(data.folder / TABLE, "numpy") as file:
        return (file.metadata() or {}).get("made_of")


def _rows(data: Prepared) -> list[tuple[str, int, int]]:
    """Each portrait's kind, its tile, and the tile of its frontal photo or -1."""
    labels, rng = data.labels, np.random.default_rng(0)
    whole = np.array([source.whole_heads for source in data.sources])[labels.source]
    lone, sittings = labels.trusted & (labels.sitting < 0), data.fronts()
    sittings = {key: at for key, at in sittings.items() if data.turn[at] < _FRONTAL}
    frontal = lone * labels.matted * (data.turn < np.where(whole, _FRONTAL, _TIGHT_FRONTAL))
    frontal &= ~whole | (data.agreed > 0.85)
    fronts = np.flatnonzero(frontal).tolist()
    rows = [("front", at, -1) for at in (*sittings.values(), *fronts)]
    rows += [("turned", at, at) for at in fronts for _ in range(1 + 2 * whole[at])]
    sides = np.isin(labels.sitting, list(sittings)) * (data.turn > _FRONTAL)
    if pick := Picker(data, sides, {"london": 0.8, "pointing04": 0.2}):
        picked = [pick(rng) for _ in range(10 * len(sittings))]
        rows += [("pair", at, sittings[labels.sitting[at]]) for at in picked]
        rows += [("set", at, sittings[labels.sitting[at]]) for at in picked[::4]]
    rows += [("set", at, at) for at in fronts[::4] if whole[at]]
    turned = np.flatnonzero(lone * (data.turn > np.where(whole, _FRONTAL - 3, 25))).tolist()
    return rows + [("lone", at, -1) for at in turned for _ in range(1 + whole[at])]


def _photo(data: Prepared, kind: str, tile: int, rng: np.random.Generator) -> Photo:
    if kind == "turned":
        yaws = (60, 92) if rng.random() < _PROFILES else (15, 58)
        photo = Photo.turned(data, tile, rng, *yaws).to_chest(data, tile)
    else:
        photo = Photo.taken(data, tile, rng, {"front": 0, "pair": 0.7, "lone": 0.5}[kind])
    if kind == "front":
        return photo
    errors = {"turned": 1, "pair": 0.6, "lone": 0.15}[kind] * photo.head.turn / 80
    photo.head = misread(photo.head, rng, errors)
    is_whole = data.sources[data.labels.source[tile]].whole_heads
    return photo.cropped(rng) if is_whole and rng.random() < 0.4 else photo


def _photos(data: Prepared, kind: str, tile: int, rng: np.random.Generator) -> list[Photo]:
    """A row's views, the least turned first."""
    if kind != "set":
        return [_photo(data, kind, tile, rng)]
    count, sitting = int(rng.integers(2, 5)), data.labels.sitting[tile]
    if sitting < 0:
        photos = [_photo(data, "turned", tile, rng) for _ in range(min(count, 3))]
    else:
        fellows = (data.labels.sitting == sitting) & (data.turn > data.turn[tile] - 15)
        others = rng.permutation(np.flatnonzero(fellows & data.labels.trusted))
        photos = [_photo(data, "pair", at, rng) for at in [tile, *others[others != tile]][:count]]
    return sorted(photos, key=lambda photo: photo.head.turn)


class _Drawn(Dataset[tuple[Any, ...]]):
    """Each row's figure and cues, whether they are mirrored, its turn and its embedding."""

    def __init__(self, data: Prepared) -> None:
        self._data, self.rows = data, _rows(data)

    @cached_property
    def _networks(self) -> tuple[Warper, Recogniser]:
        warper = Warper(Models(threads=1), self._data.mean_head)
        return warper, Recogniser(choose(self._data.recogniser), "cpu", 1)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, row: int) -> tuple[Any, ...]:
        (kind, tile, _), (warper, teacher) = self.rows[row], self._networks
        photos = _photos(self._data, kind, tile, np.random.default_rng(row))
        views = (within_bounds(photo.image, photo.bounds, photo.head) for photo in photos)
        faces = [Face(Pyramid(image), head) for image, head in views]
        sketch = warper.sketch(faces, SIZE)
        figure, cues, turn = sketch.rough()
        if kind == "front":
            missing = cv2.dilate(sketch.scene.missing, np.ones((3, 3), np.uint8))
            cues[..., 2] = cues[..., 2] * CANVAS.read(1 - missing, CUE_SIDE, WHOLE)
        photo, head, _ = faces[0]
        embedding = teacher.embed(photo, five_points(head.points)) if kind == "lone" else _NOBODY
        return figure, cues, sketch.lead.projection.mirrored, turn, embedding


def _draw_all(data: Prepared) -> Table:
    drawn, notes = _Drawn(data), []
    figures, cues = (
        np.lib.format.open_memmap(data.folder / name, "w+", np.uint8, (len(drawn), side, side, 4))
        for name, side in ((FIGURES, SIDE), (CUES, CUE_SIDE))
    )
    workers = min(cores(), len(drawn) // _WORTH_A_PROCESS)
    for row, result in enumerate(DataLoader(drawn, None, num_workers=workers, collate_fn=list)):
        figures[row], cues[row], *rest = result
        notes.append(rest)
    figures.flush()
    cues.flush()
    mirrored, turns, embeddings = zip(*notes, strict=True)
    fronts = {tile: row for row, (kind, tile, _) in enumerate(drawn.rows) if kind == "front"}
    columns = [(KINDS.index(kind), tile, fronts.get(front, -1)) for kind, tile, front in drawn.rows]
    kinds, tiles, targets = np.array(columns).T.copy()
    halved = np.array(embeddings, np.float16)
    return Table(kinds, tiles, targets, np.array(mirrored), np.array(turns), halved)
