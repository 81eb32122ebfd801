"""Encode portraits, marked as syntheses. Nothing of the input's metadata reaches this module."""

import contextlib
import io
import json
import zlib
from pathlib import Path
from typing import Any

from PIL import ExifTags, Image, PngImagePlugin

from enface.errors import OutputError
from enface.files import atomic
from enface.media.read import DECODING_ERRORS

Stamp = dict[str, Any]

NOTICE = "Synthesised by enface. This is not a photograph and not evidence of anyone's appearance."
_XMP = (
    '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
    '<rdf:Description rdf:about="" xmlns:Iptc4xmpExt="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" '
    'Iptc4xmpExt:DigitalSourceType="http://cv.iptc.org/newscodes/digitalsourcetype/'
    'compositeWithTrainedAlgorithmicMedia"/></rdf:RDF></x:xmpmeta>'
)
_JPEG: dict[str, Any] = {"format": "JPEG", "quality": 95, "subsampling": 0}
_TIFF: dict[str, Any] = {"format": "TIFF"}
_ENCODERS: dict[str, dict[str, Any]] = {
    ".png": {"format": "PNG", "compress_level": 1, "compress_type": zlib.Z_RLE},
    ".jpg": _JPEG,
    ".jpeg": _JPEG,
    ".webp": {"format": "WEBP", "quality": 95},
    ".avif": {"format": "AVIF", "quality": 90},
    ".tif": _TIFF,
    ".tiff": _TIFF,
}


def check_writable(path: Path, transparent: bool = False) -> None:
    """Only formats that can carry the notice are written."""
    if path.suffix.lower() not in _ENCODERS:
        raise OutputError(f"{path}: portraits are written as {', '.join(_ENCODERS)}")
    if transparent and _ENCODERS[path.suffix.lower()] is _JPEG:
        raise OutputError(f"{path}: JPEG cannot be transparent; give a .png file")


def suffix_of(kind: str, transparent: bool = False) -> str:
    """The suffix for a format's name, such as "jpeg"."""
    suffix = f".{kind.lower().removeprefix('.')}"
    check_writable(Path(f"portrait{suffix}"), transparent)
    return suffix


def encode(image: Image.Image, suffix: str = ".png", stamp: Stamp | None = None) -> bytes:
    """The bytes of a file. `stamp` is kept in it, for `read_stamp`."""
    exif = Image.Exif()
    exif[ExifTags.Base.ImageDescription] = NOTICE
    exif[ExifTags.Base.Software] = f"enface {json.dumps(stamp or {})}"
    options = _ENCODERS[suffix.lower()]
    if options["format"] == "TIFF":
        exif[ExifTags.Base.XMLPacket] = _XMP.encode()
    text = PngImagePlugin.PngInfo()
    text.add_text("Description", NOTICE)
    text.add_itxt("XML:com.adobe.xmp", _XMP)
    buffer = io.BytesIO()
    image.save(buffer, exif=exif, xmp=_XMP.encode(), pnginfo=text, **options)
    return buffer.getvalue()


def write_image(image: Image.Image, path: Path, stamp: Stamp | None = None) -> None:
    """Write a file, whole or not at all, in its suffix's format and marked as a synthesis."""
    check_writable(path, image.mode == "RGBA")
    with atomic(path) as partial:
        partial.write_bytes(encode(image, path.suffix, stamp))


def read_stamp(file: Path | io.BytesIO) -> Stamp | None:
    """The stamp of a file that enface wrote, empty if that file is damaged. None for any other."""
    stamp: Stamp | None = None
    with contextlib.suppress(*DECODING_ERRORS), Image.open(file) as image:
        if (text := note_in(image)) is not None:
            stamp = {}
            image.load()
            stamp = dict(json.loads(text))
    return stamp


def note_in(image: Image.Image) -> str | None:
    """The text of the stamp, if the image was read from a file that enface wrote."""
    maker, _, text = str(image.getexif().get(ExifTags.Base.Software)).partition(" ")
    return text if maker == "enface" else None
