"""Likeness and the shift in skin tone by group, gender and age, for the model card.

python scripts/score_groups.py DATA RECOGNISER
"""

import contextlib
import csv
import sys
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np

import enface
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.landmarks import indices
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import choose
from enface.media.read import read_image
from enface.zoo.models import Models

CHEEKS = indices(50, 205)
LEAST_TURN = 20
FACE_HEIGHT = 17
"""Centimetres from the highest landmark to the chin."""


def lightness(image, points, scale):
    """The median CIE L* around these points."""
    mask = np.zeros(image.shape[:2], np.uint8)
    for x, y in points.round().astype(int).tolist():
        cv2.circle(mask, (x, y), max(1, round(0.7 * scale)), 1, -1)
    return np.median(cv2.cvtColor(image, cv2.COLOR_RGB2LAB)[..., 0][mask > 0]) / 2.55


def probes(data):
    """Each photo, the photo that its portrait is compared with, and its groups."""
    with (data / "london/people.csv").open() as file:
        people = {row["person"]: row for row in csv.DictReader(file)}
    for path in sorted(data.glob("london/dev/*/*_[lr]*")):
        row = people[path.parent.name]
        other = "smiling" if path.stem.startswith("neutral") else "neutral"
        age = "no age" if not row["age"].isdigit() else "under 30" if row["age"] < "3" else "30+"
        names = "all", "white" if row["ethnicity"] == "white" else "not white", row["gender"], age
        yield path, path.with_stem(f"{other}_front"), [f"London, {name}" for name in names]
    with (data / "fairface/labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("val")]
    for row in rows:
        age = "20-29" if row["age"] < "3" else "30-49" if row["age"] < "5" else "50+"
        path, names = (
            data / "fairface/images" / row["file"],
            ("all", row["race"], row["gender"], age),
        )
        yield path, path, [f"FairFace, {name}" for name in names]


def main(data, embed):
    """`embed` gives the unit embedding of an RGB image's face."""
    finder, frontalizer, found = Finder(Models()), enface.Frontalizer(), defaultdict(list)
    for path, reference, groups in probes(data):
        photo = read_image(path)
        heads = finder.find(Pyramid(photo))
        if not heads or heads[0].turn < LEAST_TURN:
            continue
        head, scores = heads[0], (np.nan, np.nan, heads[0].turn)
        with contextlib.suppress(enface.UnusableFaceError):
            portrait = frontalizer.frontalize(photo)
            image, real = portrait.drawing.image, read_image(reference)
            true = finder.find(Pyramid(real))[0]
            near = np.argsort(head.points[CHEEKS, 2])[:2]
            before = lightness(real, true.points[CHEEKS][near, :2], true.scale)
            drawn = portrait.layers.landmarks
            after = lightness(image, drawn[CHEEKS][near], np.ptp(drawn[:, 1]) / FACE_HEIGHT)
            scores = embed(image) @ embed(real), after - before, head.turn
        for group in groups:
            found[group].append(scores)
    for group, rows in sorted(found.items()):
        (cosine, shift, turn), refused = np.nanmean(rows, 0), np.isnan(rows)[:, 0].sum()
        error = 2 * np.nanstd(rows, 0)[0] / np.sqrt(len(rows))
        figures = f"{turn:.0f} | {refused} | {cosine:.2f} ± {error:.2f} | {shift:+.1f}"
        print(f"| {group} | {len(rows)} | {figures} |")


def embedder(spec):
    finder, recogniser = Finder(Models()), Recogniser(choose(spec))

    def embed(image):
        heads = finder.find(photo := Pyramid(image))
        return recogniser.embed(photo, five_points(heads[0].points)) if heads else np.nan

    return embed


if __name__ == "__main__":
    main(Path(sys.argv[1]), embedder(sys.argv[2]))
