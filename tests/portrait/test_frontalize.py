import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from conftest import FRONT, PROFILE, SHARED, difference, face_difference, needs_shared
from PIL import ExifTags, Image, ImageOps

import enface
from enface.cli.run import SAMPLE
from enface.zoo.models import QUANTISED, SHIPPED, SOURCE_KEY, Models


@pytest.mark.parametrize(
    ("path", "least", "most"), [(FRONT, -6, 6), (SAMPLE, -50, -25), (PROFILE, 70, 100)]
)
def test_any_pose_becomes_upright_frontal_and_centred(frontalizer, path, least, most):
    portrait = frontalizer.frontalize(path)
    assert least < portrait.pose.yaw < most
    assert (portrait.image.size, portrait.faces) == ((256, 256), 1)
    again = frontalizer.frontalize(portrait.image)
    assert np.abs(again.pose).max() < 7
    assert (again.box.left + again.box.right) / 2 == pytest.approx(128, abs=5)


def test_a_profile_resembles_its_own_frontal_photo(frontalizer, clean):
    front, profile = frontalizer.frontalize(FRONT), frontalizer.frontalize(PROFILE)
    assert face_difference(profile, front) < face_difference(clean, front)


@needs_shared
def test_a_close_up_profile_is_not_lost_as_a_head_upside_down(frontalizer):
    (face,) = frontalizer.detect(SHARED / "data/cfp/Data/Images/001/profile/04.jpg")
    assert abs(face.pose.roll) < 45 < face.pose.yaw


def test_every_kind_of_input_gives_the_same_pixels(photo, clean):
    for source in (SAMPLE, str(SAMPLE), SAMPLE.read_bytes(), np.asarray(photo)):
        assert difference(enface.frontalize(source).image, clean.image) == 0


@pytest.mark.parametrize("angle", [20, -45, 90, 135, 180, 270])
def test_leaning_and_sideways_pixels(frontalizer, photo, clean, angle):
    turned = frontalizer.frontalize(
        photo.rotate(angle, Image.Resampling.BICUBIC, True, fillcolor="white")
    )
    assert face_difference(turned, clean) < 4
    assert np.cos(np.radians(turned.pose.roll - clean.pose.roll + angle)) > 0.998


def test_a_mirrored_photo_gives_the_mirrored_portrait(frontalizer, photo, clean):
    mirrored = frontalizer.frontalize(ImageOps.mirror(photo))
    assert (
        difference(ImageOps.mirror(mirrored.image), clean.image)
        < 2
        < difference(mirrored.image, clean.image)
    )


def test_a_crop_with_no_margin(frontalizer, photo, clean):
    fixed = frontalizer.styled("fixed").frontalize
    assert face_difference(fixed(photo.crop(clean.box)), fixed(photo)) < 10


def test_a_small_face_in_50_megapixels(frontalizer, photo, clean):
    canvas = Image.new("RGB", (8660, 5774), (90, 120, 90))
    canvas.paste(photo.resize((200, 200), Image.Resampling.LANCZOS), (7000, 4400))
    portrait = frontalizer.frontalize(canvas)
    assert 7000 < portrait.box.left < portrait.box.right < 7200
    assert face_difference(portrait, clean) < 6


def test_a_mark_on_one_cheek_stays_on_that_cheek(frontalizer):
    photo = Image.open(FRONT).convert("RGB")
    left, top, right, bottom = frontalizer.frontalize(photo).box
    x, y = left + (right - left) // 4, top + (bottom - top) * 6 // 10
    photo.paste("blue", (x - 6, y - 6, x + 6, y + 6))
    pixels = np.asarray(frontalizer.frontalize(photo).image, int)
    blue = pixels[..., 2] - pixels[..., 0] > 150
    assert blue[:, :128].sum() > 20
    assert not blue[:, 128:].any()


def test_a_large_portrait_has_the_photos_own_detail(photo):
    large = np.asarray(photo.resize((2048, 2048)))
    grain = np.random.default_rng(0).normal(0, 12, (2048, 2048, 1))
    cheeks = [
        np.asarray(enface.frontalize(image, size=1024).image, float)[560:620, 610:670]
        for image in (large, (large + grain).clip(0, 255).astype(np.uint8))
    ]
    smooth, grainy = (np.abs(np.diff(cheek, axis=0)).mean() for cheek in cheeks)
    assert grainy > smooth + 3


