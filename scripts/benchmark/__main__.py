"""Time every feature, through the command and Python, beside its baseline, with peak memory.

    python scripts/benchmark DATA [PART...]

DATA is the data folder of docs/shipped-networks.md, with `london/dev`, `london/full_size`,
`pointing04/dev` and `clips`. It needs the train and test extras, and Linux or macOS.
"""

import sys
import tempfile
from pathlib import Path

import photos
import sets
import training
from timing import process

PARTS = {
    part.__name__: part
    for part in (
        *(photos.cold, photos.sizes, photos.folder, photos.scale, photos.pipelines, photos.cuda),
        *(sets.fuse, sets.video, sets.film, sets.jitter, sets.crops, sets.search),
        *(training.prepare, training.step, training.evaluate),
    )
}


def main(data, *names):
    if unknown := set(names) - PARTS.keys():
        sys.exit(f"{', '.join(unknown)}: the parts are {', '.join(PARTS)}")
    if len(names) == 1:
        with tempfile.TemporaryDirectory() as folder:
            return PARTS[names[0]](Path(data), Path(folder))
    # A child's peak memory starts from its parent's, so each part has a process of its own.
    for name in names or PARTS:
        process(Path(__file__).parent, data, name)
    return None


main(*sys.argv[1:])
