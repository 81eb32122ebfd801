"""Fit the costs in `enface.faces.quality` to a recogniser's scores on spoiled training photos.

    python scripts/fit_confidence.py DATA/london/train intel:FILE

Each neutral photo's portrait is compared with the person's smiling frontal photo.
"""

import sys
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import nnls

import enface
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.quality import flaws, sharpness
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import choose
from enface.media.read import read_image
from enface.zoo.models import Models

SIDE = 384


def spoiled(path, rng):
    """The photo as it is, shrunk, blurred, partly covered or cut off."""
    image = cv2.resize(read_image(path), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    kind, turns = rng.integers(5), rng.integers(4)
    if kind == 1:
        side = int(np.exp(rng.uniform(np.log(36), np.log(160))))
        return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)
    if kind == 2:
        return cv2.GaussianBlur(image, (0, 0), rng.uniform(1, 8))
    for _ in range(2 * (kind == 3)):
        shape = tuple(rng.uniform(130, 250, 2)), tuple(rng.uniform(30, 130, 2)), rng.uniform(0, 180)
        cv2.ellipse(image, shape, rng.uniform(0, 255, 3).tolist(), -1)
    if kind == 4:
        return np.rot90(np.rot90(image, turns)[rng.integers(130, 215) :], -turns).copy()
    return image


def main(people, spec):
    finder, frontalizer = Finder(Models()), enface.Frontalizer(min_confidence=0)
    recogniser, rng = Recogniser(choose(spec)), np.random.default_rng(0)

    @cache
    def truth(path):
        photo = Pyramid(read_image(path))
        return recogniser.embed(photo, five_points(finder.find(photo)[0].points))

    rows, scores = [], []
    for path in sorted(people.glob("*/neutral_*")):
        photo = Pyramid(spoiled(path, rng))
        for head in finder.find(photo)[:1]:
            drawing = frontalizer.frontalize(photo.whole).drawing
            embedding = recogniser.embed(Pyramid(drawing.image), drawing.five)
            scores.append(embedding @ truth(path.with_stem("smiling_front")))
            rows.append([1, *-flaws(photo, head, sharpness(photo, head)[0])])
    (best, *costs), _ = nnls(np.array(rows), np.array(scores))
    print(f"{len(rows)} faces: best {best:.2f}, costs {np.round(costs, 2)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
