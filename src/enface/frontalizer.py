"""The front door: from a photo, a set or a video to its frontal portrait."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from enface.errors import EnfaceError, NoFaceError, UnusableFaceError
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.given import place_of
from enface.faces.head import Head
from enface.faces.quality import MIN_CONFIDENCE, Quality, assess, sharpness
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import BUILTIN, choose
from enface.faces.surface import SPAN
from enface.faces.track import FRAME_RATE
from enface.media.read import ImageSource, in_hand, name_of
from enface.media.video import Video
from enface.media.write import Stamp
from enface.media.write_video import write_video
from enface.pool import default_workers, in_order
from enface.portrait.drawing import USUAL, Face, Generator, Style
from enface.portrait.finish import MOST_PASTED_TURN, pasted
from enface.portrait.found import Box, DetectedFace, Pose
from enface.portrait.painter import Painter
from enface.portrait.result import FusedPortrait, Portrait
from enface.portrait.warper import Warper
from enface.sets import film, fuser
from enface.sets.survey import Sources, Survey
from enface.zoo.models import Models

MIN_SIZE, SIZE, MAX_SIZE = 32, 256, 2048
_DEFECT = "too hard to turn or cut out cleanly"
Model = str | os.PathLike[str] | None


def generator_of(models: Models, finder: Finder, workers: int = 1) -> Generator:
    """The shipped method, or a paper's if `models` holds one."""
    if models.generator == "portrait":
        return Warper(models, finder.geometry.mean_head, workers)
    return Painter(models)


def _recogniser_of(models: Models) -> Recogniser:
    choice = choose(f"{BUILTIN}:{models.files['recogniser']}")
    return Recogniser(choice, models.device, models.threads)


class Film(NamedTuple):
    """One person's frontal video, found but not yet drawn."""

    facts: Stamp
    write: Callable[[Path, Stamp], None]


