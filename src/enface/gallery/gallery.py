"""Recognition by sets: enrol people, then ask who a set shows."""

import io
import os
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from PIL import Image

from enface.arrays import Floats
from enface.errors import GalleryError, MixedPeopleError, UnusableFaceError
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.evidence import WIDTH
from enface.faces.recogniser import Recogniser, unit
from enface.faces.recogniser_records import BUILTIN, choose
from enface.frontalizer import Frontalizer
from enface.gallery.names import Names
from enface.gallery.store import Store
from enface.gallery.threshold import CALIBRATED, TOO_POOR, threshold_for
from enface.media.read import ImageSource
from enface.media.write import encode
from enface.portrait.drawing import Drawing
from enface.portrait.result import FusedPortrait
from enface.sets.fuser import PersonViews
from enface.sets.survey import Sources, facing_right

TEMPLATES = ("views", "both", "portrait")
"""What a template is made from. The first is the default."""
FALSE_MATCH_RATE = 0.01
_SAME_SET = 0.9999


class Candidate(NamedTuple):
    """An enrolled person whom a search came near."""

    name: str
    score: float
    """The cosine to the nearest of the person's sets."""


class Match(NamedTuple):
    """True if someone passed the threshold."""

    name: str | None
    """None for "unknown"."""
    threshold: float
    """The cosine that the first candidate needed."""
    candidates: tuple[Candidate, ...]
    """The nearest people, best first, whether they passed or not."""

    def __bool__(self) -> bool:
        return self.name is not None

    @property
    def too_poor(self) -> bool:
        """Whether the faces show too little to be matched with anyone."""
        return self.threshold >= TOO_POOR


