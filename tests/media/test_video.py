"""Videos in, and frontal videos out."""

from unittest import mock

import av
import numpy as np
import pytest
from conftest import (
    FRONT,
    SIDE,
    STRANGER,
    command,
    difference,
    face_difference,
    make_video,
    records,
)
from PIL import Image, ImageDraw

import enface
from enface.media.video import Video
from enface.media.write_video import read_video_stamp
from enface.portrait.warper import Warper
from enface.sets import survey

HIM, TURNED, HER = (Image.open(path).resize((320, 320)) for path in (FRONT, SIDE, STRANGER))
NO_ONE = Image.new("RGB", HIM.size, "teal")


def decoded(path):
    return [(frame.time, frame.pixels()) for frame in Video(path).frames()]


@pytest.fixture(scope="module")
def his(frontalizer):
    return frontalizer.frontalize(HIM)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mp4", {}),
        ("a.mkv", {}),
        ("a.webm", {"codec": "libvpx-vp9"}),
        ("a.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        (
            "a.mov",
            {
                "codec": "libx265",
                "pixels": "yuv420p10le",
                "options": {"x265-params": "log-level=none"},
            },
        ),
    ],
)
def test_every_container_gives_the_same_face(frontalizer, his, tmp_path, name, options):
    path = make_video(tmp_path / name, 4 * [NO_ONE] + 5 * [HIM], **options)
    for source in (path, path.read_bytes()):
        portrait = frontalizer.fuse(source)
        assert face_difference(portrait, his) < 6
        assert min(view.time for view in portrait.views) >= 0.4


def test_a_gif_is_a_video_unless_a_portrait_of_each_photo_is_asked_for(frontalizer, tmp_path):
    HIM.save(gif := tmp_path / "a.gif", save_all=True, append_images=[TURNED], duration=500)
    assert {view.time for view in frontalizer.fuse(gif).views} == {0, 0.5}
    assert records(command("run", gif, "-o", tmp_path / "out", "--json"))[0]["output"].endswith(
        "a.png"
    )
    assert records(command("run", gif, "-o", tmp_path / "a.mp4", "--json"))[0]["frames"] == 2


@pytest.mark.parametrize("turn", [90, -90, 180])
def test_a_rotation_tag_is_applied(tmp_path, turn):
    upright = HIM.crop((0, 0, 320, 240))
    path = make_video(tmp_path / "a.mp4", [upright.rotate(-turn, expand=True)], rotation=turn)
    assert difference(decoded(path)[0][1], upright) < 3


@pytest.mark.parametrize(("transfer", "white"), [(18, 0.75), (16, 0.58)])
def test_the_reference_white_of_hdr_comes_out_light_and_neutral(tmp_path, transfer, white):
    image = Image.new("RGB", (64, 64), 3 * (round(255 * white),))
    path = make_video(
        tmp_path / "a.mp4", [image], pixels="yuv420p10le", color_trc=transfer, color_primaries=9
    )
    assert decoded(path)[0][1][9, 9] == pytest.approx([225] * 3, abs=6)


