"""The galleries' false matches within each of FairFace's groups, for the model card.

python scripts/score_matches.py DATA
"""

import itertools
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from score_groups import probes

import enface
from enface.gallery.threshold import TOO_POOR, threshold_for

RATE, PAIRS = 0.01, 20_000


def row(templates):
    """The percentages of photos that are too poor, and of the other pairs that match."""
    usable = [x for x in templates if threshold_for(x, x, "views", RATE, 1) < TOO_POOR]
    pairs = np.array([*itertools.combinations(range(len(usable)), 2)])
    pairs = ((usable[a], usable[b]) for a, b in np.random.default_rng(0).permutation(pairs)[:PAIRS])
    matched = np.mean([a @ b >= threshold_for(a, b, "views", RATE, 1) for a, b in pairs])
    return f"{len(templates)} | {1 - len(usable) / len(templates):.0%} | {matched:.1%}"


def main(data, gallery):
    groups = defaultdict(list)
    for path, _, names in probes(data):
        if names[0].startswith("FairFace"):
            try:
                template = gallery.template(path, same_person=True)
            except enface.EnfaceError:
                continue
            for name in names:
                groups[name].append(template)
    for name, templates in sorted(groups.items()):
        print(f"| {name} | {row(templates)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, enface.Gallery(Path(folder) / "g") as opened:
        main(Path(sys.argv[1]), opened)
