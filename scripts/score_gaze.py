"""Where the eyes of portraits look, by the iris teacher.

    python scripts/score_gaze.py DATA TEACHERS

A look is the iris's distance across from the middle of the eye's corners, in eye widths, as the
mean of both eyes. A photo has eye contact if its irises are turned against its head.
"""

import csv
import sys
from pathlib import Path

import numpy as np

import enface
from enface.data.teacher_labels.teachers import Teachers
from enface.faces.eyes import Eye
from enface.media.read import read_image
from enface.portrait.drawing import GAZES

ASIDE = 0.05
"""Eye widths. A look past this is plainly not at the camera."""


def looks(teachers, image):
    """Of both eyes, less the usual 0.04 outwards, and the head's yaw."""
    faces = teachers.detect(image)
    head, _ = teachers.measure(image, faces[np.argmax(faces[:, 2] * faces[:, 4])])
    eyes = [Eye.of(points) for points in teachers.eyes(image, head)]
    inward = [eye.lids[8] - eye.lids[0] for eye in eyes]
    shares = [
        (eye.iris - eye.middle) @ way / (way @ way) for eye, way in zip(eyes, inward, strict=True)
    ]
    return (np.array(shares) + 0.04) * [1, -1], head.angles[0]


def main(data, teachers):
    with (data / "lfw" / "rows.csv").open() as table:
        rows = [row for row in csv.DictReader(table) if row["row"] in ("lfw-20", "lfw-40")]
    photos = [read_image(data / "lfw" / "images" / row["file"]) for row in rows]
    seen = [looks(teachers, photo) for photo in photos]
    contact = np.array([-both.mean() * np.sign(yaw) > ASIDE for both, yaw in seen])
    frontalizer = enface.Frontalizer(min_confidence=0)
    print(f"{len(photos)} turned photos, {contact.sum()} with eye contact")
    for gaze in GAZES:
        portray = frontalizer.styled(gaze=gaze).frontalize
        drawn = np.array([looks(teachers, np.asarray(portray(x).image))[0] for x in photos])
        ahead, apart = abs(drawn.mean(1)) < ASIDE, abs(drawn[:, 0] - drawn[:, 1]) > 2 * ASIDE
        print(
            f"{gaze}: look ahead {ahead[contact].mean():.0%} of those and "
            f"{ahead[~contact].mean():.0%} of the others; eyes disagree in {apart.mean():.0%}"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Teachers(Path(sys.argv[2])))
