"""What cameras write: HDR, interlaced and mirrored pictures, camcorder files, and Live Photos."""

import io
import os
import struct
import subprocess
import sys
from fractions import Fraction

import av
import numpy as np
import pillow_heif
import pytest
from conftest import FRONT, SIDE, command, difference, make_video, records
from PIL import Image, PngImagePlugin

from enface.media.read import read_image
from enface.media.video import Video

HIM = Image.open(FRONT).resize((320, 320))


def first_frame(path):
    return next(Video(path).frames()).pixels()


def in_pq(image):
    """BT.2100's codes for an sRGB image, with white at 203 nits."""
    to_bt2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]]
    light = ((np.asarray(image) / 255) ** 2.2 @ np.transpose(to_bt2020) * 0.0203) ** 0.1593
    codes = ((0.8359 + 18.8516 * light) / (1 + 18.6875 * light)) ** 78.84375
    return Image.fromarray((255 * codes).round().astype(np.uint8))


@pytest.mark.parametrize("kind", ["HEIF", "AVIF", "PNG"])
def test_an_hdr_still_has_its_colours(kind):
    face, file = HIM.crop((120, 120, 200, 220)), io.BytesIO()
    if kind == "HEIF":
        tags = {"color_primaries": 9, "transfer_characteristics": 16, "save_nclx_profile": True}
        pillow_heif.from_pillow(in_pq(face)).save(file, quality=95, **tags)
    else:
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([9, 16, 0, 1]))
        in_pq(face).save(file, kind, quality=95, pnginfo=chunks)
    content = file.getvalue().replace(b"nclx\0\1\0\x0d", b"nclx\0\x09\0\x10")
    assert difference(read_image(content), face) < 8 < 20 < difference(in_pq(face), face)


def test_a_raw_file_is_named_unless_its_jpeg_lies_beside_it(tmp_path):
    for name in ("a.NEF", "b.dng"):
        HIM.save(tmp_path / name, "TIFF")
    HIM.save(tmp_path / "a.jpg")
    HIM.save(tmp_path / "c.THM", "JPEG")
    done, raw = records(command("run", tmp_path, "-o", tmp_path / "out", "--json"))
    assert (done["status"], raw["input"][-5:], "raw" in raw["error"]) == ("done", "b.dng", True)


def test_interlaced_video_is_not_combed(tmp_path):
    fields = [np.roll(HIM, 8 * number, 1) for number in range(8)]
    woven = [np.where(np.arange(320)[:, None, None] % 2, *fields[at : at + 2]) for at in (0, 2, 4)]
    options = {"x264-params": "interlaced=1:tff=1", "crf": "10"}
    path = make_video(tmp_path / "a.mp4", [*map(Image.fromarray, woven)], options=options)
    frames = [(frame.time, frame.pixels()) for frame in Video(path).frames()]
    assert [time for time, _ in frames] == pytest.approx([0, 0.1, 0.2])
    for _, pixels in frames:
        assert difference(pixels[1:], pixels[:-1]) < 0.3 * difference(woven[0][1:], woven[0][:-1])


@pytest.mark.parametrize(
    ("matrix", "stored"),
    [
        ((-1, 0, 0, 1), Image.Transpose.FLIP_LEFT_RIGHT),
        ((1, 0, 0, -1), Image.Transpose.FLIP_TOP_BOTTOM),
        ((0, 1, 1, 0), Image.Transpose.TRANSPOSE),
        ((0, -1, -1, 0), Image.Transpose.TRANSVERSE),
    ],
)
def test_a_mirror_tag_is_applied(tmp_path, matrix, stored):
    upright = Image.open(SIDE).resize((320, 240))
    content = bytearray(make_video(tmp_path / "a.mp4", [upright.transpose(stored)]).read_bytes())
    a, b, c, d = (value << 16 for value in matrix)
    struct.pack_into(">5i", content, content.index(b"tkhd") + 44, a, b, 0, c, d)
    assert difference(first_frame(bytes(content)), upright) < 3


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [("a.MTS", "libx264", "ac3"), ("a.3gp", "mpeg4", "aac")],
)
def test_camcorder_and_older_phone_videos(tmp_path, name, codec, sound):
    (folder := tmp_path / "in").mkdir()
    times = range(0, 999, 40)
    make_video(folder / name, 12 * [HIM], codec, times=times, sound=sound, framerate=Fraction(25))
    assert records(command("run", folder, "-o", tmp_path, "--size 64 --json"))[0]["frames"] == 12
    assert next(Video(tmp_path / "a.mp4").frames()).time < 0.05
    with av.open(tmp_path / "a.mp4") as file:
        assert next(file.decode(audio=0)).time < 0.05


