"""What each row of an evaluation makes of a set of views, as each critic reads it."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from enface.arrays import Floats, Pixels
from enface.data.layouts.items import Item
from enface.errors import ImageError
from enface.faces.align import PAPER, five_points
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.head import Head
from enface.faces.quality import sharpness
from enface.faces.recogniser import Recogniser, unit
from enface.faces.track import revisit
from enface.media.read import read_image
from enface.pool import Track, default_workers, in_order
from enface.portrait.drawing import USUAL, Face, Generator
from enface.sets.choose import choose

UNTOUCHED, MEAN, POOLED = BASELINES = ("no frontalization", "mean embedding", "pooled faces")
_SIZE = 256
MOST_TURN = 25
"""Degrees. A face that is turned further is not frontal."""
_POOL_YAWS = np.radians([20, 40, 60])
Aligned = tuple[Pyramid, Floats]
"""An image and its five points."""


class Located(NamedTuple):
    """A face in a photo, or in a video at `time` seconds."""

    item: Item
    time: float | None
    head: Head


@dataclass
class Reading:
    """By row. A set without a face has no entries."""

    embeddings: dict[str, dict[str, Floats]] = field(default_factory=dict)
    """Then by critic."""
    crops: dict[str, Pixels] = field(default_factory=dict)
    """In the papers' alignment, for the rows that make one image."""
    seconds: dict[str, float] = field(default_factory=dict)
    """From located faces to the first critic's embedding."""
    frontal: dict[str, bool] = field(default_factory=dict)
    """For the rows that frontalize. What is not frontal has no embedding, and so is a miss."""


@dataclass
class Evaluator:
    """The methods to compare, which are a table's rows, and the recognisers that score them."""

    finder: Finder
    models: dict[str, Generator]
    critics: dict[str, Recogniser]
    track: Track
    outputs: dict[str, dict[Path, Path]] = field(default_factory=dict)
    """For each other method, its picture of each photo."""
    views: dict[Item, list[Located]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    """Files that cannot be read."""

    @property
    def rows(self) -> list[str]:
        return [*BASELINES, *self.models, *self.outputs]

    def is_dependent(self, row: str, critic: str) -> bool | None:
        """Whether the row's model was trained with this critic or its kin, if that is known."""
        model = self.models.get(row)
        return None if model is None else self.critics[critic].choice.lineage in model.lineages

    def each[T, R](self, work: Callable[[T], R], things: Iterable[T]) -> Iterator[R]:
        """As `map`, on all cores and with progress."""
        return iter(self.track(in_order(work, things, default_workers())))

    def locate(self, items: Iterable[Item]) -> None:
        """Fill `views` for these items."""

        def find(item: Item) -> list[Located]:
            try:
                return [Located(item, at, head) for at, _, head in item.faces(self.finder)]
            except ImageError as error:
                self.problems.append(str(error))
                return []

        new = [item for item in dict.fromkeys(items) if item not in self.views]
        self.views.update(zip(new, self.each(find, new), strict=True))

    def read(self, views: Sequence[Located], rows: Sequence[str] | None = None) -> Reading:
        """What these rows, or all, make of one person's views."""
        reading = Reading()
        if not views:
            return reading
        faces = list(_faces(views))
        photos = [(photo, five_points(head.points)) for photo, head, _ in faces]
        makers: dict[str, Callable[[], list[Aligned]]] = {
            UNTOUCHED: lambda: [photos[int(np.argmin([face.head.turn for face in faces]))]],
            MEAN: lambda: photos,
            POOLED: partial(_pooled, faces),
            **{name: partial(_drawn, model, faces) for name, model in self.models.items()},
        }
        for row in rows or self.rows:
            if len(faces) == 1 and row in BASELINES and UNTOUCHED in reading.crops:
                reading.embeddings[row] = reading.embeddings[UNTOUCHED]
                reading.seconds[row] = reading.seconds[UNTOUCHED]
            elif row in self.outputs:
                self._read_pictures(reading, row, views)
            else:
                self._read_made(reading, row, makers[row])
        return reading

    def _read_made(self, reading: Reading, row: str, make: Callable[[], list[Aligned]]) -> None:
        start = time.perf_counter()
        images, embeddings = make(), {}
        for name, critic in self.critics.items():
            embeddings[name] = _mean_embedding(critic, images)
            reading.seconds.setdefault(row, time.perf_counter() - start)
        if row != MEAN:
            reading.crops[row] = PAPER.crop(*images[0])
        if row in self.models:
            reading.frontal[row] = any(map(_is_frontal, self.finder.find(images[0][0])[:1]))
        if reading.frontal.get(row, True):
            reading.embeddings[row] = embeddings

    def _read_pictures(self, reading: Reading, row: str, views: Sequence[Located]) -> None:
        """A set's embedding is the mean over those of its photos' pictures that are frontal."""
        found = []
        for path in dict.fromkeys(self.outputs[row].get(view.item.path) for view in views):
            try:
                if path is not None:
                    picture = Pyramid(read_image(path))
                    found += [(picture, head) for head in self.finder.find(picture)[:1]]
            except ImageError as error:
                self.problems.append(str(error))
        if found:
            picture, head = min(found, key=lambda pair: pair[1].turn)
            reading.crops[row] = PAPER.crop(picture, five_points(head.points))
        images = [(x, five_points(head.points)) for x, head in found if _is_frontal(head)]
        reading.frontal[row] = bool(images)
        if images:
            critics = self.critics.items()
            reading.embeddings[row] = {name: _mean_embedding(x, images) for name, x in critics}


def _is_frontal(head: Head) -> bool:
    return head.turn < MOST_TURN


def _mean_embedding(critic: Recogniser, images: Sequence[Aligned]) -> Floats:
    return unit(np.mean([critic.embed(*image) for image in images], 0))


def _faces(views: Sequence[Located]) -> Iterator[Face]:
    in_turn = sorted(views, key=lambda view: (view.item.path, view.time or 0))
    for item, run in groupby(in_turn, lambda view: view.item):
        own = list(run)
        photos = revisit(item.path, [view.time for view in own])
        for photo, view in zip(photos, own, strict=False):
            yield Face(photo, view.head).trimmed(USUAL.detail(_SIZE))


def _pooled(faces: Sequence[Face]) -> list[Aligned]:
    """Hassner et al.: the mean image of each range of yaw, with every nose turned one way."""
    pools = defaultdict(list)
    for photo, head, _ in faces:
        yaw, crop = head.angles[0], PAPER.crop(photo, five_points(head.points))
        pools[int(np.digitize(abs(yaw), _POOL_YAWS))].append(crop if yaw > -0.35 else crop[:, ::-1])
    means = (np.mean(pools[key], 0).round().astype(np.uint8) for key in sorted(pools))
    return [(Pyramid(mean), np.array(PAPER.points)) for mean in means]


def _drawn(model: Generator, faces: Sequence[Face]) -> list[Aligned]:
    if len(faces) > model.most_views:
        sharp = np.array([sharpness(face.photo, face.head)[0] for face in faces])
        chosen, _ = choose([face.head for face in faces], sharp, model.most_views)
        faces = [faces[index] for index in chosen]
    drawing = model.draw(faces, _SIZE)
    return [(Pyramid(drawing.image), drawing.five)]
