"""Sets, video and galleries. The videos are made from a Pointing'04 pan sweep."""

import sys
from functools import partial
from pathlib import Path

from photos import decoding_ms
from timing import command, copies, in_child, median_ms

PANS = [*range(-90, 90, 15), *range(90, -90, -15)]
FPS, HELD = 30, 10


def sweep(data):
    person = min(data.glob("pointing04/dev/*"))
    return [person / f"s1_tilt+0_pan{pan:+d}.jpg" for pan in PANS]


def make_clip(data, path, seconds, held=HELD):
    """720p: each pose for a third of a second, with sensor noise and a drifting camera."""
    import av
    import cv2
    import numpy as np

    photos, rng = [cv2.imread(str(photo)) for photo in sweep(Path(data))], np.random.default_rng(0)
    noises = rng.integers(0, 7, (7, 720, 1280, 3), np.uint8)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", FPS, {"preset": "veryfast"}, width=1280, height=720)
        for number in range(int(seconds) * FPS):
            camera = np.array([[2.5, 0, 160 + 40 * np.sin(number / 25)], [0, 2.5, 0]])
            photo = photos[(3 + number // int(held)) % len(photos)]
            image = cv2.warpAffine(photo, camera, (1280, 720), borderMode=cv2.BORDER_REPLICATE)
            frame = av.VideoFrame.from_ndarray(cv2.add(image, noises[number % 7]), "bgr24")
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))


def repeat_clip(source, path, times):
    import av

    with av.open(path, "w") as out:
        for turn in range(int(times)):
            with av.open(source) as file:
                track = file.streams.video[0]
                stream = out.streams[0] if turn else out.add_stream_from_template(track)
                for packet in (packet for packet in file.demux(track) if packet.size):
                    packet.pts += turn * track.duration
                    packet.dts += turn * track.duration
                    packet.stream = stream
                    out.mux(packet)


def video(data, work):
    in_child(make_clip, data, work / "24.mp4", 24)
    in_child(repeat_clip, work / "24.mp4", work / "240.mp4", 10)
    for length in (24, 240):
        seconds, peak = command("fuse", work / f"{length}.mp4", "-o", work / "x.png")
        print(f"fuse, {length} s of 720p: {length / seconds:.1f}x real time, {peak:.0f} MB")
    import enface
    from enface.media.video import Video

    call = median_ms(partial(enface.fuse, work / "24.mp4"), 1)
    decoding = median_ms(lambda: sum(1 for _ in Video(work / "24.mp4").frames()), 1)
    print(f"the first in Python: {call / 1000:.1f} s; decoding alone {decoding / 1000:.1f} s")


def fuse(data, work):
    for count in (4, 100, 1000):
        folder = copies(sweep(data), work / str(count), count)
        seconds, peak = command("fuse", folder, "-o", work / "x.png")
        print(f"fuse, {count} photos: {seconds:.1f} s, {peak:.0f} MB")
    import enface

    call, decode = median_ms(partial(enface.fuse, work / "4")), decoding_ms(sweep(data)[:4])
    print(f"fuse, 4 photos, in Python: {call:.0f} ms; decoding one {decode:.1f} ms")


def film(data, work):
    for held, length in ((HELD, 16), (1, 4)):
        in_child(make_clip, data, clip := work / f"{held}.mp4", length, held)
        seconds, peak = command("run", clip, "-o", work / f"front{held}.mp4")
        pace = f"{length / seconds:.2f}x real time, {peak:.0f} MB"
        print(f"run, {length} s of 720p, each pose for {held} frames: {pace}")


def jitter(data, work):
    """The median change between frames, in 8-bit levels, after the same encoding."""
    import numpy as np

    import enface
    from enface.media.video import Video
    from enface.media.write_video import write_video

    frontalizer = enface.Frontalizer()
    make_clip(data, work / "still.mp4", 3, held=1000)
    make_clip(data, work / "sweep.mp4", 3)
    for path in (work / "still.mp4", work / "sweep.mp4", data / "clips" / "head_turn.gif"):
        source = Video(path)
        drawn = (
            (f.time, frontalizer.frontalize(f.pixels()).drawing.image) for f in source.frames()
        )
        write_video(drawn, 256, source, work / "apart.mp4", {})
        frontalizer.frontalize_video(path, work / "steady.mp4")
        for name in ("apart", "steady"):
            frames = np.array([f.pixels() for f in Video(work / f"{name}.mp4").frames()], float)
            change = np.median(np.abs(np.diff(frames, axis=0)).mean((1, 2, 3)))
            print(f"jitter of {path.stem}, {name}: {change:.2f}")


def crops(data, work):
    import numpy as np
    import torch

    sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
    from layouts_of_makers import iresnet

    import enface
    from enface.faces.align import PAPER, five_points
    from enface.faces.crop import Pyramid
    from enface.faces.finder import Finder
    from enface.faces.recogniser_records import choose
    from enface.media.read import read_image
    from enface.nets.frozen import Frozen
    from enface.training.export import export
    from enface.zoo.models import Models, Session

    torch.save(iresnet((3, 13, 30, 3), (64, 128, 256, 512), 512), work / "r100.pth")
    export(Frozen(choose(f"arcface:{work}/r100.pth")), work / "r100.onnx", half=False)
    finder, shots = Finder(Models()), [Pyramid(read_image(path)) for path in sweep(data)[1:17]]
    faces = [PAPER.crop(shot, five_points(finder.find(shot)[0].points)) for shot in shots]
    peer, batch = Session(work / "r100.onnx"), np.zeros((16, 3, 112, 112), np.float32)
    theirs = median_ms(lambda: peer(batch), 5)
    print(f"IResNet-100 on 16 crops: {theirs:.0f} ms")
    for kind in ("views", "both", "portrait"):
        with enface.Gallery(work / kind, template=kind) as gallery:
            ours = median_ms(lambda gallery=gallery: gallery.template(faces))
        print(f"16 crops to a template ({kind}): {ours:.0f} ms, {theirs / ours:.1f}x")


def search(data, work):
    import numpy as np

    import enface

    matrix = np.random.default_rng(0).standard_normal((100_000, 256), np.float32)
    with enface.Gallery(work / "people.db") as gallery:
        gallery.add((str(number), row) for number, row in enumerate(matrix))
        first = median_ms(lambda: gallery.search(matrix[7]), 1)
        ours, bare = (
            median_ms(job, 51)
            for job in (lambda: gallery.search(matrix[7]), lambda: matrix @ matrix[7])
        )
    print(f"search of 100,000: {ours:.2f} ms (first {first:.0f} ms); matrix product {bare:.2f} ms")
    for verb in (["enroll", "--name", "new"], ["identify"]):
        seconds, _ = command(*verb, *sweep(data)[:4], "-g", work / "people.db")
        print(f"{verb[0]}, 4 photos, with that gallery: {seconds:.1f} s")
