"""`run` on photos, beside Pillow's decoding and Python's imports."""

import statistics
from functools import partial

from timing import command, copies, in_child, median_ms, process

SIZES = ((640, 480), (4000, 3000), (8660, 5774))


def originals(data):
    return sorted(data.glob("london/full_size/*/*.jpg"))


def decoding_ms(photos):
    from PIL import Image

    return statistics.mean(median_ms(lambda p=p: Image.open(p).load(), 15) for p in photos)


def in_a_folder(photos, work, count):
    """Milliseconds a photo, start-up aside, and the peak megabytes."""
    start, _ = command("run", copies(photos, work / f"two{count}", 2), "-o", work / f"o{count}")
    seconds, peak = command("run", copies(photos, work / f"in{count}", count), "-o", work / "out")
    return 1000 * (seconds - start) / (count - 2), peak


def cold(data, work):
    ours, bare = [], []
    for number, photo in enumerate(3 * originals(data)):
        ours.append(command("run", photo, "-o", work / f"{number}.png"))
        bare.append(process("-c", "import onnxruntime, cv2, PIL.Image"))
    (a, peak), (b, _) = (sorted(runs)[len(runs) // 2] for runs in (ours, bare))
    print(f"one photo, cold: {a:.2f} s, {peak:.0f} MB; imports alone {b:.2f} s; {a / b:.1f}x")


def folder(data, work):
    (each, peak), decode = in_a_folder(originals(data), work, 400), decoding_ms(originals(data))
    print(f"400 JPEGs of 1350 px: {each:.1f} ms each, {peak:.0f} MB; {each / decode:.1f} decodes")


def scale(data, work):
    photos = sorted(data.glob("london/dev/*/*"))
    for count in (1000, 10_000):
        (own := work / str(count)).mkdir()
        each, peak = in_a_folder(photos, own, count)
        print(f"{count} JPEGs of 768 px: {each:.1f} ms each, {peak:.0f} MB", flush=True)


def resize(source, path, width, height):
    from PIL import Image, ImageOps

    size = int(width), int(height)
    ImageOps.pad(Image.open(source), size, color="white").save(path, quality=92)


def sizes(data, work):
    rows = {}
    for width, height in SIZES:
        (own := work / str(width)).mkdir()
        in_child(resize, originals(data)[1], photo := own / "photo.jpg", width, height)
        seconds, peak = command("run", photo, "-o", own / "one.png")
        each, _ = in_a_folder([photo], own, 30)
        rows[photo] = f"{width} x {height}: cold {seconds:.2f} s, {peak:.0f} MB; {each:.0f} ms each"
    import enface

    for photo, row in rows.items():
        call = median_ms(partial(enface.frontalize, photo))
        print(f"{row}; Python {call:.0f} ms; decoding {decoding_ms([photo]):.1f} ms")
    for size in (256, 512, 1024):
        call = median_ms(partial(enface.frontalize, originals(data)[1], size=size))
        print(f"1350 px to a portrait of {size} px, in Python: {call:.0f} ms")


def pipelines(data, work):
    import numpy as np
    from PIL import Image

    import enface

    frontalizer = enface.Frontalizer(min_confidence=0)
    photos = sorted(data.glob("lfw/images/**/*.jpg"))[:60]
    loop = median_ms(lambda: [*map(frontalizer.frontalize, photos)], 1) / len(photos)
    mapped = median_ms(lambda: [*frontalizer.map(photos)], 1) / len(photos)
    print(f"250 px: a loop {loop:.0f} ms each, map {mapped:.0f} ms; {loop / mapped:.2f}x")
    large, empty = originals(data)[1], work / "empty.jpg"
    Image.open(min(data.glob("scenes/images/*"))).resize((1350, 1350)).save(empty)
    box, portrait = frontalizer.detect(large)[0].box, frontalizer.frontalize(large)
    points = np.random.default_rng(0).uniform(0, 1350, (10_000, 2))
    calls = {
        "frontalize": partial(frontalizer.frontalize, large),
        "with a box": partial(frontalizer.frontalize, large, box=box),
        "no face": lambda: [*frontalizer.map([empty])],
        "detect": partial(frontalizer.detect, large),
        "from_photo of 10,000 points": partial(portrait.from_photo, points),
    }
    print("1350 px:", *(f"{name} {median_ms(call, 3):.0f} ms;" for name, call in calls.items()))


def cuda(data, _):
    import enface
    from enface.media.read import read_image
    from enface.pool import in_order

    try:
        portray = enface.Frontalizer(device="cuda").frontalize
    except enface.ModelError as error:
        return print(f"CUDA is unmeasured: {error}")
    photo = read_image(originals(data)[1])
    many = median_ms(lambda: [*in_order(portray, [photo] * 200, 8)], 3) / 200
    return print(f"CUDA: {median_ms(lambda: portray(photo), 51):.1f} ms; {many:.1f} in 8 threads")
