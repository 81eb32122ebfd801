"""Another method's pictures, matched to the photos from which they were made."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from enface.data.layouts.items import DataSet
from enface.errors import DataError
from enface.media.search import walk


def read_outputs(spec: str, data_sets: Sequence[DataSet]) -> tuple[str, dict[Path, Path]]:
    """For `NAME=DIR`: the name, and the picture of each photo that has one.

    The picture of `DATA/ada/1.jpg` is `DIR/ada/1` or `DIR/ada/1.jpg`, with any image suffix added.
    """
    name, _, given = spec.partition("=")
    folder = Path(given).expanduser()
    if not (name and given and folder.is_dir()):
        raise DataError(f"--outputs {spec}: give NAME=DIR, with a folder that exists")
    pictures = defaultdict(list)
    for path, _ in walk(folder):
        pictures[path.relative_to(folder).with_suffix("")].append(path)
    photos = {
        item.path: Path(os.path.relpath(item.path, data.root))
        for data in data_sets
        for item in data.items()
        if item.role != "none"
    }
    sources: dict[Path, Path] = {}
    for photo, place in photos.items():
        found = pictures.get(place) or pictures.get(place.with_suffix(""), [])
        if len(found) > 1:
            raise DataError(f"{photo}: has two pictures, {found[0]} and {found[1]}")
        if found and sources.setdefault(found[0], photo) != photo:
            raise DataError(f"{found[0]}: may be made from {sources[found[0]]} or from {photo}")
    if photos and not sources:
        example = folder / next(iter(photos.values())).with_suffix(".png")
        raise DataError(f"{folder}: has no picture named as the data's photos, such as {example}")
    return name, {photo: picture for picture, photo in sources.items()}
