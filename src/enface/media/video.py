"""Turn a video, however it is stored, into upright sRGB frames with their times."""

import contextlib
import io
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from enface.arrays import Floats, Pixels
from enface.errors import ImageError
from enface.media.read import DECODING_ERRORS, ImageSource, check_size, name_of

if TYPE_CHECKING:
    import av

SUFFIXES = frozenset({".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi"})
_CONTAINERS = "mov,mp4,matroska,webm,avi,gif"
"""No playlist is among them, so a file cannot make FFmpeg open another file or an address."""
_PQ, _HLG = 16, 18
_FROM_BT2020 = np.array(
    [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
)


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
        return source[4:8] == b"ftyp" or source[:4] in (b"\x1aE\xdf\xa3", b"RIFF")
    return Path(source).suffix.lower() in SUFFIXES


@dataclass(frozen=True)
class Frame:
    time: float
    """Seconds, on the file's own clock."""
    raw: "av.VideoFrame"
    stretch: float

    def pixels(self) -> Pixels:
        width = round(self.raw.width * self.stretch)
        rgb = self.raw.to_ndarray(format="rgb24", width=width, height=self.raw.height)
        if self.raw.color_trc in (_PQ, _HLG):
            rgb = _to_standard_range(rgb, self.raw.color_trc)
        return np.ascontiguousarray(np.rot90(rgb, round(self.raw.rotation / 90)))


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
            if start is not None and stream.time_base:
                with contextlib.suppress(av.FFmpegError):
                    container.seek(round(start / stream.time_base), stream=stream)
            for number, raw in enumerate(_decoded(container)):
                time = number / float(stream.guessed_rate or 25) if raw.time is None else raw.time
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


def _decoded(container: "av.container.InputContainer") -> Iterator["av.VideoFrame"]:
    """Past damaged packets, and up to where the file breaks off."""
    import av

    stream = container.streams.video[0]
    with contextlib.suppress(av.FFmpegError):
        for packet in container.demux(stream):
            with contextlib.suppress(av.FFmpegError):
                yield from packet.decode()
    with contextlib.suppress(av.FFmpegError):
        yield from stream.decode(None)


def _to_standard_range(rgb: Pixels, transfer: int) -> Pixels:
    light = cv2.transform(cv2.LUT(rgb, _light(transfer)), _FROM_BT2020)
    return cv2.convertScaleAbs(cv2.pow(np.maximum(light, 0), 1 / 2.2), alpha=255)


@cache
def _light(transfer: int) -> Floats:
    """Linear light for each 8-bit code of BT.2100, with highlights rolled off towards 1."""
    code = np.linspace(0, 1, 256)
    if transfer == _PQ:
        power = code ** (1 / 78.84375)
        nits = 1e4 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** 6.2774
    else:
        high = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1e3 * np.where(code <= 0.5, code**2 / 3, high) ** 1.2
    return np.tanh(nits / 203).astype(np.float32)
