"""Turn a photo, however it is stored, into upright sRGB pixels."""

import contextlib
import io
import os
import struct
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pillow_heif
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from enface.arrays import Pixels
from enface.errors import NO_MEMORY, ImageError
from enface.media.colour import Colours

ImageSource = str | os.PathLike[str] | bytes | BinaryIO | Image.Image | NDArray[Any]
"""A path, the bytes of a file, an open binary file, a Pillow image, or an array."""

MAX_PIXELS = 160_000_000
MAX_SIDE = 32_000
_LIMIT = f"the limit of {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE} px a side"
_FORMATS = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "TIFF": (".tif", ".tiff"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".ppm", ".pgm"),
}
SUFFIXES = frozenset(suffix for suffixes in _FORMATS.values() for suffix in suffixes)
_RAW = "3fr arw cr2 cr3 crw dng erf iiq nef nrw orf pef raf rw2 rwl srw x3f"
UNREAD = frozenset(f".{suffix}" for suffix in [*_RAW.split(), "jxl"])
"""Cameras write these too. Pillow would take some for a TIFF file, and give their thumbnail."""
DECODING_ERRORS = (
    OSError,
    ValueError,
    TypeError,
    SyntaxError,
    EOFError,
    RuntimeError,
    struct.error,
    Image.DecompressionBombError,
)
_HEADER = 16_384
_PROBE = Image.fromarray(
    np.mgrid[0:256:51, 0:256:51, 0:256:51].T.reshape(1, -1, 3).astype(np.uint8)
)

pillow_heif.register_heif_opener()


