"""Turn a video, however it is stored, into upright sRGB frames with their times."""

import contextlib
import io
import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from enface.arrays import Pixels
from enface.errors import ImageError, is_out_of_memory
from enface.media.colour import Colours
from enface.media.read import DECODING_ERRORS, ImageSource, check_size, name_of

if TYPE_CHECKING:
    import av

_KINDS = "mp4 m4v mov 3gp 3g2 webm mkv avi mts m2ts m2t ts mpg mpeg vob mod tod dv mxf wmv flv ogv"
SUFFIXES = frozenset(f".{kind}" for kind in _KINDS.split())
_CONTAINERS = "mov,mp4,matroska,webm,avi,gif,mpegts,mpeg,dv,mxf,asf,flv,ogg"
"""No playlist is among them, so a file cannot make FFmpeg open another file or an address."""
_MAGIC = re.compile(
    rb"....ftyp|\x1aE\xdf\xa3|RIFF|\0\0\x01\xba|(....)?G(.{187}|.{191})G", re.DOTALL
)
"""How MP4, Matroska, AVI and MPEG's program and transport streams begin."""


def is_video(source: ImageSource) -> bool:
    """An animated GIF, or anything that is no photo but is named or begins as a video."""
    if not isinstance(source, str | os.PathLike | bytes):
        return False
    with contextlib.suppress(*DECODING_ERRORS):
        if not isinstance(source, bytes) and not Path(source).is_file():
            return False
        with Image.open(io.BytesIO(source) if isinstance(source, bytes) else source) as image:
            return image.format == "GIF" and getattr(image, "is_animated", False)
    if isinstance(source, bytes):
        return bool(_MAGIC.match(source))
    return Path(source).suffix.lower() in SUFFIXES


@dataclass(frozen=True)
class Frame:
    """A decoded frame, not yet converted. `stretch` is a pixel's width over its height."""

    time: float
    """Seconds from the file's start."""
    raw: "av.VideoFrame"
    stretch: float

    def pixels(self) -> Pixels:
        """H x W x 3 sRGB, upright and with square pixels."""
        width = round(self.raw.width * self.stretch)
        rgb = self.raw.to_ndarray(format="rgb24", width=width, height=self.raw.height)
        rgb = Colours(self.raw.color_primaries, self.raw.color_trc).to_srgb(rgb)
        if tag := self.raw.side_data.get("DISPLAYMATRIX"):  # It turns, mirrors, or both.
            (a, b, _), (c, d, _), _ = np.frombuffer(bytes(tag), np.int32).reshape(3, 3)
            rgb, across, down = (rgb.swapaxes(0, 1), c, b) if abs(b) > abs(a) else (rgb, a, d)
            rgb = rgb[:: -1 if down < 0 else 1, :: -1 if across < 0 else 1]
        return np.ascontiguousarray(rgb)


class Video:
    """A file that gives no frame raises `ImageError`. One that is cut short gives what it has."""

    def __init__(self, source: ImageSource) -> None:
        self.source = source
        self.name = name_of(source)

    @contextlib.contextmanager
    def open(self) -> Iterator["av.container.InputContainer"]:
        import av

        source = self.source
        with contextlib.ExitStack() as stack:
            try:
                file = io.BytesIO(source) if isinstance(source, bytes) else open(self.name, "rb")  # noqa: SIM115
                stack.enter_context(file)
                options = {"format_whitelist": _CONTAINERS}
                container = av.open(file, "r", container_options=options)
                stack.enter_context(container)
            except (av.FFmpegError, OSError, ValueError) as error:
                cause = getattr(error, "strerror", None) or error
                raise ImageError(
                    f"{self.name}: not a video, or cut off before its index ({cause})"
                ) from error
            if not container.streams.video or container.streams.video[0].cctx is None:
                raise ImageError(f"{self.name}: has no picture that can be decoded")
            stream = container.streams.video[0]
            check_size(self.name, stream.cctx.width or 1, stream.cctx.height or 1)
            yield container

    def frames(self, rate: float | None = None, start: float | None = None) -> Iterator[Frame]:
        """In rising time: all frames, or about `rate` a second. `start` skips to a key frame."""
        import av

        last = -np.inf
        with self.open() as container:
            stream = container.streams.video[0]
            stream.cctx.thread_type, stream.cctx.thread_count = "AUTO", 2
            stretch = float(stream.sample_aspect_ratio or 1)
            zero = start_of(container)
            if start is not None and stream.time_base:
                with contextlib.suppress(av.FFmpegError):
                    container.seek(round((start + zero) / stream.time_base), stream=stream)
            usual = 1 / float(stream.guessed_rate or 25)
            time = -usual if start is None else -np.inf
            for raw in _progressive(_decoded(container)):
                time = time + usual if raw.time is None else raw.time - zero
                if time > last and (rate is None or time - last > 0.95 / rate):
                    last = time
                    yield Frame(time, raw, stretch)
        if last == -np.inf and start is None:
            raise ImageError(f"{self.name}: no frame can be decoded")

    def revisit(self, times: Iterable[float]) -> Iterator[Frame]:
        """The frames at times that `frames` gave, in rising order."""
        stream: Iterator[Frame] = iter(())
        reached = -np.inf
        for time in times:
            sources = [self.frames(start=time), self.frames()]
            for stream in [stream, *sources] if time - reached < 2 else sources:  # noqa: B020
                frame = next((frame for frame in stream if frame.time >= time), None)
                if frame and frame.time == time:
                    reached = time
                    yield frame
                    break
            else:
                raise ImageError(f"{self.name}: changed while it was being read")


def start_of(container: "av.container.InputContainer") -> float:
    """The seconds on the file's own clock at which it starts. A camcorder's is never at 0."""
    return max(container.start_time or 0, 0) / 10**6 if container.format.name[:4] == "mpeg" else 0


def _decoded(container: "av.container.InputContainer") -> Iterator["av.VideoFrame"]:
    """Past damaged packets, and up to where the file breaks off."""
    stream = container.streams.video[0]
    with _past_damage():
        for packet in container.demux(stream):
            with _past_damage():
                yield from packet.decode()
    with _past_damage():
        yield from stream.decode(None)


@contextlib.contextmanager
def _past_damage() -> Iterator[None]:
    import av

    try:
        yield
    except av.FFmpegError as error:
        if is_out_of_memory(error):
            raise MemoryError from error


def _progressive(frames: Iterator["av.VideoFrame"]) -> Iterator["av.VideoFrame"]:
    """From the first interlaced frame on, through FFmpeg's deinterlacer."""
    import av.filter

    for first in frames:
        if not first.interlaced_frame:
            yield first
            continue
        graph = av.filter.Graph()
        source = graph.add_buffer(
            None, first.width, first.height, first.format, time_base=first.time_base
        )
        weave = graph.add("bwdif", "mode=send_frame:deint=interlaced")
        graph.link_nodes(source, weave, graph.add("buffersink")).configure()
        for frame in itertools.chain([first], frames, [None]):
            graph.vpush(frame and frame.reformat(first.width, first.height, first.format))
            with contextlib.suppress(av.BlockingIOError, av.EOFError):
                while True:
                    yield graph.vpull()
