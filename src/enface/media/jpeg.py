"""Decode a large JPEG file at a half, a quarter or an eighth of its size, which is quicker."""

import contextlib
import io
import os
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from enface.arrays import Pixels
from enface.media.read import DECODING_ERRORS, ImageSource, check_size, decode, name_of

_LEAST_SIDE = 640
"""Pixels. A shorter side of this many serves the search for faces, and most portraits."""


@dataclass(frozen=True)
class Jpeg:
    """A file's bytes, so that what becomes of the file no longer matters."""

    name: str
    content: bytes
    size: tuple[int, int]
    """The upright image's width and height."""
    halvings: int
    """The most that it is decoded with."""

    @classmethod
    def large(cls, source: ImageSource) -> "Jpeg | None":
        """None for anything else, or for what cannot be opened: `read_image` then says why."""
        is_path = isinstance(source, str | os.PathLike) and os.path.isfile(source)
        if not is_path and not isinstance(source, bytes):
            return None
        with (
            contextlib.suppress(*DECODING_ERRORS),
            io.BytesIO(source)
            if isinstance(source, bytes)
            else Path(name_of(source)).open("rb") as file,
        ):
            image = Image.open(file, formats=["JPEG"])
            check_size(name_of(source), *image.size)
            (width, height), turn = image.size, image.getexif().get(ExifTags.Base.Orientation, 1)
            # A last, partial pixel would shift the rest if the image were then turned.
            fits = [n for n in (1, 2, 3) if turn == 1 or width % 2**n == height % 2**n == 0]
            if times := [n for n in fits if min(width, height) >> n >= _LEAST_SIDE]:
                size = (height, width) if turn in (5, 6, 7, 8) else (width, height)
                file.seek(0)
                return cls(name_of(source), file.read(), size, max(times))
        return None

    def halved(self, times: int) -> Pixels:
        """As `read_image` gives it, halved this often."""
        return decode(self.name, self.content, times)
