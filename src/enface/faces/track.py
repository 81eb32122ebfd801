"""The heads in a photo, or in a video's frames, where they are followed between detections."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats
from enface.faces.align import five_points
from enface.faces.crop import Pyramid, similarity, transform
from enface.faces.finder import Finder
from enface.faces.head import Head
from enface.media.read import ImageSource
from enface.media.video import Frame, Video, is_video

FRAME_RATE = 4.0
"""How many frames a second a video gives as views of a set."""
_SEARCH_SECONDS = 0.7
_FLOW_SIDE, _FLOW_SPAN = 112, 22.0


class Scene(NamedTuple):
    """A photo or a video's frame, with its heads, largest first."""

    time: float | None
    """Seconds in a video; None for a photo."""
    photo: Pyramid
    heads: list[Head]
    motions: Sequence[Floats | None] = ()
    """Where every frame is taken: each head's `motion` since the frame before."""


def scenes(source: ImageSource, finder: Finder, rate: float | None = FRAME_RATE) -> Iterator[Scene]:
    """One scene for a photo. A video gives `rate` a second, or with None, every frame."""
    if is_video(source):
        yield from track(Video(source).frames(rate), finder, rate is None)
    else:
        photo = Pyramid.read(source)
        yield Scene(None, photo, finder.find(photo))


def track(frames: Iterable[Frame], finder: Finder, moving: bool = False) -> Iterator[Scene]:
    """The detector runs when a face has just been lost, and else now and then for newcomers."""
    heads: list[Head] = []
    searched, before = float("-inf"), None
    for number, frame in enumerate(frames):
        photo = Pyramid(frame.pixels())
        followed = finder.follow(photo, heads, flip=bool(number % 2))
        wait = _SEARCH_SECONDS if heads else _SEARCH_SECONDS / 3
        if len(followed) < len(heads) or frame.time - searched > wait:
            followed, searched = finder.find(photo, 0, followed), frame.time
        motions = [motion(before, photo, head) for head in followed] if before and moving else ()
        heads, before = followed, photo
        yield Scene(frame.time, photo, heads, motions)


def motion(before: Pyramid, now: Pyramid, head: Head) -> Floats | None:
    """The similarity (2 x 3) that carries this face's pixels from one frame to the next."""
    matrix = head.placement.crop(_FLOW_SIDE, _FLOW_SPAN)
    old, new = (cv2.cvtColor(x.crop(matrix, _FLOW_SIDE), cv2.COLOR_RGB2GRAY) for x in (before, now))
    ends = transform(matrix, five_points(head.points)[:3]).astype(np.float32)
    starts, found, _ = cv2.calcOpticalFlowPyrLK(new, old, ends, None, None, None, (21, 21), 2)
    if not found.all():
        return None
    back = cv2.invertAffineTransform(matrix)
    return similarity(transform(back, starts), transform(back, ends))


def revisit(source: ImageSource, times: Iterable[float | None]) -> Iterator[Pyramid]:
    """The pixels of one source's scenes again. A video's times must rise."""
    seconds = [time for time in times if time is not None]
    if seconds:
        yield from (Pyramid(frame.pixels()) for frame in Video(source).revisit(seconds))
    else:
        yield Pyramid.read(source)
