"""A steady frontal video of one person."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import Pyramid, compose, similarity, transform
from enface.faces.head import Head
from enface.media.video import Video
from enface.pool import in_order
from enface.portrait.drawing import BACKDROP, Face, Generator
from enface.sets.hold import Hold
from enface.sets.people import Person
from enface.sets.survey import Observation

_SECONDS = 0.12
"""The spread of the window in which a head's path is fitted."""
_MOST_CORRECTED = 0.25
"""Centimetres. A larger difference from the smooth path is real movement."""
_OTHER_POSE = 0.35
"""Centimetres. A neighbour whose landmarks differ by more, a shift aside, counts for little."""
_CUT = 0.45
_LONGEST_GAP = 0.6
_FLICKER = 9.0
"""A change of about this many levels between frames is smoothed; larger ones are movement."""


def shots(everyone: Sequence[Person], index: int) -> list[list[Observation]]:
    """One person's unbroken stretches: a stretch belongs to whoever most of its frames show."""
    owner = {observation: at for at, person in enumerate(everyone) for observation in person}
    stretches: list[list[Observation]] = []
    current: list[list[Observation]] = []
    for time, together in groupby(sorted(owner, key=lambda s: (s.time, s.face)), lambda s: s.time):
        current = [s for s in current if (time or 0) - (s[-1].time or 0) < _LONGEST_GAP]
        for observation in together:
            stretch = next((s for s in current if _continues(s[-1], observation)), [])
            if not stretch:
                current.append(stretch)
                stretches.append(stretch)
            stretch.append(observation)
    return [s for s in stretches if np.bincount([owner[x] for x in s]).argmax() == index]


def _continues(before: Observation, now: Observation) -> bool:
    near = np.linalg.norm(before.head.origin - now.head.origin) < 12 * now.head.scale
    alike = before.embedding.astype(np.float32) @ now.embedding > _CUT
    return bool(before.time != now.time and near and alike)


def smoothed(shot: Sequence[Observation], mean: Floats) -> Iterator[Head]:
    """Each frame's head, from a parabola through its neighbours' landmarks.

    Those are first carried along with the face's pixels, so that a shaking camera is followed.
    """
    times = np.array([observation.time for observation in shot])
    for at, (time, observation) in enumerate(zip(times, shot, strict=True)):
        first, last = np.searchsorted(times, [time - 2.5 * _SECONDS, time + 2.5 * _SECONDS])
        offsets = (times[first:last] - time) / _SECONDS
        seen, near = observation.head.points, _carried(shot[first:last], at - first)
        moves = (near - seen)[..., :2] / observation.head.scale
        unlike = moves.var(1).sum(1) / _OTHER_POSE**2
        root = np.exp(-(offsets**2) / 4 - unlike)[:, None]
        blend = np.linalg.pinv(root * np.vander(offsets, 3, increasing=True))[0] * root[:, 0]
        change = np.tensordot(blend, near, 1) - seen
        size = np.linalg.norm(change[:, :2], axis=1).mean() / observation.head.scale
        yield Head.fit(seen + change * min(1, _MOST_CORRECTED / max(size, 1e-9)), mean)


def _carried(window: Sequence[Observation], middle: int) -> Floats:
    """The landmarks of successive frames, each moved as the face's pixels do up to `middle`."""
    paths = [np.eye(2, 3)]
    for before, now in pairwise(window):
        step = now.motion
        if step is None:
            step = similarity(before.head.points[:, :2], now.head.points[:, :2])
        paths.append(compose(step, paths[-1]))
    near = np.array([observation.head.points for observation in window])
    for points, path in zip(near, paths, strict=True):
        onward = compose(paths[middle], cv2.invertAffineTransform(path))
        points[:, :2] = transform(onward, points[:, :2])
    return near


class _Run(NamedTuple):
    """Successive frames of one shot, or one frame without the person."""

    times: list[float]
    shot: int | None
    hold: Hold | None


def film(
    video: Video,
    stretches: Sequence[Sequence[Observation]],
    generator: Generator,
    mean: Floats,
    size: int,
    workers: int,
) -> Iterator[tuple[float, Pixels]]:
    """A time and a portrait for every frame; the bare backdrop where the person is not seen."""
    due: dict[float | None, list[int]] = defaultdict(list)
    for number, stretch in enumerate(stretches):
        for observation in stretch:
            due[observation.time].append(number)
    paths = [smoothed(shot, mean) for shot in stretches]

    def runs() -> Iterator[_Run]:
        run = None
        for frame in video.frames():
            heads = {number: next(paths[number]) for number in due.get(frame.time, ())}
            shot = next(iter(heads), None)
            face = None if shot is None else Face(Pyramid(frame.pixels()), heads[shot])
            if run and run.hold and face and run.shot == shot and run.hold.takes(face):
                run.times.append(frame.time)
                continue
            if run:
                yield run
            run = _Run([frame.time], shot, face and Hold(face, generator, size))
        if run:
            yield run

    def draw(run: _Run) -> tuple[_Run, list[Pixels]]:
        return run, [*run.hold.portraits()] if run.hold else [backdrop]

    last_shot, last = None, (backdrop := np.full((size, size, 3), BACKDROP, np.uint8))
    for (times, shot, _), images in in_order(draw, runs(), workers):
        for time, image in zip(times, images, strict=True):
            last = _steadied(last, image) if shot is not None and shot == last_shot else image
            last_shot = shot
            yield time, last


def _steadied(before: Pixels, now: Pixels) -> Pixels:
    change = cv2.cvtColor(cv2.absdiff(before, now), cv2.COLOR_RGB2GRAY).astype(np.float32)
    width = len(now) // 64 * 2 + 1
    kept = 0.6 * np.exp(cv2.blur(change, (width, width)) / -_FLICKER)
    return cv2.blendLinear(before, now, kept, 1 - kept)
