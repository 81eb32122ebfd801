"""What every data set is read into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.head import Head
from enface.faces.track import scenes

Role = Literal["gallery", "probe", "any", "none"]


@dataclass(frozen=True, slots=True)
class Item:
    """A photo or a video of one person."""

    path: Path
    person: str
    set: str = ""
    """The person's photos with the same name here are views of one set."""
    trains: bool = True
    role: Role = "any"
    """Its part in an evaluation. With `any`, the measured pose decides."""
    yaw: float | None = None
    target: bool = False
    """Whether the data set names it as its set's frontal photo."""
    box: tuple[float, ...] | None = None
    """Which face is meant: x, y, width, height. Without it, the largest."""

    def faces(self, finder: Finder) -> Iterator[tuple[float | None, Pyramid, Head]]:
        """The time, pixels and head of each view that shows a face."""
        if self.box is None:
            found = scenes(self.path, finder)
            yield from ((time, photo, heads[0]) for time, photo, heads, _ in found if heads)
        else:
            photo = Pyramid.read(self.path)
            yield from ((None, photo, head) for head in finder.in_box(photo, np.array(self.box)))


Medium = tuple[Item, ...]
"""A photo, or frames of one video."""


class Pair(NamedTuple):
    """Two photos to verify, in one fold of a cross-validation."""

    first: Item
    second: Item
    fold: int


class MediaSet(NamedTuple):
    """Photos and videos of one person that give one embedding; IJB-A calls it a template."""

    person: str
    media: tuple[Medium, ...]


class Split(NamedTuple):
    """One open-set search. Some probes' people are not in the gallery."""

    gallery: Sequence[MediaSet]
    probes: Sequence[MediaSet]


@dataclass(frozen=True)
class DataSet:
    """Photos and videos of named people, with any protocols that come with them."""

    name: str
    items: Callable[[], Iterator[Item]]
    """Streams, so that a million files need no list."""
    pairs: dict[str, list[Pair]] = field(default_factory=dict)
    """Verification protocols, by name."""
    splits: Sequence[Split] = ()
    """Open-set searches."""
    root: Path = Path()
    """The folder that holds its files, or its manifest."""
