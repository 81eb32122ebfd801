"""List the files that are trained on, and write the scored ones as manifests, into splits/.

python scripts/list_splits.py DATA
"""

import csv
import sys
from pathlib import Path

from enface.data.sources import SOURCES, scene_paths

OUT = Path(__file__).parents[1] / "splits"


def manifests(data):
    """For each: the gallery's photos, and the probes' photos with their nominal yaw."""
    lfw = [*csv.DictReader((data / "lfw/rows.csv").open())]
    photos = [(data / "lfw/images" / line["file"], line["row"]) for line in lfw]
    probes = [(path, row[4:]) for path, row in photos if row.startswith("lfw-")]
    yield "lfw", [path for path, row in photos if row == "gallery"], probes

    cfp = data / "cfp/Data/Images"
    probes = [(path, 0) for path in cfp.glob("*/frontal/02.jpg")]
    probes += [(path, 90) for path in cfp.glob("*/profile/*")]
    yield "cfp", cfp.glob("*/frontal/01.jpg"), probes

    for shown, other in (("neutral", "smiling"), ("smiling", "neutral")):
        paths = data.glob(f"london/dev/*/{shown}_*")
        probes = [(path, 0 if "front" in path.stem else path.stem[-2:]) for path in paths]
        yield f"london-{shown}", data.glob(f"london/*/*/{other}_front.*"), probes


def main(data):
    OUT.mkdir(exist_ok=True)
    trained = [path for source in SOURCES for path in source.paths(data)]
    lists = {
        "training": trained + scene_paths(data, held_out=False),
        "calibration": sorted(data.glob("fairface/images/val_*")),
    }
    for name, paths in lists.items():
        (OUT / f"{name}.txt").write_text("".join(f"{x.relative_to(data)}\n" for x in paths))
    for name, gallery, probes in manifests(data):
        lines = [(path, "gallery", "") for path in sorted(gallery)]
        lines += [(path, "probe", yaw) for path, yaw in sorted(probes)]
        with (OUT / f"{name}.csv").open("w") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(["path", "person", "role", "yaw"])
            for path, *rest in lines:
                writer.writerow([path.relative_to(data), path.parents[name == "cfp"].name, *rest])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
