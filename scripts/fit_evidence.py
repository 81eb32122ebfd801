"""Fit `enface.faces.evidence` to training people, as photographed and spoilt. Needs scikit-learn.

python scripts/fit_evidence.py DATA
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from spoil import SPOILS

from enface.faces import evidence
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.quality import sharpness
from enface.faces.recogniser import Recogniser
from enface.faces.recogniser_records import BUILTIN, choose
from enface.media.read import read_image
from enface.pool import default_workers, in_order
from enface.portrait.drawing import Face
from enface.sets.survey import facing_right
from enface.zoo.models import Models

SOURCES = {"fairface/images/train_*": 7, "london/train/*/*": 1, "pointing04/train/*/*": 8}
"""Each pattern, and the step at which its photos are taken."""
SPOILT_COPIES = 4
DROPPED = 40
"""The directions that are taken out: those in which the cohorts' means lie."""
WHITENING = 0.02
SMALLEST_COHORT = 12


def cohorts(data):
    """The embeddings of each source, kind of spoiling (None for none) and band of turns."""
    finder, recogniser = Finder(Models(threads=1)), Recogniser(choose(BUILTIN), threads=1)

    def copies(job):
        number, (source, path) = job
        rng, photo = np.random.default_rng(number), Pyramid(read_image(path))
        for found in finder.find(photo)[:1]:
            photo, head, _ = Face(photo, found).trimmed(7)
            yield source, None, photo, head
            for spoil in rng.choice(SPOILS, SPOILT_COPIES, replace=False):
                poor = Pyramid(spoil(photo.whole, head, rng.random(), rng))
                read, belief = finder.geometry.follow(poor, head.placement, False)
                if belief > 0.5:
                    yield source, spoil, poor, read

    def embedded(job):
        return [
            ((source, spoil, np.digitize(head.turn, (25, 60))), recogniser.read(crop))
            for source, spoil, photo, head in copies(job)
            for crop in [facing_right(sharpness(photo, head)[1], head)]
        ]

    paths = [(x, path) for x, step in SOURCES.items() for path in sorted(data.glob(x))[::step]]
    groups = defaultdict(list)
    for rows in in_order(embedded, enumerate(paths), default_workers()):
        for key, embedding in rows:
            groups[key].append(embedding)
    return {key: np.array(rows) for key, rows in groups.items()}


def main(data):
    groups = cohorts(data)
    means = np.array([x.mean(0) for x in groups.values() if len(x) >= SMALLEST_COHORT])
    kept = np.linalg.eigh(means.T @ means)[1][:, :-DROPPED]
    embeddings = np.concatenate([*groups.values()])
    is_poor = np.concatenate([[key[1] is not None] * len(x) for key, x in groups.items()])
    rest = embeddings[is_poor] @ kept
    spreads, axes = np.linalg.eigh(rest.T @ rest / len(rest))
    poor = LogisticRegression(C=30, class_weight="balanced", max_iter=1000).fit(embeddings, is_poor)
    np.savez(
        evidence.FILE,
        projection=(kept @ axes / np.sqrt(1 + spreads / WHITENING)).astype(np.float16),
        poor=poor.coef_[0].astype(np.float32),
        poor_bias=poor.intercept_.astype(np.float32),
    )
    print(f"{len(embeddings)} faces in {len(means)} cohorts")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
