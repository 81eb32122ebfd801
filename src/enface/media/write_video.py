"""Encode a frontal video, marked as a synthesis, with the times and the sound of its source."""

import contextlib
import heapq
import json
from collections.abc import Iterable, Iterator
from fractions import Fraction
from pathlib import Path
from typing import TYPE_CHECKING, Any

from enface.arrays import Pixels
from enface.errors import ImageError, OutputError, is_out_of_memory
from enface.files import atomic
from enface.media.video import Video, start_of
from enface.media.write import NOTICE, Stamp

if TYPE_CHECKING:
    import av

_H264 = ("libx264", {"crf": "18", "preset": "veryfast", "bf": "0"}, "aac")
_VP9 = ("libvpx-vp9", {"crf": "24", "b": "0", "deadline": "realtime", "cpu-used": "6"}, "libopus")
FORMATS = {
    ".mp4": ("mp4", *_H264),
    ".mov": ("mov", *_H264),
    ".mkv": ("matroska", *_H264),
    ".webm": ("webm", *_VP9),
}
_PRIMING = 3
"""The packets before its start that any AAC track may have."""
_TICK = Fraction(1, 90_000)


def write_video(
    frames: Iterable[tuple[float, Pixels]], size: int, source: Video, path: Path, stamp: Stamp
) -> None:
    """Write `size` px frames at their times in seconds, with the sound of `source`."""
    import av

    if path.suffix.lower() not in FORMATS:
        raise OutputError(f"{path}: videos are written as {', '.join(FORMATS)}")
    container, codec, options, sound_codec = FORMATS[path.suffix.lower()]
    with atomic(path, slow=True) as partial, partial.open("wb") as file, source.open() as original:
        try:
            with av.open(file, "w", container) as out:
                out.metadata["comment"] = f"{NOTICE} {json.dumps(stamp)}"
                rate = original.streams.video[0].guessed_rate or 25
                picture: Any = out.add_stream(codec, rate, options, width=size, height=size)
                picture.cctx.pix_fmt = "yuv444p" if size % 2 else "yuv420p"
                picture.time_base = picture.cctx.time_base = _TICK
                picture.cctx.colorspace = 5  # BT.601, which PyAV converts RGB with.
                streams = [
                    _pictures(frames, picture, 1 / rate),
                    _sound(source, original, out, sound_codec),
                ]
                for packet in heapq.merge(*streams, key=lambda p: (p.dts or 0) * p.time_base):
                    out.mux(packet)
        except av.FFmpegError as error:
            if is_out_of_memory(error):
                raise
            raise OutputError(f"{path}: cannot be written: {error.strerror}") from error


def read_video_stamp(path: Path) -> Stamp | None:
    """As `read_stamp`, for a video."""
    with contextlib.suppress(ImageError, ValueError), Video(path).open() as container:
        tags = {name.lower(): value for name, value in container.metadata.items()}
        if tags.get("comment", "").startswith(NOTICE):
            return dict(json.loads(tags["comment"].removeprefix(NOTICE)))
    return None


def _pictures(
    frames: Iterable[tuple[float, Pixels]], stream: Any, usual: Fraction | float
) -> Iterator[Any]:
    import av

    for time, pixels in frames:
        frame = av.VideoFrame.from_ndarray(pixels, "rgb24")
        frame.pts, frame.time_base = round(time / _TICK), _TICK
        frame.duration = round(usual / _TICK)
        yield from stream.encode(frame)
    yield from stream.encode(None)


def _sound(
    source: Video,
    original: "av.container.InputContainer",
    out: "av.container.OutputContainer",
    codec: str,
) -> Iterator[Any]:
    """The first sound track: as it is where the container takes it, and else encoded anew."""
    import av

    tracks = [track for track in original.streams.audio if track.cctx]
    if not tracks:
        return iter(())
    copied = tracks[0].cctx.codec.canonical_name in {"opus" if "opus" in codec else codec}
    zero = start_of(original)
    copied = copied and not zero and not _is_trimmed(source)
    stream: Any = (
        out.add_stream_from_template(tracks[0]) if copied else out.add_stream(codec, 48_000)
    )

    def packets() -> Iterator[Any]:
        with contextlib.suppress(av.InvalidDataError, av.EOFError):  # A file that is cut short.
            for packet in original.demux(tracks[0]):
                if not copied:
                    for frame in packet.decode():
                        if frame.pts is not None and frame.time_base:
                            frame.pts -= round(zero / frame.time_base)
                        yield from stream.encode(frame)
                elif packet.dts is not None:
                    packet.stream = stream
                    yield packet
        if not copied:
            yield from stream.encode(None)

    return packets()


def _is_trimmed(source: Video) -> bool:
    """Whether the file holds sound that its edit list hides, and that a copy would carry along."""
    import av

    hidden = 0
    with source.open() as container, contextlib.suppress(av.InvalidDataError, av.EOFError):
        for packet in container.demux(next(x for x in container.streams.audio if x.cctx)):
            hidden += packet.is_discard or (packet.pts or 0) < 0
    return hidden > _PRIMING