def test_faces_are_numbered_from_the_largest(frontalizer, two_people):
    first, second = frontalizer.frontalize_all(two_people)
    assert second.box.right < 388 < first.box.left
    assert frontalizer.frontalize(two_people).faces == 2
    assert frontalizer.frontalize(two_people, face=2).box == second.box
    with pytest.raises(enface.NoFaceError, match="only 2"):
        frontalizer.frontalize(two_people, face=3)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (480, 640)])
def test_no_face(frontalizer, shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    with pytest.raises(enface.NoFaceError):
        frontalizer.frontalize(noise)


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".webp", ".avif", ".tiff"])
def test_files_say_synthesised_and_hold_no_location(frontalizer, photo, tmp_path, suffix):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSMapDatum] = "secret place"
    photo.save(tmp_path / "in.jpg", exif=exif, xmp=b"secret place", comment="secret place")
    out = tmp_path / f"out{suffix}"
    frontalizer.frontalize(tmp_path / "in.jpg").save(out)
    assert "Synthesised" in Image.open(out).getexif()[ExifTags.Base.ImageDescription]
    assert b"compositeWithTrainedAlgorithmicMedia" in out.read_bytes()
    assert b"secret place" not in out.read_bytes()


def test_a_notebook_can_show_the_result(clean):
    assert clean._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    "content", [b"not a model", (SHIPPED / "detector.onnx").read_bytes()], ids=["damaged", "other"]
)
def test_a_wrong_model_file_is_named(tmp_path, content):
    (tmp_path / "portrait.onnx").write_bytes(content)
    with pytest.raises(enface.ModelError, match=r"portrait\.onnx"):
        enface.Frontalizer(tmp_path)


def test_the_8_bit_networks_are_copies_of_the_shipped_ones(clean):
    small, full = Models(), Models(SHIPPED)
    for kind in QUANTISED:
        assert small[kind].notes[SOURCE_KEY] == full[kind].digest, "run scripts/ship.py"
    assert 0 < face_difference(enface.frontalize(SAMPLE, model=SHIPPED), clean) < 3


def test_a_network_that_runs_out_of_memory_is_not_blamed_on_its_file():
    network = Models()["eyes"]
    network._session = mock.Mock(run=mock.Mock(side_effect=RuntimeError("Failed to allocate")))
    with pytest.raises(MemoryError, match="not enough memory"):
        network(np.zeros(1))


def test_threads_can_share_a_frontalizer(frontalizer):
    photos = [FRONT, PROFILE, SAMPLE] * 3
    with ThreadPoolExecutor(5) as pool:
        together = list(pool.map(frontalizer.frontalize, photos))
    assert together == [*map(frontalizer.frontalize, photos[:3])] * 3


def test_the_weights_stay_within_60_megabytes():
    assert 0 < sum(path.stat().st_size for path in SHIPPED.rglob("*.*")) < 60e6


def test_running_imports_nothing_of_the_training_half():
    code = (
        "import sys, enface.cli.main as cli; import enface; enface.fuse(cli.run.SAMPLE);"
        "print(*sys.modules)"
    )
    modules = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "onnxruntime" in modules
    assert not modules & {
        "torch",
        "numba",
        "scipy",
        "av",
        "gradio",
        "ray",
        "huggingface_hub",
        "enface.data",
        "enface.evaluation",
        "enface.nets",
        "enface.recipes",
        "enface.training",
    }


def test_a_larger_bystander_at_the_edge_is_not_the_main_face(frontalizer, photo):
    bystander = Image.open(FRONT).resize((600, 600))
    canvas = Image.new("RGB", (860, 512), "white")
    canvas.paste(bystander, (512, -40))
    canvas.paste(photo)
    main, other = frontalizer.detect(canvas)
    assert other.box.bottom - other.box.top > main.box.bottom - main.box.top
    assert main.box.right < 512
    assert frontalizer.frontalize(canvas).box == pytest.approx(main.box, abs=3)