class Frontalizer:
    """Loads the networks once, for any number of photos. Threads can share one, and it pickles.

    Args:
        model: "pft-gan" or "set-unet", a folder made by `enface train`, or an exported file.
            Networks that it lacks are the shipped ones.
        size: The portrait's width and height, from 32 to 2048 pixels.
        device: "cpu", or "cuda" with the onnxruntime-gpu package.
        threads: Threads for each network call; 0 means one for each core.
        detector: Another maker's detector, as `yunet` or `scrfd:PATH`.
        workers: Images, views or frames at a time; 0 means one for each core, up to 8.
        min_confidence: A face with less is refused. 0 refuses none.
        framing: "head" holds the hair, as far as the photo does; "face" is brow to chin;
            "shoulders" is wider; "fixed" puts every face at the same place and size.
        gaze: With "natural", eye contact in the photo stays eye contact. "camera" gives it to
            everyone, and "keep" leaves the eyes as they lie in the head.
        keep_pose: Crop, level and matte the head without turning it. A set gives its best view.
        retouch: Soften the seams and smears that turning leaves, and nudge the face towards its
            photos. Without it, more of a portrait is their own pixels, and it is made sooner.

    Example:
        >>> frontalizer = Frontalizer(size=512)
        >>> frontalizer.frontalize("photo.jpg").save("front.png")
    """

    def __init__(
        self,
        model: Model = None,
        size: int = SIZE,
        device: str = "cpu",
        threads: int = 0,
        detector: str | None = None,
        workers: int = 0,
        min_confidence: float = MIN_CONFIDENCE,
        framing: str = USUAL.framing,
        gaze: str = USUAL.gaze,
        keep_pose: bool = False,
        retouch: bool = USUAL.retouch,
    ) -> None:
        if not isinstance(size, int | np.integer) or not MIN_SIZE <= size <= MAX_SIZE:
            raise ValueError(
                f"size must be a whole number from {MIN_SIZE} to {MAX_SIZE}, not {size!r}"
            )
        if not 0 <= min_confidence <= 1:
            raise ValueError(f"min_confidence must be from 0 to 1, not {min_confidence!r}")
        self._arguments = model, size, device, threads, detector, workers, min_confidence
        self._models = models = Models(model, device, threads)
        self._workers = workers or default_workers()
        self._finder = finder = Finder(models, detector)
        self.size, self._min_confidence = size, min_confidence
        self._recogniser = cache(partial(_recogniser_of, models))
        others = model, size, device, 1, detector, 1, min_confidence
        self._single_threaded = cache(partial(Frontalizer, *others))
        style = Style(framing, gaze, keep_pose, retouch)
        self.generator = generator_of(models, finder, self._workers).styled(style)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self._arguments, *self.generator.style.options)

    def styled(
        self,
        framing: str = USUAL.framing,
        gaze: str = USUAL.gaze,
        keep_pose: bool = False,
        retouch: bool = USUAL.retouch,
    ) -> "Frontalizer":
        """A frontalizer with these options, which shares this one's networks."""
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other.generator = self.generator.styled(Style(framing, gaze, keep_pose, retouch))
        return other

    @property
    def fingerprint(self) -> str:
        """Differs between frontalizers that make different portraits of a photo."""
        proposer = self._finder.other or self._models["detector"]
        parts = (proposer, self._models["geometry"], self.generator)
        options = f"{self.size} {self._min_confidence} {self.generator.style}"
        return " ".join([options, *(part.digest for part in parts)])

    @property
    def set_fingerprint(self) -> str:
        """The same for sets and videos."""
        parts = (self._models["fusion"], self._models["likeness"], self._recogniser().session)
        return " ".join([self.fingerprint, *(part.digest for part in parts)])

    def detect(self, image: ImageSource) -> list[DetectedFace]:
        """Every face, largest first. Raises `ImageError` if the input is not a usable image."""
        photo = Pyramid.read(image)
        return [
            DetectedFace(
                Box.of(head, photo),
                Pose.of(head),
                head.points[:, :2],
                assess(photo, head, sharpness(photo, head)[0]).confidence,
            )
            for head in self._finder.find(photo, math.inf)
        ]

    def frontalize(
        self,
        image: ImageSource,
        face: int = 1,
        box: ArrayLike | None = None,
        landmarks: ArrayLike | None = None,
    ) -> Portrait:
        """The portrait of one face: 1 is the largest, 2 the next.

        A `box` (left, top, right, bottom) or five `landmarks` (5 x 2, as `DetectedFace.five`)
        choose the face instead, and no search is made.

        Raises:
            ImageError: The input is not a usable image.
            NoFaceError: It has fewer than `face` faces, or none at that place.
            UnusableFaceError: That face cannot give a likeness.
        """
        photo, heads = self._chosen(image, face, box, landmarks)
        return _raised(self._portray(image, photo, heads, face, self.size))

    def map(self, images: Iterable[ImageSource]) -> Iterator[Portrait | EnfaceError]:
        """For each image in turn, its largest face's portrait, or why there is none.

        It works on `workers` images at once, and takes only a few more from `images` than it has
        given. An N x H x W x 3 array is N images.
        """
        if isinstance(images, str | bytes) or getattr(images, "shape", ())[2:] in ((3,), (4,)):
            raise TypeError("map takes several images; give one to frontalize")
        portray = self._single_threaded().styled(*self.generator.style.options).frontalize

        def attempt(image: ImageSource) -> Portrait | EnfaceError:
            try:
                return portray(image)
            except EnfaceError as error:
                return error.with_traceback(None)  # Its frames hold the photo.

        # The caller may close a file, or fill an array anew, as soon as it has been taken.
        held = (x.copy() if isinstance(x, np.ndarray) else in_hand(x) for x in images)
        return in_order(attempt, held, self._workers)

    def frontalize_all(self, image: ImageSource) -> list[Portrait]:
        """A portrait of every face, largest first. One that is refused gives a warning.

        Raises as `frontalize` does, if there is no portrait.
        """
        return _usable(self.each_face(image))

    def each_face(self, image: ImageSource) -> list[Portrait | UnusableFaceError]:
        """For every face, its portrait or why there is none."""
        photo, heads = self._find(image, math.inf)
        return [self._portray(image, photo, heads, at + 1, self.size) for at in range(len(heads))]

    def paste(self, image: ImageSource, face: int = 1, box: ArrayLike | None = None) -> Portrait:
        """The whole photo, at its own size, with one face made frontal.

        Raises as `frontalize` does, and `UnusableFaceError` for a turn of over 15 degrees.
        """
        photo, heads = self._chosen(image, face, box, None)
        head = heads[face - 1]
        if head.turn > MOST_PASTED_TURN:
            raise UnusableFaceError(
                f"{name_of(image)}: the head is turned by {head.turn:.0f} degrees; past "
                f"{MOST_PASTED_TURN}, a frontal face does not fit it"
            )
        size = int(np.clip(SPAN * head.scale, MIN_SIZE, MAX_SIZE))
        fixed = self.styled("fixed", *self.generator.style.options[1:])
        portrait = _raised(fixed._portray(image, photo, heads, face, size))
        whole = pasted(photo.whole, head, portrait.drawing.image, portrait.layers.landmarks)
        return replace(portrait, image=Image.fromarray(whole), finish=None)

    def fuse(
        self, images: Sources, like: ImageSource | None = None, same_person: bool = False
    ) -> FusedPortrait:
        """One portrait of the person whom most views show, or of the one in the photo `like`.

        `images` are photos, videos and folders, in any order. One that cannot be read gives a
        warning, and is listed in the result's `dropped`. With `same_person`, you vouch that the
        largest face of every photo and frame is one person's.

        Raises:
            ImageError: No input can be read.
            NoFaceError: None has a face, or no one looks like `like`.
            MixedPeopleError: The views show several people, and none has a majority.
            UnusableFaceError: None of the person's views can give a likeness.
        """
        return _raised(self._fused(self.subject(images, like, same_person)))

    def fuse_all(self, images: Sources) -> list[FusedPortrait]:
        """A portrait of each person, the most often seen first. Warns as `frontalize_all` does."""
        return _usable(self.each_person(images))

    def each_person(self, images: Sources) -> list[FusedPortrait | UnusableFaceError]:
        """For every person, their portrait or why there is none."""
        survey = self._survey(images)
        everyone = fuser.people_of(survey)
        _warn(survey)
        most = self.generator.most_views
        subjects = (fuser.subject(survey, everyone, at, most) for at in range(len(everyone)))
        return [self._fused(subject) for subject in subjects]

    def subject(
        self,
        images: Sources,
        like: ImageSource | None = None,
        same_person: bool = False,
        alone: bool = False,
    ) -> fuser.PersonViews:
        """The views that `fuse` would use. With `alone`, a larger face does not pick the person."""
        if same_person and like is not None:
            raise ValueError("give like or same_person, not both")
        example = None if like is None else self._survey(like, syntheses=True)
        survey = self._survey(images)
        everyone = fuser.vouched(survey) if same_person else fuser.people_of(survey)
        _warn(survey)
        index = fuser.most_like(example, everyone) if example else fuser.majority(survey, everyone)
        if alone and not example:
            fuser.check_alone(survey, everyone, index)
        return fuser.subject(survey, everyone, index, self.generator.most_views)

    def frontalize_video(
        self, video: ImageSource, out: str | os.PathLike[str], face: int = 1
    ) -> None:
        """Write a frontal video, with the times and sound of `video`. Face 1 is seen most.

        Raises as `frontalize` does, and `OutputError` if `out` cannot be written.
        """
        (found,) = self.films(video, face)
        found.write(Path(out), found.facts)

    def films(self, source: ImageSource, face: int | None) -> list[Film]:
        """One person's frontal video, or with None, everyone's."""
        source = in_hand(source)
        everyone = fuser.people_of(self._survey(source, None, syntheses=True))
        shots = [own for at in range(len(everyone)) if (own := film.shots(everyone, at))]
        _check_number(source, 1 if face is None else face, len(shots))
        video, mean = Video(source), self._finder.geometry.mean_head.shape
        steady = self.generator.styled(replace(self.generator.style, steady=True))

        def write(number: int, path: Path, stamp: Stamp) -> None:
            frames = film.film(video, shots[number - 1], steady, mean, self.size, self._workers)
            write_video(frames, self.size, video, path, stamp)

        return [
            Film(
                {"face": number, "faces": len(shots), "frames": sum(map(len, own))},
                partial(write, number),
            )
            for number, own in enumerate(shots, 1)
            if face in (None, number)
        ]

    def _survey(
        self, images: Sources, rate: float | None = FRAME_RATE, syntheses: bool = False
    ) -> Survey:
        sizes = self.size, self.generator.style.detail(self.size)
        return Survey.of(
            images, self._finder, self._recogniser(), *sizes, self._workers, rate, syntheses
        )

    def _chosen(
        self, image: ImageSource, face: int, box: ArrayLike | None, landmarks: ArrayLike | None
    ) -> tuple[Pyramid, list[Head]]:
        if (place := place_of(box, landmarks, self._finder.geometry.mean_head.shape)) is None:
            photo, heads = self._find(image, face)
            _check_number(image, face, len(heads))
            return photo, heads
        if face != 1:
            raise ValueError("give a face's number or its place, not both")
        photo = Pyramid.read(image)
        if not (heads := self._finder.at(photo, place)):
            raise NoFaceError(f"{name_of(image)}: no face at the given place")
        return photo, heads

    def _find(self, image: ImageSource, at_least: float) -> tuple[Pyramid, list[Head]]:
        photo = Pyramid.read(image)
        heads = self._finder.find(photo, at_least)
        if not heads:
            raise NoFaceError(f"{name_of(image)}: no face found")
        return photo, heads

    def _portray(
        self, source: ImageSource, photo: Pyramid, heads: list[Head], face: int, size: int
    ) -> Portrait | UnusableFaceError:
        head = heads[face - 1]
        quality = assess(photo, head, sharpness(photo, head)[0])
        which = "the face" if len(heads) == 1 else f"face {face}"
        which = f"{name_of(source)}: {which}"
        if refusal := self._refusal(which, quality):
            return refusal
        drawing = self.generator.draw([Face(photo, head)], size)
        image, where = Image.fromarray(drawing.image), (Box.of(head, photo), Pose.of(head))
        confidence = quality.given(drawing.defects)
        portrait = Portrait(image, *where, face, len(heads), confidence, drawing)
        return self._refusal(which, Quality(confidence, _DEFECT)) or portrait

    def _fused(self, subject: fuser.PersonViews) -> FusedPortrait | UnusableFaceError:
        which = "the best view" + f" of person {subject.number}" * (subject.people > 1)
        if refusal := self._refusal(which, subject.quality):
            return refusal
        portrait = subject.portrait(self.generator)
        return self._refusal(which, Quality(portrait.confidence, _DEFECT)) or portrait

    def _refusal(self, which: str, quality: Quality) -> UnusableFaceError | None:
        if quality.confidence >= self._min_confidence:
            return None
        return UnusableFaceError(
            f"{which} is {quality.flaw} for a likeness: confidence {quality.confidence:.2f} is "
            f"below the minimum, {self._min_confidence:g}"
        )


def _raised[P: Portrait](outcome: P | UnusableFaceError) -> P:
    if isinstance(outcome, UnusableFaceError):
        raise outcome
    return outcome


def _usable[P: Portrait](outcomes: Sequence[P | UnusableFaceError]) -> list[P]:
    portraits = [x for x in outcomes if not isinstance(x, UnusableFaceError)]
    if not portraits:
        _raised(outcomes[0])
    for outcome in outcomes:
        if isinstance(outcome, UnusableFaceError):
            warnings.warn(f"left out {outcome}", stacklevel=3)
    return portraits


def _check_number(source: ImageSource, face: int, found: int) -> None:
    if face < 1:
        raise ValueError(f"faces are numbered from 1, not {face}")
    if face > found:
        raise NoFaceError(f"{name_of(source)}: face {face} was asked for, but only {found} found")


def _warn(survey: Survey) -> None:
    for drop in survey.dropped:
        if drop.failed:
            warnings.warn(f"left out {drop.source}: {drop.reason}", stacklevel=4)
