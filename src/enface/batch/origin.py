"""What an output notes about its input, so that a later run knows whose it is."""

import contextlib
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from PIL import ExifTags, Image

from enface import __version__
from enface.batch.plan import Job
from enface.errors import OutputError
from enface.media.read import DECODING_ERRORS
from enface.media.write import Stamp


@dataclass(frozen=True)
class Origin:
    """An edited photo keeps its place, and a moved one its content. Another photo has neither."""

    place: str
    """A short hash of the input's path and of when it was taken. Cards share a mount point."""
    content: str | None
    """The SHA-256 of the input's files. None for a set with a file that cannot be read."""
    named: bool

    @classmethod
    def of(cls, job: Job) -> "Origin":
        content = _content(job)
        place = os.fsencode(job.source.resolve()) + ascii(_taken(job.source)).encode()
        return cls(hashlib.sha256(place).hexdigest()[:8], content, job.named)

    @property
    def mark(self) -> list[str | None]:
        """What a portrait's file notes of this origin."""
        return [self.place, self.content and self.content[:16]]

    def digest(self, options: str) -> str | None:
        """Of all that shapes an output."""
        text = f"{__version__} {options} {self.content}"
        return self.content and hashlib.sha256(text.encode()).hexdigest()

    def is_unchanged(self, stamp: Stamp) -> bool:
        """Whether the output with this stamp was made from these very bytes."""
        return bool(self.content) and self.mark[1] in stamp.get("origin", ())

    def may_replace(self, stamp: Stamp) -> bool:
        """Whether a portrait with this stamp is this input's, or was named by the user."""
        return self.named or self.place in stamp.get("origin", ()) or self.is_unchanged(stamp)


def _content(job: Job) -> str | None:
    digest = hashlib.sha256()
    for path in job.files:
        if job.members and not (path.is_file() and os.access(path, os.R_OK)):
            return None
        if path.exists() and not path.is_file():
            raise OutputError("not a regular file")
        with path.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _taken(path: Path) -> object:
    with contextlib.suppress(*DECODING_ERRORS):
        if path.is_file():
            with Image.open(path, formats=["JPEG", "HEIF"]) as image:
                details = image.getexif().get_ifd(ExifTags.IFD.Exif)
                return details.get(ExifTags.Base.DateTimeOriginal)
    return None
