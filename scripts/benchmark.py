"""Seconds and peak memory per photo, through the command and through Python.

    python scripts/benchmark.py [PHOTO]

The photo, by default the bundled sample, is resized to each size. Linux and macOS only.
"""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = ((640, 480), (1350, 1350), (4000, 3000), (8660, 5774))
COPIES = 40
REPEATS = 5
TIMER = """
import statistics, sys, timeit
import enface
from PIL import Image
run = enface.Frontalizer().frontalize
for job in (lambda: run(sys.argv[1]), lambda: Image.open(sys.argv[1]).load()):
    print(statistics.median(timeit.repeat(job, number=1, repeat=9)))
"""
RESIZER = """
import sys
from PIL import Image, ImageOps
size = int(sys.argv[3]), int(sys.argv[4])
photo = Image.open(sys.argv[1]).convert("RGB")
ImageOps.pad(photo, size, color="white").save(sys.argv[2], quality=92)
"""


def process(*arguments):
    """The seconds and peak megabytes of one Python process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *map(str, arguments)], stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"failed: {arguments}")
    return time.perf_counter() - start, usage.ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def measure(photo, work):
    cold = [process("-m", "enface", "run", photo, "-o", work / f"{n}.png") for n in range(REPEATS)]
    seconds, megabytes = statistics.median(s for s, _ in cold), max(m for _, m in cold)
    (work / "in").mkdir()
    for number in range(COPIES):
        shutil.copyfile(photo, work / "in" / f"{number}.jpg")
    folder, _ = process("-m", "enface", "run", work / "in", "-o", work / "out")
    call, decode = map(float, subprocess.check_output([sys.executable, "-c", TIMER, photo]).split())
    each = (folder - seconds) / (COPIES - 1)
    warm = " | ".join(f"{1000 * value:.1f} ms" for value in (each, call, decode))
    return f"{seconds:.2f} s | {megabytes:.0f} MB | {warm}"


def main(source):
    imports = [process("-c", "import onnxruntime, cv2, PIL.Image")[0] for _ in range(REPEATS)]
    print(f"Importing onnxruntime, cv2 and PIL.Image: {statistics.median(imports):.2f} s\n")
    print("| Photo | Command, cold | Peak memory | In a folder | Python call | Pillow decode |")
    print("|---|---|---|---|---|---|")
    for width, height in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            photo = Path(folder) / "photo.jpg"
            # A child's peak memory starts from its parent's, so this process holds no pixels.
            process("-c", RESIZER, source, photo, width, height)
            print(f"| {width} x {height} | {measure(photo, Path(folder))} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else Path(__file__).parents[1] / "src/enface/zoo/sample.jpg")
