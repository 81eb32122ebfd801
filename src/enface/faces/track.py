"""The heads in a photo, or in a video's frames, where they are followed between detections."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.head import Head
from enface.media.read import ImageSource, read_image
from enface.media.video import Frame, Video, is_video

FRAME_RATE = 4.0
"""How many frames a second a video gives as views of a set."""
_SEARCH_SECONDS = 0.7


class Scene(NamedTuple):
    time: float | None
    """Seconds in a video; None for a photo."""
    photo: Pyramid
    heads: list[Head]


def scenes(source: ImageSource, finder: Finder, rate: float | None = FRAME_RATE) -> Iterator[Scene]:
    """One scene for a photo. A video gives `rate` a second, or with None, every frame."""
    if is_video(source):
        yield from track(Video(source).frames(rate), finder)
    else:
        photo = Pyramid(read_image(source))
        yield Scene(None, photo, finder.find(photo))


def track(frames: Iterable[Frame], finder: Finder) -> Iterator[Scene]:
    """The detector runs when a face has just been lost, and else now and then for newcomers."""
    heads: list[Head] = []
    searched = float("-inf")
    for number, frame in enumerate(frames):
        photo = Pyramid(frame.pixels())
        followed = finder.follow(photo, heads, flip=bool(number % 2))
        wait = _SEARCH_SECONDS if heads else _SEARCH_SECONDS / 3
        if len(followed) < len(heads) or frame.time - searched > wait:
            followed, searched = finder.find(photo, 0, followed), frame.time
        heads = followed
        yield Scene(frame.time, photo, heads)


def revisit(source: ImageSource, times: Iterable[float | None]) -> Iterator[Pyramid]:
    """The pixels of one source's scenes again. A video's times must rise."""
    seconds = [time for time in times if time is not None]
    if seconds:
        yield from (Pyramid(frame.pixels()) for frame in Video(source).revisit(seconds))
    else:
        yield Pyramid(read_image(source))
