"""For the papers' networks: aligned views of one person, and that person's frontal photo."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Pixels
from enface.data.faces import Faces, Picker
from enface.data.samples import Sample, Samples
from enface.data.synthesis import augment
from enface.data.synthesis.shots import Sitter
from enface.errors import DataError
from enface.faces.align import PAPER, five_points

_MAX_TARGET_TURN = 25
_MOST_SYNTHETIC = 0.8


class Sets:
    """The real sets that have a frontal target: their own, or else their person's."""

    def __init__(self, data: Faces) -> None:
        labels = data.labels
        of_person = data.fronts(labels.person)
        self.targets = {}
        for sitting, own in data.fronts().items():
            choices = (own, of_person[int(labels.person[own])])
            if usable := [i for i in choices if data.preference[i] < _MAX_TARGET_TURN]:
                self.targets[sitting] = usable[0]
        self.usable = labels.trusted & np.isin(labels.sitting, list(self.targets))
        order = np.flatnonzero(self.usable)
        order = order[np.argsort(labels.sitting[order], kind="stable")]
        sittings, starts = np.unique(labels.sitting[order], return_index=True)
        self.members = dict(zip(sittings.tolist(), np.split(order, starts[1:]), strict=False))
        self.pick = Picker(data, self.usable, {"london": 0.85, "pointing04": 0.15})

    def views(self, sitting: int, count: int, rng: Generator) -> list[int]:
        """Tiles of a set, without its target where it has others, and repeated if too few."""
        members = self.members[sitting]
        others = members[members != self.targets[sitting]] if len(members) > 1 else members
        return np.resize(rng.choice(others, min(count, len(others)), False), count).tolist()


def aligned(subject: Sitter, rng: Generator) -> Pixels:
    """RGBA, in the papers' crop."""
    return subject.shoot(PAPER.matrix(five_points(subject.head.points)), PAPER.side, rng).image


class SetSamples(Samples):
    """A share of the sets is synthetic: a frontal photo, and its head turned in 3D."""

    def __init__(self, data: Faces, views: tuple[int, int], synthetic: float | None) -> None:
        self.data, self.views, self.sets = data, views, Sets(data)
        frontal = (data.turn < 15) * data.labels.matted
        self.pick_frontal = Picker(
            data, frontal, {"london": 0.02, "portraits": 0.8, "fairface": 0.18}
        )
        if not self.sets.pick and not self.pick_frontal:
            raise DataError(f"{data.folder}: no one has a photo within 25 degrees of frontal")
        if synthetic is None:
            alone = (frontal * (data.labels.sitting < 0)).sum()
            synthetic = min(alone / max(alone + len(self.sets.targets), 1), _MOST_SYNTHETIC)
        self.synthetic = synthetic if self.sets.pick else 1.0

    def draw(self, rng: Generator) -> Sample:
        data, most, flipped = self.data, self.views[1], rng.random() < 0.5
        if rng.random() < self.synthetic:
            front = Sitter(data, self.pick_frontal(rng), flipped)
            wall = augment.backdrop(data.scenes, PAPER.side, rng)
            wall = cv2.blur(wall, (41, 41))
            subjects = [front, *(front.turned(rng, 0, 90) for _ in range(most))]
            crops = [augment.over(aligned(subject, rng), wall) for subject in subjects]
        else:
            index = self.sets.pick(rng)
            sitting = int(data.labels.sitting[index])
            front = Sitter(data, self.sets.targets[sitting], flipped)
            views = [index] if most == 1 else self.sets.views(sitting, most, rng)
            subjects = [front, *(Sitter(data, view, flipped) for view in views)]
            crops = [augment.colour(aligned(subject, rng)) for subject in subjects]
        images = np.stack(crops)
        if self.synthetic:
            images = augment.recolour(np.vstack(crops), rng, 0.4).reshape(images.shape)
        person = data.labels.person[front.index]
        return {
            "views": images[1:],
            "target": images[0],
            "count": np.array(rng.integers(self.views[0], most + 1)),
            "person": np.array(person if person >= 0 else -1 - front.index),
        }


class PersonSamples(Samples):
    """Aligned photos with their person's number, of those people who have more than one."""

    def __init__(self, data: Faces) -> None:
        self.data = data
        known = data.labels.person >= 0
        self.people = np.unique(data.labels.person[known])
        if len(self.people) < 2:
            raise DataError(f"{data.folder}: needs two people with several photos each")
        self.pick = Picker(data, known, {"london": 0.85, "pointing04": 0.15})

    def draw(self, rng: Generator) -> Sample:
        subject = Sitter(self.data, self.pick(rng), rng.random() < 0.5)
        person = np.searchsorted(self.people, self.data.labels.person[subject.index])
        image = augment.recolour(augment.colour(aligned(subject, rng)), rng, 0.5)
        return {"image": image, "person": np.array(person)}