def name_of(source: ImageSource) -> str:
    """What messages call this input."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the image"


def is_photo(path: Path) -> bool:
    """Whether a file met in a folder is meant as a photo: by its suffix, or else by its content.

    TIFF content does not count, because camera raw files have it too.
    """
    if path.suffix.lower() in SUFFIXES:
        return True
    with contextlib.suppress(*DECODING_ERRORS):
        if path.is_file():
            Image.open(path, formats=["JPEG", "PNG", "WEBP", "AVIF", "HEIF"]).close()
            return True
    return False


def read_image(source: ImageSource) -> Pixels:
    """Height x width x 3 uint8. A file's content decides its format, never its suffix.

    Raises:
        ImageError: The input is missing, empty, cut off, too large or not an image.
    """
    name, source = name_of(source), in_hand(source)
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        raise TypeError(
            f"expected a path, bytes, a file, an image or an array, not {type(source).__name__}"
        )
    return decode(name, source)


def decode(
    name: str, source: str | os.PathLike[str] | bytes | Image.Image, halvings: int = 0
) -> Pixels:
    """As `read_image`, with `name` in its messages. Only a JPEG file takes `halvings`."""
    is_raw = Path(name).suffix.lower() in UNREAD
    try:
        if isinstance(source, Image.Image):
            check_size(name, *source.size)
            return _pixels(ImageOps.exif_transpose(source))
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            if not (header := file.read(_HEADER)):
                raise ImageError(f"{name}: the file is empty")
            formats = [kind for kind in _FORMATS if not (is_raw and kind == "TIFF")]
            image = Image.open(file, formats=formats)
            check_size(name, *image.size)
            if halvings:
                image.draft(None, (image.width >> halvings, image.height >> halvings))
            return _pixels(image, Colours.within(header, image.format))
    except UnidentifiedImageError as error:
        if is_raw:
            raise ImageError(
                f"{name}: raw and JPEG XL files are not read; export a JPEG"
            ) from error
        raise ImageError(
            f"{name}: not an image, or cut off or damaged; enface reads {', '.join(_FORMATS)}"
        ) from error
    except Image.DecompressionBombError as error:
        raise ImageError(f"{name}: past {_LIMIT}") from error
    except MemoryError as error:
        raise ImageError(f"{name}: {NO_MEMORY}") from error
    except DECODING_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"the image is cut off or damaged ({error})"
        raise ImageError(f"{name}: {cause}") from error


def in_hand(source: ImageSource) -> ImageSource:
    """An open file as its bytes, so that it can be read again. Anything else as it is."""
    if isinstance(source, io.TextIOBase):
        raise TypeError("open the file in binary mode, with 'rb'")
    if hasattr(source, "read"):
        with contextlib.suppress(AttributeError, OSError):  # A pipe cannot go back.
            source.seek(0)  # type: ignore[union-attr]
        return bytes(source.read())
    return source


def _from_array(array: NDArray[Any]) -> Pixels:
    """Grey, RGB or RGBA; 8 or 16 bits, or floats in 0..1 or 0..255."""
    is_known = array.dtype in (np.uint8, np.uint16) or array.dtype.kind == "f"
    if not is_known or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,), (4,)):
        raise ImageError(
            "an array must be H x W, or H x W x 1, 3 or 4, of uint8, uint16 or floats, "
            f"not {array.shape} {array.dtype}"
        )
    check_size("the image", array.shape[1], array.shape[0])
    if array.dtype != np.uint8:
        if not array.min() > -0.25 * (white := _white(array)) or np.isinf(white):
            raise ImageError("an array's values must lie in 0..1 or 0..255; undo its normalisation")
        array = _to_8_bits(array, white)
    if array.shape[2:] == (3,):
        return np.ascontiguousarray(array)
    return _pixels(Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array))


def check_size(name: str, width: int, height: int) -> None:
    """Raise `ImageError` for an image that is empty or too large, before it is decoded."""
    if width * height == 0:
        raise ImageError(f"{name}: has no pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(f"{name}: {width} x {height} is past {_LIMIT}")


def _pixels(image: Image.Image, colours: Colours | None = None) -> Pixels:
    """Uses up `image`. `colours` are the code points in its file's header."""
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if tag := image.info.get("nclx_profile"):
        colours = Colours(tag["color_primaries"], tag["transfer_characteristics"])
    colours = colours or Colours.within(profile or b"", "ICC")
    if image.mode.startswith(("I", "F")):
        values = np.nan_to_num(np.asarray(image))
        image = Image.fromarray(_to_8_bits(values, _white(values)))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode in ("LA", "1") else "RGB")
    if colours and (colours.is_hdr or not profile):
        image = Image.fromarray(colours.to_srgb(np.asarray(image.convert("RGB"))))
    else:
        image = _to_srgb(image, profile)
    if alpha is not None:
        image.paste("white", mask=ImageOps.invert(alpha))
    return np.asarray(image)


def _white(values: NDArray[Any]) -> float:
    """Files and arrays do not say how many bits they fill, so take the fewest that hold them."""
    whites = (1, 255, 65535) if values.dtype.kind == "f" else (255, 1023, 4095, 65535)
    brightest = float(values.max())
    return next((white for white in whites if brightest <= 1.1 * white), brightest)


def _to_8_bits(values: NDArray[Any], white: float) -> Pixels:
    return (values * np.float32(255 / white) + 0.5).clip(0, 255).astype(np.uint8)


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A profile that is damaged, or made for another colour model, is ignored, as viewers do."""
    if profile:
        with contextlib.suppress(ImageCms.PyCMSError):
            srgb = ImageCms.createProfile("sRGB")
            transform = ImageCms.buildTransform(io.BytesIO(profile), srgb, image.mode, "RGB")
            if image.mode != "RGB" or _changes_colours(transform):
                return transform.apply(image)
    return image if image.mode == "RGB" else image.convert("RGB")


def _changes_colours(transform: ImageCms.ImageCmsTransform) -> bool:
    """Most profiles are some maker's sRGB, and applying one costs more than decoding the photo."""
    return bool(np.abs(np.asarray(transform.apply(_PROBE), int) - np.asarray(_PROBE)).max() > 1)