def test_an_mpeg_program_stream_keeps_the_frames_that_have_no_time(tmp_path):
    with av.open(tmp_path / "a.mpg", "w") as file:
        stream = file.add_stream("mpeg2video", 25, width=64, height=64)
        for frame in [*(av.VideoFrame.from_image(HIM.resize((64, 64))) for _ in range(12)), None]:
            file.mux(stream.encode(frame))
    times = [frame.time for frame in Video((tmp_path / "a.mpg").read_bytes()).frames()]
    assert np.diff(times) == pytest.approx([0.04] * 11)


def test_a_live_photo_is_one_set(tmp_path):
    (folder := tmp_path / "in").mkdir()
    Image.open(SIDE).save(folder / "IMG_1.JPG")
    make_video(folder / "IMG_1.MOV", 3 * [HIM])
    (record,) = records(command("fuse --each", folder, "-o", tmp_path / "out", "--json"))
    assert {view["source"][-3:] for view in record["views"]} == {"JPG", "MOV"}


def test_sound_that_was_trimmed_away_stays_away(frontalizer, tmp_path):
    whole = make_video(tmp_path / "a.mp4", 30 * [HIM.reduce(2)], sound="aac", options={"bf": "0"})
    with av.open(whole) as source, av.open(tmp_path / "b.mp4", "w") as trimmed:
        streams = [trimmed.add_stream_from_template(stream) for stream in source.streams]
        for packet in (packet for packet in source.demux() if packet.dts is not None):
            packet.pts, packet.dts = (
                x - int(2 / packet.time_base) for x in (packet.pts, packet.dts)
            )
            packet.stream = streams[packet.stream.index]
            trimmed.mux(packet)
    frontalizer.frontalize_video(tmp_path / "b.mp4", tmp_path / "c.mp4")

    def seconds(name):
        with av.open(tmp_path / name, options={"ignore_editlist": "1"}) as file:
            return sum(frame.samples for frame in file.decode(audio=0)) / 48_000

    assert (seconds("b.mp4"), seconds("c.mp4")) == pytest.approx((2.9, 0.9), abs=0.1)


def test_smoothing_follows_a_shaking_camera(frontalizer, tmp_path):
    rng, face = np.random.default_rng(0), Image.open(SIDE).resize((320, 320))
    images = [face.rotate(0, translate=tuple(rng.integers(-2, 3, 2))) for _ in range(14)]
    path = make_video(tmp_path / "a.mkv", images, times=range(0, 999, 33), options={"crf": "8"})
    frontalizer.frontalize_video(path, tmp_path / "b.mp4")
    steady = [frame.pixels() for frame in Video(tmp_path / "b.mp4").frames()]
    fixed = frontalizer.styled("fixed")
    single = [fixed.frontalize(frame.pixels()).image for frame in Video(path).frames()]
    assert difference(steady[1:], steady[:-1]) < 0.8 * difference(single[1:], single[:-1])


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory that is enforced")
@pytest.mark.parametrize("limit", ["RLIMIT_DATA", "RLIMIT_AS"])
def test_a_video_too_large_for_the_memory_fails_alone(tmp_path, limit):
    import resource

    (folder := tmp_path / "in").mkdir()
    make_video(folder / "a.mp4", [HIM.resize((7680, 4320))] * 5, options={"preset": "ultrafast"})
    HIM.save(folder / "b.jpg")
    most = {"RLIMIT_DATA": 600, "RLIMIT_AS": 1100}[limit] * 2**20
    result = subprocess.run(
        [sys.executable, "-m", "enface", "run", folder, "-o", tmp_path / "out"],
        capture_output=True,
        text=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(getattr(resource, limit), (most, most)),
    )
    assert "a.mp4: there is not enough memory" in result.stderr
    assert (result.returncode, os.listdir(tmp_path / "out")) == (1, ["b.png"]), result.stderr


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_records_to_a_full_disk_end_cleanly(tmp_path):
    line = [sys.executable, "-m", "enface", "run", FRONT, "-o", tmp_path, "--json"]
    with open("/dev/full", "w") as full:
        result = subprocess.run(line, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "No space left" in result.stderr


def test_a_wide_gamut_video_is_brought_to_srgb(tmp_path):
    red_in_p3 = Image.new("RGB", (64, 64), (200, 80, 60))
    path = make_video(tmp_path / "a.mp4", [red_in_p3], color_primaries=12, color_trc=1)
    assert first_frame(path)[9, 9].tolist() == pytest.approx([216, 69, 49], abs=5)
