"""A first pass over photos and videos: a small record of each face, and few pixels kept."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from enface.arrays import Floats, Pixels
from enface.errors import ImageError
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.head import Head
from enface.faces.quality import Quality, assess, sharpness
from enface.faces.recogniser import Recogniser
from enface.faces.track import FRAME_RATE, Scene, revisit, scenes
from enface.media.read import ImageSource, in_hand
from enface.media.search import is_synthesis, members
from enface.pool import in_order
from enface.portrait.drawing import Face
from enface.portrait.found import Box
from enface.portrait.result import Dropped

Sources = ImageSource | Iterable[ImageSource]
"""Photos, videos and folders: one, or any number."""

MAX_SOURCES = 200_000
NO_FACE = "no face found"
_KEPT_BYTES = 40 * 2**20
"""Cut-outs up to this size are kept, which spares a small set its second pass."""
_AS_LARGE = 0.7


@dataclass(frozen=True, slots=True, eq=False)
class Observation:
    """One face in one photo or frame."""

    source: int
    time: float | None
    face: int
    faces: int
    box: Box
    head: Head
    embedding: Floats
    sharp: float
    quality: Quality
    vote: float
    """1 for the largest face of its picture and those nearly as large; less for the background."""
    key: bytes
    """A digest of the face's pixels, which orders views whatever order they came in."""
    motion: Floats | None
    """2 x 3: how the face's pixels moved since the frame before, if that was measured."""

    @property
    def picture(self) -> tuple[int, float]:
        """The same for the faces of one photo or frame."""
        return self.source, self.time or 0


def facing_right(crop: Pixels, head: Head) -> Pixels:
    """An aligned crop, mirrored if it is turned to the left, so that both profiles look alike."""
    return crop[:, ::-1] if head.angles[0] < -0.35 else crop


@dataclass
class Survey:
    """Every face in some photos and videos, with its embedding and quality."""

    size: int
    detail: float
    """The pixels a centimetre that its portraits need."""
    sources: list[ImageSource] = field(default_factory=list)
    names: list[str | int] = field(default_factory=list)
    """A path, or else the input's position."""
    observations: list[Observation] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)
    _kept: dict[bytes, Face] = field(default_factory=dict)
    _kept_bytes: int = 0

    @classmethod
    def of(
        cls,
        images: Sources,
        finder: Finder,
        recogniser: Recogniser,
        size: int,
        detail: float,
        workers: int,
        rate: float | None = FRAME_RATE,
        syntheses: bool = False,
    ) -> "Survey":
        """What enface made is no view of anyone, and is left out unless `syntheses` is true."""
        survey = cls(size, detail)
        survey._list(images)
        # A lone video's faces are embedded while its next frames are tracked.
        across, within = (1, min(workers, 2)) if len(survey.sources) == 1 else (workers, 1)

        def look(source: int) -> list[Observation] | Dropped:
            name = survey.names[source]
            if not syntheses and is_synthesis(survey.sources[source]):
                return Dropped(name, None, None, "made by enface, so not a view")
            seen = scenes(survey.sources[source], finder, rate)
            try:
                each = in_order(lambda x: [*survey._sight(source, x, recogniser)], seen, within)
                found = [observation for observations in each for observation in observations]
            except ImageError as error:
                return Dropped(name, None, None, str(error).removeprefix(f"{name}: "), failed=True)
            return found or Dropped(name, None, None, NO_FACE)

        for result in in_order(look, range(len(survey.sources)), across):
            if isinstance(result, Dropped):
                survey.dropped.append(result)
            else:
                survey.observations += result
        survey.observations.sort(key=lambda observation: (observation.key, observation.head.scale))
        return survey

    def faces(self, observations: Sequence[Observation]) -> list[Face]:
        """The pixels of these observations, read again where they were not kept."""
        faces = {s: self._kept[s.key] for s in observations if s.key in self._kept}
        missing = sorted(set(observations) - faces.keys(), key=lambda s: s.picture)
        for source, run in groupby(missing, lambda observation: observation.source):
            own = list(run)
            times = list(dict.fromkeys(observation.time for observation in own))
            for time, photo in zip(times, revisit(self.sources[source], times), strict=True):
                faces |= {
                    s: Face(photo, s.head).trimmed(self.detail) for s in own if s.time == time
                }
        return [faces[observation] for observation in observations]

    def _list(self, images: Sources) -> None:
        is_one = isinstance(images, str | bytes) or not isinstance(images, Iterable)
        is_one |= hasattr(images, "read")
        is_one |= isinstance(images, np.ndarray) and images.ndim < 4
        listed: Any = [images] if is_one else images
        for position, image in enumerate(listed):
            if not isinstance(image, str | os.PathLike):
                self._add(in_hand(image), position)
            else:
                for path in members(Path(image)):
                    self._add(path, str(path))

    def _add(self, source: ImageSource, name: str | int) -> None:
        if len(self.sources) == MAX_SOURCES:
            raise ImageError(f"past the limit of {MAX_SOURCES:,} photos and videos in a set")
        self.sources.append(source)
        self.names.append(name)

    def _sight(self, source: int, scene: Scene, recogniser: Recogniser) -> Iterator[Observation]:
        photo: Pyramid = scene.photo
        for number, found in enumerate(scene.heads, 1):
            head = replace(found, shape=found.shape.astype(np.float32))
            sharp, crop = sharpness(photo, head)
            key = hashlib.blake2b(crop.tobytes(), digest_size=12).digest()
            if self._kept_bytes < _KEPT_BYTES and key not in self._kept:
                self._kept[key] = cut = Face(photo, head).trimmed(self.detail)
                self._kept_bytes += cut.photo.whole.nbytes
            yield Observation(
                source,
                scene.time,
                number,
                len(scene.heads),
                Box.of(head, photo),
                head,
                recogniser.read(facing_right(crop, head)).astype(np.float16),
                sharp,
                assess(photo, head, sharp),
                min(head.scale / scene.heads[0].scale / _AS_LARGE, 1) ** 4,
                key,
                scene.motions[number - 1] if scene.motions else None,
            )