class Gallery:
    """People in one SQLite file that only its owner can read. Threads and processes can share it.

    Args:
        path: The file.
        recogniser: As `sface` or `arcface:PATH`. A gallery keeps to the one that it began with.
        template: "views", "portrait" or "both". By default the gallery's own.
        frontalizer: Makes the portraits; by default the shipped one.
        create: Whether to make the file if it is missing.

    Example:
        >>> with Gallery("people.db") as gallery:
        ...     gallery.enroll("Ada", "photos/ada")
        ...     print(gallery.identify("clip.mp4").name)
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        recogniser: str = BUILTIN,
        template: str | None = None,
        frontalizer: Frontalizer | None = None,
        create: bool = True,
    ) -> None:
        if template not in (None, *TEMPLATES):
            raise ValueError(f"template must be one of {', '.join(TEMPLATES)}, not {template!r}")
        self._store = Store(Path(path), create)
        self._spec, self._given = recogniser, frontalizer
        self._kind = template or self._store.settings().get("template", TEMPLATES[0])

    def enroll(
        self,
        name: str,
        images: Sources,
        like: ImageSource | None = None,
        same_person: bool = False,
        threshold: float | None = None,
    ) -> FusedPortrait:
        """Store one more set of a person, as its portrait and template, unless they have that set.

        Takes and raises what `fuse` does. Unless `same_person` vouches for it, the set must
        `verify` as a name that is already there, and no one else in it may be seen as often.
        """
        name = self._names().stored(name)
        self._store.check(self._settings)
        subject = self._frontalizer.subject(images, like, same_person, alone=True)
        portrait = subject.portrait(self._frontalizer.generator)
        template = self._template(subject, portrait.drawing)
        known = np.array(self._store.templates(name) if name in self.people() else [])
        if any(template @ other >= _SAME_SET for other in known):
            return portrait
        if self._is_calibrated and self._threshold(template, template) >= TOO_POOR:
            raise UnusableFaceError("the face is too poor to be recognised by")
        if len(known) and not same_person:
            if threshold is None and not self._is_calibrated:
                raise MixedPeopleError(
                    f"to add a set to {name}, {self._spec} needs --threshold or --same-person"
                )
            if not self._verified(name, known, template, FALSE_MATCH_RATE, threshold):
                raise MixedPeopleError(
                    f"does not look like the {name} in the gallery; if it is, give --same-person"
                )
        self._store.add([(name, template, encode(portrait.image, ".jpg"))], self._settings)
        return portrait

    def identify(
        self,
        images: Sources,
        like: ImageSource | None = None,
        top: int = 5,
        false_match_rate: float = FALSE_MATCH_RATE,
        threshold: float | None = None,
        same_person: bool = False,
    ) -> Match:
        """Who a set shows. A stranger gets a name with about the chance `false_match_rate`."""
        return self.search(
            self.template(images, like, same_person), top, false_match_rate, threshold
        )

    def verify(
        self,
        name: str,
        images: Sources,
        like: ImageSource | None = None,
        false_match_rate: float = FALSE_MATCH_RATE,
        threshold: float | None = None,
        same_person: bool = False,
    ) -> Match:
        """Whether a set shows this person."""
        own = np.array(self._store.templates(name := self._names().stored(name)))
        return self._verified(
            name, own, self.template(images, like, same_person), false_match_rate, threshold
        )

    def template(
        self, images: Sources, like: ImageSource | None = None, same_person: bool = False
    ) -> Floats:
        """A set's unit template, for `search` and `add`."""
        self._store.check(self._settings)
        return self._template(self._frontalizer.subject(images, like, same_person), None)

    def search(
        self,
        template: Floats,
        top: int = 5,
        false_match_rate: float = FALSE_MATCH_RATE,
        threshold: float | None = None,
    ) -> Match:
        """As `identify`, from a template."""
        if top < 1:
            raise ValueError(f"top must be 1 or more, not {top}")
        self._store.check(self._settings)
        names, templates = self._store.index()
        probe = _checked(template)
        scores = templates @ probe if names else np.zeros(0)
        if threshold is None:
            nearest = templates[scores.argmax()] if names else probe
            threshold = self._threshold(probe, nearest, false_match_rate, len(names))
        best: dict[str, Candidate] = {}
        while len(best) < top and len(scores) and scores[at := scores.argmax()] > -2:
            best.setdefault(names[at], Candidate(names[at], float(scores[at])))
            scores[at] = -2
        return _match(list(best.values()), threshold)

    def add(self, templates: Iterable[tuple[str, Floats]]) -> None:
        """Store names with ready templates of this gallery's recogniser, all or none."""
        stored = self._names().stored
        self._store.add(((stored(n), _checked(t), None) for n, t in templates), self._settings)

    def people(self) -> dict[str, int]:
        """Each name, with its number of sets."""
        return self._store.counts()

    def portraits(self, name: str) -> list[Image.Image]:
        """Those that were stored with this person's sets."""
        jpegs = self._store.portraits(self._names().stored(name))
        return [Image.open(io.BytesIO(jpeg)) for jpeg in jpegs]

    def delete(self, name: str) -> list[str]:
        """Remove a person, leaving nothing of them in the file.

        Returns the other spellings of the name that the gallery still holds as separate people.
        """
        names = self._names()
        self._store.delete(name := names.stored(name))
        return names.others(name)

    def close(self) -> None:
        """Close the file. Leaving a `with` block does so too."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _names(self) -> Names:
        return Names(self.people())

    @cached_property
    def _frontalizer(self) -> Frontalizer:
        return self._given or Frontalizer()

    @cached_property
    def _recogniser(self) -> Recogniser:
        return Recogniser(choose(self._spec))

    @property
    def _settings(self) -> dict[str, str]:
        name, digest = self._recogniser.choice.name, self._recogniser.session.digest
        return {"recogniser": name, "digest": digest, "template": self._kind}

    def _template(self, subject: PersonViews, drawing: Drawing | None) -> Floats:
        recogniser, parts = self._recogniser, []
        if self._kind != "portrait":
            crops = (
                facing_right(recogniser.alignment.crop(photo, five_points(head.points)), head)
                for photo, head, _ in subject.faces
            )
            parts.append(unit(np.mean([recogniser.read(crop) for crop in crops], 0)))
        if self._kind != "views":
            drawing = drawing or subject.portrait(self._frontalizer.generator).drawing
            parts.append(recogniser.embed(Pyramid(drawing.image), drawing.five))
        return unit(np.mean(parts, 0))

    @property
    def _is_calibrated(self) -> bool:
        return self._settings["digest"].startswith(CALIBRATED)

    def _verified(
        self, name: str, own: Floats, probe: Floats, rate: float, threshold: float | None
    ) -> Match:
        nearest = own[(own @ probe).argmax()]
        if threshold is None:
            threshold = self._threshold(probe, nearest, rate, len(own))
        return _match([Candidate(name, float(nearest @ probe))], threshold)

    def _threshold(
        self, probe: Floats, nearest: Floats, rate: float = FALSE_MATCH_RATE, count: int = 1
    ) -> float:
        if not 0 < rate < 1:
            raise ValueError(f"the false-match rate must be between 0 and 1, not {rate}")
        if not self._is_calibrated or len(probe) != WIDTH:
            raise GalleryError(f"{self._spec} is not calibrated here, so give it a threshold")
        return threshold_for(probe, nearest, self._kind, rate, count)


def _match(candidates: list[Candidate], threshold: float) -> Match:
    passed = candidates and TOO_POOR > threshold <= candidates[0].score
    return Match(candidates[0].name if passed else None, threshold, tuple(candidates))


def _checked(template: Floats) -> Floats:
    values = np.asarray(template, np.float32)
    if values.ndim != 1 or not np.isfinite(values).all() or not values.any():
        raise ValueError("a template must be one row of finite numbers, not all zero")
    return unit(values)
