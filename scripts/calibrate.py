"""Calibrate the gallery's threshold on FairFace people kept out of training, and check it on CFP.

    python scripts/calibrate.py DATA

Writes `calibration.json` beside the weights, and prints each kind of template's accuracy.
"""

import json
import sys
import tempfile
from pathlib import Path
from statistics import NormalDist

import numpy as np

import enface
from enface.faces.evidence import evidence, needed, traits
from enface.faces.recogniser import unit
from enface.gallery.threshold import CALIBRATION
from enface.pool import default_workers, in_order
from enface.zoo.models import shipped_digests

RATES = np.logspace(-1, -3, 9)
"""Rarer pairs are not used: FairFace shows some people more than once."""
MARGIN = 0.07
"""Added to the line: people in one light, or behind one mask, are more alike than FairFace's."""
PROBES = {"1 frontal": "frontal/10.*", "3 frontal": "frontal/0[5-7].*", "4 profiles": "profile/*"}


def templates(sets, galleries):
    """Each kind's matrix. A refused set gives zeros."""

    def read(paths):
        try:
            return [gallery.template(paths, same_person=True) for gallery in galleries]
        except enface.EnfaceError:
            return np.zeros((2, 256))

    views, portrait = np.array(list(in_order(read, sets, default_workers()))).swapaxes(0, 1)
    return {"views": views, "portrait": portrait, "both": unit(views + portrait)}


def fit(strangers):
    strangers = traits(strangers[strangers.any(1)])
    scores = MARGIN + evidence(strangers, strangers)[np.triu_indices(len(strangers), 1)]
    quantiles = [-NormalDist().inv_cdf(rate) for rate in RATES]
    slope, offset = np.polyfit(quantiles, np.quantile(scores, 1 - RATES), 1)
    return round(float(offset), 4), round(float(slope), 4)


def main(data, work):
    frontalizer = enface.Frontalizer(threads=1, workers=1)
    galleries = [
        enface.Gallery(work / kind, template=kind, frontalizer=frontalizer)
        for kind in ("views", "portrait")
    ]
    strangers = templates(sorted(data.glob("fairface/images/val_*")), galleries)
    lines = {kind: fit(matrix) for kind, matrix in strangers.items()}
    print(strangers["views"].any(1).sum(), "people")
    CALIBRATION.write_text(
        json.dumps({"lines": lines, "files": shipped_digests()}, indent=1) + "\n"
    )

    people = sorted(data.glob("cfp/Data/Images/*"))
    enrolled = templates([list(person.glob("frontal/0[1-3].*")) for person in people], galleries)
    own = np.eye(len(people), dtype=bool)
    for name, pattern in PROBES.items():
        probes = templates([list(person.glob(pattern)) for person in people], galleries)
        for kind, line in lines.items():
            scores = probes[kind] @ enrolled[kind].T
            found = evidence(traits(probes[kind]), traits(enrolled[kind]))
            rows, first = np.arange(len(people)), scores.argmax(1) == own.argmax(1)
            nearest_other = found[rows, np.where(own, -1, scores).argmax(1)]
            report = f"{name}, {kind}: rank-1 {first.mean():.0%}"
            for rate in (0.1, 0.01, 0.001):
                bar = needed(rate, len(people), line)
                named, false = (first & (found[own] >= bar)).mean(), (nearest_other >= bar).mean()
                pairs = (found[~own] >= needed(rate, 1, line)).mean()
                report += (
                    f"; at {rate}: named {named:.0%}, strangers {false:.0%}, pairs {pairs:.2%}"
                )
            print(report, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
