"""How often a stranger is taken for someone, or the right person is not, on unseen people.

python scripts/score_strangers.py DATA
"""

import sys
from collections import Counter
from dataclasses import replace
from functools import cache
from itertools import combinations_with_replacement, permutations, product
from pathlib import Path

import numpy as np
from spoil import SPOILS

from enface.errors import NoFaceError
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import BUILTIN, choose
from enface.gallery.threshold import TOO_POOR, threshold_for
from enface.media.read import read_image
from enface.portrait.drawing import USUAL, Face
from enface.sets.fuser import most_like
from enface.sets.people import MAJORITY, people
from enface.sets.survey import Survey
from enface.zoo.models import Models

LONDON, CFP = "london/dev", "cfp/Data/Images"
POSES = {LONDON: ["*_front.*", "*45.*", "*90.*"], CFP: ["frontal/0[12].*", "profile/0[12].*"]}
SIDES, PROFILES, FRONTALS = "neutral_[lr]*", "profile/*", "frontal/0[1-4].*"
SETS = {
    LONDON: [
        (SIDES, None),
        (SIDES, "neutral_front.*"),
        (SIDES, "neutral_left90.*"),
        (SIDES, SIDES),
    ],
    CFP: [(FRONTALS, None), (PROFILES, None), (FRONTALS, "frontal/01.*"), (FRONTALS, FRONTALS)],
}
"""The patterns of one person's photos and of another's."""
POOR = {LONDON: ["*_front.*", "neutral_*90.*"], CFP: ["frontal/0[12].*"]}
MOST_SPOILT, STRENGTHS, CROWD = 30, (0.3, 0.75), 30
FINDER, RECOGNISER = Finder(Models(threads=1)), Recogniser(choose(BUILTIN), threads=1)


def largest(image, number):
    """A list with the observation of the image's largest face, if it has one."""
    survey = Survey.of(image, FINDER, RECOGNISER, 64, USUAL.detail(64), 1)
    return [replace(s, source=number, faces=1) for s in survey.observations if s.face == 1]


@cache
def views(person, pattern):
    return [s for path in sorted(person.glob(pattern)) for s in largest(path, hash(path))]


def share(outcomes):
    return f"{np.mean(outcomes):.1%} of {len(outcomes)}" if outcomes else "none"


def fused_pairs(persons, patterns):
    for first, second in combinations_with_replacement(patterns, 2):
        joined = {True: [], False: []}
        for a, b in product(persons, persons):
            for x, y in product(views(a, first), views(b, second)):
                joined[a == b] += [len(people([x, y])) == 1] * (x is not y)
        print(
            f"  {first} and {second}: strangers {share(joined[False])}, own {share(joined[True])}"
        )


def fused_sets(persons, trials):
    def outcome(own, other):
        first = people(own + other)[0]
        if len(first) <= MAJORITY * len(own + other):
            return "refused"
        if set(first) & set(other):
            return "stranger let in"
        return "right" if len(first) == len(own) else "own view left out"

    for own, other in trials:
        pairs = permutations(persons, 2) if other else zip(persons, persons, strict=True)
        counts = Counter(outcome(views(a, own), views(b, other) if other else []) for a, b in pairs)
        shares = {name: f"{count / counts.total():.1%}" for name, count in counts.items()}
        print(f"  {own} with {other}: {counts.total()} sets, {shares}")


def like(persons, pattern):
    def taken(example, crowd):
        survey = Survey(0, 0, names=Counter(), observations=[example])
        try:
            return most_like(survey, [[observation] for observation in crowd])
        except NoFaceError:
            return None

    rng, absent, present = np.random.default_rng(0), [], []
    seen = [own for person in persons if len(own := views(person, pattern)) > 1]
    for at in 20 * list(range(len(seen))):
        others = [x for x in rng.permutation(len(seen)) if x != at][:CROWD]
        crowd = [rng.choice(seen[other]) for other in others]
        example, own = rng.permutation(seen[at])[:2]
        absent.append(taken(example, crowd) is not None)
        present.append(taken(example, [own, *crowd]) == 0)
    print(
        f"  --like {pattern} among {len(crowd)}: absent {share(absent)}, present {share(present)}"
    )


def poor_photos(persons, pattern):
    faces = [
        (person, Face(photo, head).trimmed(7))
        for person in persons[:MOST_SPOILT]
        for path in sorted(person.glob(pattern))
        for photo in [Pyramid(read_image(path))]
        for head in FINDER.find(photo)[:1]
    ]
    for spoil, strength in [(None, 0), *product(SPOILS, STRENGTHS)]:
        templates = [
            (person, observation.embedding.astype(np.float32))
            for person, (photo, head, _) in faces
            for rng in [np.random.default_rng(1)]  # Everyone is spoilt alike.
            for observation in largest(
                spoil(photo.whole, head, strength, rng) if spoil else photo.whole, 0
            )
        ]
        matched = {True: [], False: []}
        for (a, x), (b, y) in permutations(templates, 2):
            matched[a == b].append(x @ y >= threshold_for(x, y, "views", 0.01, 1))
        refused = [threshold_for(x, x, "views", 0.01, 1) >= TOO_POOR for _, x in templates]
        print(
            f"  verify {pattern} {spoil and spoil.__name__} {strength}: strangers "
            f"{share(matched[False])}, own {share(matched[True])}, too poor {share(refused)}"
        )


def main(data):
    for folder, patterns in POSES.items():
        print(folder)
        persons = sorted((data / folder).iterdir())
        fused_pairs(persons, patterns)
        fused_sets(persons, SETS[folder])
        for pattern in patterns:
            like(persons, pattern)
        for pattern in POOR[folder]:
            poor_photos(persons, pattern)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
