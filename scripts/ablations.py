"""Train both papers' models and their ablations at one small budget, for docs/papers.md.

    python scripts/ablations.py DATA RUNS ENCODER SECOND_ENCODER [PATTERN]

DATA is prepared training data. Each run goes to RUNS/<name>; PATTERN picks runs by name, and a
finished one is not trained again. Score them with `enface evaluate --model RUNS/<name> ...`.
"""

import itertools
import re
import sys
from pathlib import Path

from enface.runs.launch import launch, resolve_settings

SMALL = {"width": 0.125, "optimiser": "muon", "rate": 0.004, "momentum": 0.85, "synthetic": 0.7}


def runs(folder, encoder, second):
    pft = SMALL | {"steps": 1000, "batch_size": 4, "encoder": [encoder]}
    pft |= {"adversarial": 0, "identity": 0.2}
    grid = SMALL | {"steps": 150, "batch_size": 6, "views": "4"}
    sets = grid | {"steps": 400, "cut_out": True, "triplet": 0.25}
    vgg = {"loss_network": str(folder / "vgg" / "vgg-simplex.onnx")}
    no_features, no_gan = {"feature_matching": 0, "triplet": 0}, {"adversarial": 0}
    yield "pft-full", "pft-gan", pft
    yield "pft-no-fat", "pft-gan", pft | {"fat": False}
    yield "pft-seed-16", "pft-gan", pft | {"seed_size": 16}
    yield "pft-seed-8", "pft-gan", pft | {"seed_size": 8}
    yield "pft-two-encoders", "pft-gan", pft | {"encoder": [encoder, second]}
    yield "vgg", "vgg-simplex", {"width": 0.125, "steps": 500, "batch_size": 32, "features": 128}
    for eta, kappa, margin in itertools.product((0.1, 1), (0.01, 0.3), (0.3, 1)):
        point = {"triplet": eta, "adversarial": kappa, "margin": margin}
        yield f"grid-{eta}-{kappa}-{margin}", "set-unet", grid | point
    yield "set-no-attention", "set-unet", sets | no_features | no_gan | {"attention": False}
    yield "set-pixels", "set-unet", sets | no_features | no_gan
    yield "set-gan", "set-unet", sets | no_features
    yield "set-vgg", "set-unet", sets | vgg | no_gan
    yield "set-vgg-gan", "set-unet", sets | vgg
    yield "set-builtin", "set-unet", sets | no_gan
    yield "set-full", "set-unet", sets


def main(data, folder, encoder, second, pattern=""):
    for name, preset, flags in runs(Path(folder), encoder, second):
        if re.search(pattern, name):
            print(name, flush=True)
            common = {"data": data, "out": Path(folder) / name, "save_steps": 1000}
            launch(preset, resolve_settings(preset, None, flags | common), iter, print)


if __name__ == "__main__":
    main(*sys.argv[1:])
