"""How often `fuse` lets a stranger in, or keeps the right person out, on unseen people.

python scripts/score_strangers.py DATA
"""

import sys
from collections import Counter
from itertools import permutations
from pathlib import Path

from enface.faces.finder import Finder
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import BUILTIN, choose
from enface.pool import default_workers
from enface.portrait.drawing import USUAL
from enface.sets.people import MAJORITY, people
from enface.sets.survey import Survey
from enface.zoo.models import Models

SIDES, PROFILES, FRONTALS = "neutral_[lr]*", "profile/*", "frontal/0[1-4].*"
TRIALS = {
    "london/dev": [
        (SIDES, None),
        (SIDES, "neutral_front.*"),
        (SIDES, "neutral_left45.*"),
        (SIDES, "neutral_left90.*"),
        (SIDES, SIDES),
    ],
    "cfp/Data/Images": [
        (PROFILES, None),
        ("[fp]*/01.*", None),
        (FRONTALS, "frontal/01.*"),
        (PROFILES, "frontal/01.*"),
        (FRONTALS, FRONTALS),
    ],
}
"""The patterns of one person's photos and of another's."""


def outcome(own, other):
    first = people(own + other)[0]
    if len(first) <= MAJORITY * len(own + other):
        return "refused"
    if set(first) & set(other):
        return "stranger let in"
    return "right" if len(first) == len(own) else "own view left out"


def main(data):
    networks = Finder(Models(threads=1)), Recogniser(choose(BUILTIN), threads=1)
    for folder, trials in TRIALS.items():
        persons = sorted((data / folder).iterdir())
        patterns = {pattern for trial in trials for pattern in trial if pattern}
        files = {(p, pattern): set(p.glob(pattern)) for p in persons for pattern in patterns}
        paths = sorted(set().union(*files.values()))
        survey = Survey.of(paths, *networks, 256, USUAL.detail(256), default_workers())
        views = {
            key: [s for s in survey.sightings if s.face == 1 and survey.sources[s.source] in paths]
            for key, paths in files.items()
        }
        for own, other in trials:
            pairs = permutations(persons, 2) if other else zip(persons, persons, strict=True)
            counts = Counter(outcome(views[a, own], views.get((b, other), [])) for a, b in pairs)
            shares = {name: f"{count / counts.total():.1%}" for name, count in counts.items()}
            print(f"{folder}: {own} with {other}: {counts.total()} sets, {shares}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
