"""How often enface finds the face in unseen photos, and a face in unseen face-free scenes.

    python scripts/score_detector.py DATA TEACHERS

YuNet, the teacher, screens the scenes, and says where each photo's face is when it finds one.
"""

import sys
from pathlib import Path

import numpy as np

from enface.data.sources import scene_paths
from enface.data.teacher_labels.teachers import Teachers
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.media.read import read_image
from enface.zoo.models import Models

PHOTOS = {
    "London dev": "london/dev/*/*",
    "Pointing'04 dev": "pointing04/dev/*/*",
    "CFP frontal": "cfp/Data/Images/*/frontal/*",
    "CFP profile": "cfp/Data/Images/*/profile/*",
}


def is_on_a_face(head, faces):
    offsets = np.abs(head.placement.origin - faces[:, :2] - faces[:, 2:4] / 2) / faces[:, 3:4]
    sizes = faces[:, 3] / head.scale
    return len(faces) == 0 or bool(((offsets.max(1) < 0.4) & (sizes > 12) & (sizes < 32)).any())


def main(data, teacher_folder):
    teachers = Teachers(teacher_folder)
    finder = Finder(Models())
    for name, pattern in PHOTOS.items():
        found, several = [], 0
        for image in map(read_image, sorted(data.glob(pattern))):
            heads = finder.find(Pyramid(image))
            found.append(bool(heads) and is_on_a_face(heads[0], teachers.detect(image)))
            several += len(heads) > 1
        print(f"{name}: the face in {sum(found)} of {len(found)}; more than one face in {several}")
    scenes = filter(teachers.is_face_free, map(read_image, scene_paths(data, held_out=True)))
    false = [bool(finder.find(Pyramid(image))) for image in scenes]
    print(f"Face-free scenes: a false face in {sum(false)} of {len(false)}")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
