"""Data sets that are only folders: one for each person."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from enface.data.layouts.items import DataSet, Item
from enface.data.sources import SOURCES, sitting_of
from enface.errors import DataError
from enface.media import video
from enface.media.search import children, media, walk

TRAINING = {"train", "training"}
TESTING = {"test", "testing", "dev", "val", "validation"}


def _subfolders(folder: Path) -> list[Path]:
    return [path for path in children(folder) if path.is_dir()]


def _people(root: Path) -> Iterator[Item]:
    """A person's loose photos are one set; so is each subfolder, and each video."""
    for person in _subfolders(root):
        for path, problem in walk(person):
            if problem:
                raise DataError(f"{path}: {problem}")
            group = path if path.suffix.lower() in video.SUFFIXES else path.parent
            yield Item(path, person.name, str(group.relative_to(root.parent)))


def people(root: Path) -> DataSet:
    """`<person>/...`, or that inside `train` and `test` folders.

    People who are in both, as in Honda/UCSD, have their training sets as the gallery.
    """
    parts = _subfolders(root)
    if not parts:
        loose = bool(media(children(root)))
        raise DataError(f"{root}: needs a folder for each person" + loose * ", not loose photos")
    training = [part for part in parts if part.name.lower() in TRAINING]
    testing = [part for part in parts if part.name.lower() in TESTING]
    if not training and not testing:
        return DataSet(root.name, lambda: _people(root))
    if others := [part.name for part in parts if part not in training + testing]:
        raise DataError(f"{root}: has train or test folders, so where does {others[0]} belong?")
    taught, tested = (
        {p.name for part in x for p in _subfolders(part)} for x in (training, testing)
    )
    both = taught & tested

    def items() -> Iterator[Item]:
        for part in training:
            for item in _people(part):
                yield replace(item, role="gallery" if item.person in both else "none")
        for part in testing:
            for item in _people(part):
                yield replace(item, trains=False, role="probe" if item.person in both else "any")

    return DataSet(root.name, items)


def esogu(root: Path) -> DataSet:
    """`esogu_faces/<person>/<video>/<frame>.jpg`. Its pickled list of splits is not read."""
    return people(root / "esogu_faces" if (root / "esogu_faces").is_dir() else root)


def corpus(root: Path) -> DataSet:
    """The training part of the data that the shipped networks learn from."""

    def items() -> Iterator[Item]:
        for source in SOURCES:
            for path in source.paths(root):
                person = path.parent if source.role == "paired" else path
                yield Item(path, str(person), sitting_of(path), role="none")

    return DataSet(root.name, items)
