"""From a survey to portraits: whose views, which of them, and why not the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from enface.errors import ImageError, MixedPeopleError, NoFaceError
from enface.faces.evidence import needed
from enface.faces.quality import Quality
from enface.portrait.drawing import Face, Generator
from enface.portrait.found import Pose
from enface.portrait.result import Dropped, FusedPortrait, UsedView
from enface.sets.choose import choose
from enface.sets.people import MAJORITY, STRANGER_RATE, Person, Pool, people
from enface.sets.survey import Observation, Survey

_CROWD_RATE = 0.008
"""How often `most_like` may take someone from a crowd that lacks the person."""
ANOTHER_PERSON = "another person"
_BACKGROUND = 0.04
"""The vote of a face with under a third of the size of its picture's largest."""


@dataclass(frozen=True)
class PersonViews:
    """One person of a survey, with the views that are to be fused."""

    survey: Survey
    number: int
    people: int
    chosen: list[Observation]
    faces: list[Face]
    dropped: list[Dropped]

    @property
    def quality(self) -> Quality:
        """That of the best view."""
        return max(observation.quality for observation in self.chosen)

    def portrait(self, generator: Generator) -> FusedPortrait:
        """Draw them, and list them by their weight in the result."""
        drawing, names = generator.draw(self.faces, self.survey.size), self.survey.names
        weights = drawing.weights.tolist()
        order = sorted(range(len(weights)), key=lambda at: -round(weights[at], 4))
        views = [
            UsedView(names[s.source], s.time, s.face, s.box, Pose.of(s.head), round(weight, 4))
            for s, weight in ((self.chosen[at], weights[at]) for at in order)
        ]
        return FusedPortrait(
            Image.fromarray(drawing.image),
            views[0].box,
            views[0].pose,
            self.number,
            self.people,
            self.quality.given(drawing.defects),
            drawing.reordered(order),
            tuple(views),
            tuple(self.dropped),
        )


def people_of(survey: Survey) -> list[Person]:
    """Most often seen first. Raises if there is no one."""
    if survey.observations:
        return people(survey.observations)
    causes = [f"{drop.source}: {drop.reason}" for drop in survey.dropped[:3]]
    message = "; ".join(causes + ["..."] * (len(survey.dropped) > 3)) or "no photos or videos"
    raise (ImageError if all(drop.failed for drop in survey.dropped) else NoFaceError)(message)


def vouched(survey: Survey) -> list[Person]:
    """As `people_of`, where the user says that every picture's largest face is one person's."""
    largest = [observation for observation in survey.observations if observation.face == 1]
    return [largest] if largest else people_of(survey)


def majority(survey: Survey, everyone: Sequence[Person]) -> int:
    """The index of the person whom the set is about."""
    votes = np.array([sum(observation.vote for observation in person) for person in everyone])
    if votes[0] > MAJORITY * votes.sum():
        return 0
    examples = " and ".join(_place(survey, person[0]) for person in everyone[:2])
    raise MixedPeopleError(
        f"the views seem to show {len(everyone)} people, such as {examples}, and none has a "
        "majority. Pick one with --like PHOTO, take each with --all-faces, or vouch for them with "
        "--same-person"
    )


def check_alone(survey: Survey, everyone: Sequence[Person], index: int) -> None:
    """Raise if someone else is seen about as often, and is not far in the background."""
    counts = [sum(observation.vote > _BACKGROUND for observation in person) for person in everyone]
    for at, count in enumerate(counts):
        if at != index and counts[index] <= MAJORITY * (counts[index] + count):
            places = " and ".join(_place(survey, everyone[x][0]) for x in (index, at))
            raise MixedPeopleError(
                f"{places} are seen as often. Pick one with --like PHOTO, or take the largest "
                "face with --same-person"
            )


def most_like(example: Survey, everyone: Sequence[Person]) -> int:
    """The index of the person who has the largest face of `example`."""
    wanted = [observation for observation in people_of(example)[0] if observation.face == 1]
    wanted = wanted or [
        observation for observation in example.observations if observation.face == 1
    ]
    bar = needed(min(STRANGER_RATE * len(everyone), _CROWD_RATE), len(everyone))
    (likeness,) = Pool.of([wanted]).margins(Pool.of(everyone), bar)
    if likeness.max() <= 0:
        raise NoFaceError(f"no one in the set looks like {_place(example, wanted[0])}")
    return int(np.argmax(likeness))


def subject(survey: Survey, everyone: Sequence[Person], index: int, most: int) -> PersonViews:
    """Choose up to `most` views of person `index`, counted from 0."""
    distinct = list({observation.key: observation for observation in everyone[index]}.values())
    sharp = np.array([observation.sharp for observation in distinct])
    picks, blurred = choose([observation.head for observation in distinct], sharp, most)
    reasons = dict.fromkeys(survey.observations, ANOTHER_PERSON)
    reasons |= dict.fromkeys(everyone[index], "a copy of another view")
    for observation, is_blurred in zip(distinct, blurred, strict=True):
        reasons[observation] = "blurred" if is_blurred else "better views show the same"
    chosen = [distinct[pick] for pick in picks]
    left = sorted(reasons.keys() - set(chosen), key=lambda s: (s.picture, s.face))
    dropped = [Dropped(survey.names[s.source], s.time, s.face, reasons[s]) for s in left]
    return PersonViews(
        survey, index + 1, len(everyone), chosen, survey.faces(chosen), survey.dropped + dropped
    )


def _place(survey: Survey, observation: Observation) -> str:
    name = survey.names[observation.source]
    place = name if isinstance(name, str) else f"image {name}"
    place += "" if observation.time is None else f" at {observation.time:.1f} s"
    return place + f" (face {observation.face})" * (observation.faces > 1)
