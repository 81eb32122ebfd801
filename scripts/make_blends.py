"""Make the bundled sample and the test photos: blends that show no one person.

    python scripts/make_blends.py DATA/london/dev

Each blend morphs several people of the Face Research Lab London Set together, view by view.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from scipy.interpolate import RBFInterpolator

from enface.cli.run import SAMPLE
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.media.read import read_image
from enface.zoo.models import Models

BLENDS = {
    "neutral": ("018", "044", "067", "103", "140"),
    "smiling": ("032", "034", "062", "091", "135"),
}
SIZE, SPAN = 512, 40
PIXELS = np.dstack(np.meshgrid(*[np.arange(SIZE, dtype=np.float32)] * 2))
ROOT = Path(__file__).parents[1]


def blend(paths, finder):
    """Warp each photo to the mean landmarks, settle hair and ears by optical flow, and average."""
    crops, points = [], []
    for path in paths:
        photo = Pyramid(read_image(path))
        head = finder.find(photo)[0]
        matrix = head.placement.crop(SIZE, SPAN)
        matrix[:, 2] += [-60 * head.rotation[0, 2], 20]
        crops.append(photo.crop(matrix, SIZE, cv2.BORDER_REPLICATE))
        points.append(head.moved(matrix).points[:, :2])
    mean = np.mean(points, 0)
    shifts = [RBFInterpolator(mean, own - mean, kernel="linear", smoothing=3) for own in points]
    grids = [PIXELS + shift(PIXELS.reshape(-1, 2)).reshape(PIXELS.shape) for shift in shifts]
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    warped = [pull(crop, grid) for crop, grid in zip(crops, grids, strict=True)]
    for _ in range(3):
        greys = [cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) for image in warped]
        average = np.mean(greys, 0).astype(np.uint8)
        moves = np.array([cv2.GaussianBlur(flow.calc(average, g, None), (0, 0), 5) for g in greys])
        moves -= moves.mean(0)
        grids = [pull(grid, PIXELS + move) for grid, move in zip(grids, moves, strict=True)]
        warped = [pull(crop, grid) for crop, grid in zip(crops, grids, strict=True)]
    return Image.fromarray(np.sort(warped, 0)[1:-1].mean(0).astype(np.uint8))


def pull(image, grid):
    grid = grid.astype(np.float32)
    return cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def main(people):
    finder = Finder(Models())

    def view(expression, name):
        paths = [people / person / f"{expression}_{name}.jpg" for person in BLENDS[expression]]
        return blend(paths, finder)

    view("smiling", "left45").save(SAMPLE, quality=92)
    view("neutral", "right90").save(ROOT / "tests" / "data" / "profile.jpg", quality=92)
    view("neutral", "front").save(ROOT / "tests" / "data" / "front.jpg", quality=92)
    view("neutral", "left45").save(ROOT / "tests" / "data" / "side.jpg", quality=92)
    view("smiling", "front").save(ROOT / "tests" / "data" / "stranger.jpg", quality=92)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