def test_a_file_that_is_cut_short_gives_what_it_has(frontalizer, his, tmp_path):
    whole = make_video(tmp_path / "a.mkv", 12 * [HIM], options={"g": "1"}).read_bytes()
    assert face_difference(frontalizer.fuse(whole[: len(whole) // 2]), his) < 6
    (cut := tmp_path / "cut.mp4").write_bytes(
        make_video(tmp_path / "a.mp4", [HIM]).read_bytes()[:999]
    )
    with pytest.raises(enface.ImageError, match="cut off"):
        frontalizer.fuse(cut)


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path):
    content = make_video(tmp_path / "a.mkv", [Image.open(FRONT)] * 2).read_bytes()
    assert b"Lavf" in content
    (path := tmp_path / "b.mkv").write_bytes(content.replace(b"Lavf", b"\xe9\xff\xe9f"))
    assert (len([*Video(path).frames()]), read_video_stamp(path)) == (2, None)


def test_a_playlist_is_not_followed(frontalizer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make_video(tmp_path / "other.mp4", [HIM])
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile other.mp4\n")
    with pytest.raises(enface.ImageError, match="not a video"):
        frontalizer.fuse("list.mp4")


def test_frames_are_found_again(frontalizer, tmp_path, monkeypatch):
    images = [(HIM, TURNED)[n // 9 % 2].rotate(n / 4) for n in range(60)]
    path = make_video(tmp_path / "a.mp4", images, options={"g": "7"})
    kept = frontalizer.fuse(path)
    monkeypatch.setattr(survey, "_KEPT_BYTES", 0)
    assert difference(frontalizer.fuse(path).image, kept.image) == 0
    assert len({round(view.pose.yaw / 30) for view in kept.views}) == 2


def test_a_passer_by_does_not_leak(frontalizer, tmp_path):
    portrait = frontalizer.fuse(
        make_video(tmp_path / "a.mp4", 9 * [TURNED] + 6 * [HER] + 9 * [TURNED])
    )
    assert not [view for view in portrait.views if 0.85 < view.time < 1.45]
    assert "another person" in {drop.reason for drop in portrait.dropped}


@pytest.mark.parametrize(
    ("source", "codec", "sound", "out"),
    [
        ("a.mp4", "libx264", "aac", "b.mp4"),
        ("a.mov", "libx264", "pcm_s16le", "b.mkv"),
        ("a.mp4", "libx264", "aac", "b.webm"),
    ],
)
def test_a_frontal_video_keeps_its_times_and_sound(tmp_path, his, source, codec, sound, out):
    images = [NO_ONE, HIM, HIM, HIM, HER, NO_ONE, HIM, HIM]
    times = [0, 300, 340, 400, 450, 700, 1000, 1030]
    path = make_video(
        tmp_path / source, images, codec, times=times, sound=sound, options={"bf": "0"}
    )
    assert command("run", path, "-o", tmp_path / out).exit_code == 0
    frames = decoded(tmp_path / out)
    assert [time for time, _ in frames] == pytest.approx(np.divide(times, 1000), abs=0.03)
    for image, (_, pixels) in zip(images, frames, strict=True):
        assert difference(pixels, his.image if image is HIM else 217) < 5
    with av.open(tmp_path / out) as file:
        assert "Synthesised" in str(file.metadata)
        tone = np.hstack([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    assert len(tone) / 48_000 == pytest.approx(1.03, abs=0.06)
    assert np.abs(np.fft.rfft(tone, 48_000)).argmax() == 440
    assert records(command("run", path, "-o", tmp_path / out, "--json"))[0]["status"] == "unchanged"


def test_a_frontal_video_is_steadier_than_its_frames_one_by_one(frontalizer, tmp_path):
    rng = np.random.default_rng(0)
    noisy = [(np.asarray(TURNED) + rng.normal(0, 6, (320, 320, 1))).clip(0, 255) for _ in range(12)]
    images = [Image.fromarray(image.astype(np.uint8)) for image in noisy]
    path = make_video(tmp_path / "a.mkv", images, times=range(0, 999, 33), options={"crf": "8"})
    frontalizer.frontalize_video(path, tmp_path / "b.mp4")
    steady = [pixels for _, pixels in decoded(tmp_path / "b.mp4")]
    single = [frontalizer.frontalize(pixels).image for _, pixels in decoded(path)]
    assert difference(steady[1:], steady[:-1]) < 0.6 * difference(single[1:], single[:-1])


@pytest.mark.parametrize(("part", "keys"), [(slice(3, 5), 1), (slice(0, 1), 3)])
def test_a_still_head_is_drawn_once_unless_more_than_its_mouth_moves(
    frontalizer, tmp_path, monkeypatch, part, keys
):
    x, y = frontalizer.detect(HIM)[0].five[part].mean(0)
    marked = HIM.copy()
    ImageDraw.Draw(marked).ellipse((x - 9, y - 5, x + 9, y + 5), "black")
    images = [HIM] * 3 + [marked] * 3 + [HIM] * 3
    path = make_video(tmp_path / "a.mkv", images, times=range(0, 999, 33), options={"crf": "8"})
    draw = mock.create_autospec(Warper.draw, side_effect=Warper.draw)
    monkeypatch.setattr(Warper, "draw", draw)
    frontalizer.frontalize_video(path, tmp_path / "b.mp4")
    assert draw.call_count == keys
    frames = [pixels.astype(int) for _, pixels in decoded(tmp_path / "b.mp4")]
    wanted = frontalizer.styled("fixed").frontalize(marked)
    across, down = wanted.drawing.five[part].mean(0).round().astype(int)
    dark = [frame[down - 2 : down + 3, across - 6 : across + 7].max() < 45 for frame in frames]
    assert dark == [image is marked for image in images]


def test_videos_in_a_folder(tmp_path):
    (folder := tmp_path / "in").mkdir()
    make_video(folder / "a.MOV", 2 * [HIM])
    make_video(folder / "none.mp4", 2 * [NO_ONE])
    assert command("run", folder, "-o", tmp_path / "out", "--size 65").exit_code == 1
    assert command("fuse --each", folder, "-o", tmp_path / "out").exit_code == 1
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["a.mp4", "a.png"]
    assert "enface fuse" in command("run", folder / "a.MOV", "-o", tmp_path / "a.png").stderr
