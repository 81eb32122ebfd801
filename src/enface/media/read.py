"""Turn a photo, however it is stored, into upright sRGB pixels."""

import contextlib
import io
import os
import struct
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from enface.arrays import Pixels
from enface.errors import ImageError

ImageSource = str | os.PathLike[str] | bytes | Image.Image | Pixels
"""A path, the bytes of a file, a Pillow image, or an RGB uint8 array."""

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
    name = name_of(source)
    if isinstance(source, np.ndarray):
        if source.dtype != np.uint8 or source.shape[2:] != (3,):
            raise ImageError(
                f"an array must be H x W x 3 uint8 (RGB), not {source.shape} {source.dtype}"
            )
        check_size(name, source.shape[1], source.shape[0])
        return np.ascontiguousarray(source)
    if not isinstance(source, str | os.PathLike | bytes | Image.Image):
        raise TypeError(
            f"expected a path, bytes, a Pillow image or an array, not {type(source).__name__}"
        )
    try:
        if isinstance(source, Image.Image):
            check_size(name, *source.size)
            return _pixels(ImageOps.exif_transpose(source))
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            if not file.read(1):
                raise ImageError(f"{name}: the file is empty")
            image = Image.open(file, formats=list(_FORMATS))
            check_size(name, *image.size)
            return _pixels(image)
    except UnidentifiedImageError as error:
        raise ImageError(
            f"{name}: not an image, or cut off or damaged; enface reads {', '.join(_FORMATS)}"
        ) from error
    except Image.DecompressionBombError as error:
        raise ImageError(f"{name}: past {_LIMIT}") from error
    except MemoryError as error:
        raise ImageError(f"{name}: there is not enough memory for it") from error
    except DECODING_ERRORS as error:
        cause = getattr(error, "strerror", None) or f"the image is cut off or damaged ({error})"
        raise ImageError(f"{name}: {cause}") from error


def check_size(name: str, width: int, height: int) -> None:
    if width * height == 0:
        raise ImageError(f"{name}: has no pixels")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise ImageError(f"{name}: {width} x {height} is past {_LIMIT}")


def _pixels(image: Image.Image) -> Pixels:
    """Uses up `image`."""
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _to_8_bits(image)
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("L" if image.mode in ("LA", "1") else "RGB")
    image = _to_srgb(image, profile)
    if alpha is not None:
        image.paste("white", mask=ImageOps.invert(alpha))
    return np.asarray(image)


def _to_8_bits(image: Image.Image) -> Image.Image:
    """Deep grey. Files do not say how many bits they fill, so take the fewest that hold them."""
    values = np.nan_to_num(np.asarray(image, np.float32))
    whites = (1, 255, 65535) if image.mode == "F" else (255, 1023, 4095, 65535)
    white = next((white for white in whites if values.max() <= 1.1 * white), values.max())
    return Image.fromarray((values * (255 / white) + 0.5).clip(0, 255).astype(np.uint8))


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
