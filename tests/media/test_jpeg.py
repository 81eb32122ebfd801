"""A large JPEG file is decoded coarsely, and must give what its whole pixels give."""

import io

import numpy as np
import pytest
from conftest import difference
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

import enface
from enface.faces.crop import Pyramid
from enface.media.read import read_image


def saved(image, turn=1):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = turn
    image.save(file := io.BytesIO(), "JPEG", quality=95, exif=exif)
    return file.getvalue()


@settings(max_examples=12)
@given(st.integers(1, 8), st.sampled_from([1280, 1283, 2564]), st.sampled_from([2560, 2567]))
def test_every_level_lies_where_the_whole_images_does(turn, width, height):
    noise = np.random.default_rng(0).integers(0, 256, (height // 24, width // 24), np.uint8)
    content = saved(Image.fromarray(noise).resize((width, height)), turn)
    quick, plain = Pyramid.read(content), Pyramid(read_image(content))
    assert quick.size == plain.size
    for zoom in (0.1, 0.25, 0.5, 1):
        ours, theirs = (x.level(zoom)[0][:150, :150] for x in (quick, plain))
        assert difference(ours, theirs) < 0.8


def test_a_large_face_needs_no_whole_decoding(frontalizer, photo, monkeypatch):
    content = saved(photo.resize((2600, 2600)))
    plain = frontalizer.frontalize(read_image(content))
    sizes, real = [], enface.media.read._pixels
    monkeypatch.setattr(
        enface.media.read, "_pixels", lambda x, y: sizes.append(x.size) or real(x, y)
    )
    quick = frontalizer.frontalize(content)
    assert sizes == [(650, 650)]
    assert quick.box == pytest.approx(plain.box, abs=8)
    assert difference(quick.image, plain.image) < 2


def test_a_large_file_that_is_cut_off_is_named(frontalizer, photo, tmp_path):
    (path := tmp_path / "cut.jpg").write_bytes(saved(photo.resize((1400, 1400)))[:-9000])
    with pytest.raises(enface.ImageError, match=r"cut\.jpg.*cut off"):
        frontalizer.frontalize(path)
