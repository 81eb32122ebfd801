import io
import struct
import zlib

import cv2
import numpy as np
import pytest
from conftest import difference
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageCms

from enface import ImageError
from enface.media.read import read_image

FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "TIFF", "BMP"]
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def saved(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.fixture(scope="module")
def small(photo):
    return photo.resize((96, 128))


@pytest.mark.parametrize("kind", FORMATS)
def test_content_decides_the_format(small, kind, tmp_path):
    path = tmp_path / "Zoë 写真.JPG"
    path.write_bytes(saved(small, kind))
    assert difference(read_image(path), small) < 4


@pytest.mark.parametrize("kind", [kind for kind in FORMATS if kind != "BMP"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_exif_rotation(small, kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = saved(small.transpose(STORED_AS[orientation]), kind, exif=exif.tobytes())
    assert difference(read_image(data), small) < 4
    assert difference(read_image(Image.open(io.BytesIO(data))), small) < 4


@pytest.mark.parametrize(
    ("mode", "kind"),
    [
        ("RGBA", "PNG"),
        ("P", "PNG"),
        ("CMYK", "JPEG"),
        ("CMYK", "TIFF"),
        ("LAB", "TIFF"),
        ("YCbCr", "TIFF"),
    ],
)
def test_colour_modes(small, mode, kind):
    image = small.quantize() if mode == "P" else small.convert(mode)
    assert difference(read_image(saved(image, kind)), small) < 4


@pytest.mark.parametrize(
    ("dtype", "white", "kind"),
    [
        ("u1", 255, "PNG"),
        ("u2", 65535, "PNG"),
        (">u2", 65535, "TIFF"),
        ("u2", 4095, "TIFF"),
        ("f4", 1, "TIFF"),
    ],
)
def test_grey_of_any_depth(small, dtype, white, kind):
    grey = small.convert("L")
    deep = Image.fromarray((np.asarray(grey) / 255 * white).astype(dtype))
    assert difference(read_image(saved(deep, kind)), grey.convert("RGB")) < 1


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_16_bit_colour(small, suffix):
    deep = np.asarray(small)[..., ::-1].astype(np.uint16) * 257
    assert difference(read_image(cv2.imencode(suffix, deep)[1].tobytes()), small) == 0


@pytest.mark.parametrize("mode", ["RGBA", "LA"])
def test_what_alpha_hides_stays_hidden(small, mode):
    image = small.convert(mode)
    image.putalpha(0)
    assert (read_image(saved(image, "PNG")) == 255).all()


def test_icc_profile_is_applied(small):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    red_and_blue_swapped = (
        srgb.replace(b"rXYZ", b"----").replace(b"bXYZ", b"rXYZ").replace(b"----", b"bXYZ")
    )
    stored = Image.fromarray(np.asarray(small)[..., ::-1])
    assert difference(stored, small) > 5
    assert difference(read_image(saved(stored, "PNG", icc_profile=red_and_blue_swapped)), small) < 1


def test_damaged_icc_profile_is_ignored(small):
    assert difference(read_image(saved(small, "PNG", icc_profile=b"no profile")), small) == 0


def test_a_pillow_image_is_left_as_it_was(small):
    image = small.copy()
    image.getexif()[ExifTags.Base.Orientation] = 6
    assert read_image(image).shape == (96, 128, 3)
    assert image.size == small.size


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"hello", "not an image"), (None, "No such file")]
)
def test_errors_name_the_file_and_the_cause(tmp_path, content, cause):
    path = tmp_path / "bad.jpg"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(ImageError, match=f"bad.jpg: .*{cause}"):
        read_image(path)


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("share", [0.02, 0.5, 0.9])
def test_cut_off_files_are_refused(small, kind, share):
    data = saved(small, kind)
    with pytest.raises(ImageError, match=r"cut off"):
        read_image(data[: int(len(data) * share)])


@pytest.mark.parametrize("size", [(13_000, 13_000), (30_000, 30_000), (40_000, 10)])
def test_the_pixel_limit_is_read_from_the_header(small, size):
    data = saved(small, "PNG")
    header = b"IHDR" + struct.pack(">II", *size) + data[24:29]
    with pytest.raises(ImageError, match="limit of 160 megapixels"):
        read_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


@pytest.mark.parametrize(
    "array",
    [
        np.full((8, 8, 3), -1.0),
        np.zeros((8, 8, 3), int),
        np.zeros((3, 8, 8), "u1"),
        np.zeros((0, 8, 3), "u1"),
    ],
)
def test_wrong_arrays_are_refused(array):
    with pytest.raises(ImageError):
        read_image(array)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "BMP"])
@given(damage=st.dictionaries(st.integers(0, 300), st.integers(0, 255), min_size=1, max_size=3))
def test_damage_gives_pixels_or_an_image_error(small, kind, damage):
    data = bytearray(saved(small, kind))
    for place, value in damage.items():
        data[place] = value
    try:
        pixels = read_image(bytes(data))
    except ImageError:
        return
    assert (pixels.dtype, pixels.shape[2]) == (np.uint8, 3)
