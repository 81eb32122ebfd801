"""For the papers' networks: aligned views of one person, and that person's frontal photo."""

import numpy as np
from numpy.random import Generator
from torch import Tensor

from enface.arrays import Pixels
from enface.data.faces import Faces, Picker
from enface.data.samples import Sample, Samples
from enface.data.synthesis import augment
from enface.data.synthesis.shots import Sitter
from enface.errors import DataError
from enface.faces.align import PAPER, five_points
from enface.matting.edges import run_on
from enface.portrait.finish import on_backdrop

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


def aligned(subject: Sitter, rng: Generator, error: float = 0) -> Pixels:
    """RGBA, in the papers' crop. `error` is that of the five points, in centimetres."""
    five = five_points(subject.head.points)
    if error:
        five = five + rng.normal(0, error * subject.head.scale, five.shape)
    return subject.shoot(PAPER.matrix(five), PAPER.side, rng).image


class SetSamples(Samples):
    """A share of the sets is synthetic: a frontal photo, and its head turned in 3D."""

    def __init__(
        self, data: Faces, views: tuple[int, int], synthetic: float | None, cut_out: bool = False
    ) -> None:
        self.data, self.views, self.sets, self.cut_out = data, views, Sets(data), cut_out
        frontal = (data.turn < 15) * data.labels.matted
        self.pick_frontal = Picker(
            data, frontal, {"london": 0.02, "portraits": 0.48, "fairface": 0.5}
        )
        if not self.sets.pick and not self.pick_frontal:
            raise DataError(f"{data.folder}: no one has a photo within 25 degrees of frontal")
        if synthetic is None:
            alone = int((frontal * (data.labels.sitting < 0)).sum())
            synthetic = min(alone / max(alone + len(self.sets.targets), 1), _MOST_SYNTHETIC)
        self.synthetic = synthetic if self.sets.pick else 1.0

    def draw(self, rng: Generator) -> Sample:
        data, most, flipped = self.data, self.views[1], rng.random() < 0.5
        if is_turned := rng.random() < self.synthetic:
            front = Sitter(data, self.pick_frontal(rng), flipped)
            views = [front.turned(rng, 0, float(rng.choice([55, 90]))) for _ in range(most)]
        else:
            index = self.sets.pick(rng)
            sitting = int(data.labels.sitting[index])
            front = Sitter(data, self.sets.targets[sitting], flipped)
            tiles = [index] if most == 1 else self.sets.views(sitting, most, rng)
            views = [Sitter(data, tile, flipped) for tile in tiles]
        if self.synthetic:
            images = self._everyday(front, views, is_turned, rng)
        else:
            target = augment.colour(aligned(front, rng))
            images = np.stack([target, *(self._shown(x, aligned(x, rng)) for x in views)])
        person = data.labels.person[front.index]
        return {
            "views": images[1:],
            "target": images[0],
            "count": np.array(rng.integers(self.views[0], most + 1)),
            "person": np.array(person if person >= 0 else -1 - front.index),
        }

    @staticmethod
    def collate(samples: list[Sample]) -> dict[str, Tensor]:
        """The whole batch has the first set's number of views."""
        count = int(samples[0]["count"])
        return Samples.collate([x | {"views": x["views"][:count]} for x in samples])

    def _shown(self, view: Sitter, figure: Pixels) -> Pixels:
        is_cut_out = self.cut_out and self.data.labels.matted[view.index]
        return run_on(figure) if is_cut_out else augment.colour(figure)

    def _everyday(self, front: Sitter, views: list[Sitter], turned: bool, rng: Generator) -> Pixels:
        """The target on the plain backdrop, then the views as everyday photos show them."""
        matted, target = self.data.labels.matted, aligned(front, rng)
        crops = [on_backdrop(target)[0] if matted[front.index] else augment.colour(target)]
        other_days = len(views) > 1 and rng.random() < 0.5
        for view in views:
            figure = aligned(view, rng, 0.18)
            crop = self._shown(view, figure)
            if not self.cut_out and (turned or (matted[view.index] and rng.random() < 0.7)):
                crop = augment.over(figure, augment.backdrop(self.data.scenes, PAPER.side, rng))
            if other_days:
                light = np.exp(0.15 * augment.smooth_noise(PAPER.side, 3, rng))
                crop = augment.recolour(augment.shade(crop, light), rng, 0.4)
            crops.append(augment.degrade(crop, rng, 0.5))
        return augment.recolour(np.vstack(crops), rng, 0.5).reshape(-1, *crops[0].shape)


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
