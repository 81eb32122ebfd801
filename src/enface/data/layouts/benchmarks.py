"""Benchmarks with protocols of their own: IJB-A, LFW and CFP."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

from enface.data.layouts.items import DataSet, Item, MediaSet, Pair, Split
from enface.errors import DataError
from enface.media.search import walk
from enface.table import read_table, read_text

_LFW_BOX = (70.0, 60.0, 110.0, 135.0)
"""LFW's subject is the face in the middle, which is not always the largest."""
_IJBA_BOX = ("face_x", "face_y", "face_width", "face_height")


def _lines[T](path: Path, parse: Callable[..., T], skip: int = 0) -> Iterator[T]:
    for number, line in enumerate(read_text(path).splitlines()[skip:], 1 + skip):
        try:
            if line.strip():
                yield parse(*re.split(r"[,\s]+", line.strip()))
        except (TypeError, ValueError, KeyError) as error:
            raise DataError(f"{path}, line {number}: cannot be read: {line!r}") from error


def _of_pairs(root: Path, pairs: dict[str, list[Pair]]) -> DataSet:
    if not all(pairs.values()):
        raise DataError(f"{root}: its protocol lists no pairs")
    items = dict.fromkeys(item for listed in pairs.values() for pair in listed for item in pair[:2])
    return DataSet(root.name, lambda: iter(items), pairs)


def lfw(root: Path) -> DataSet:
    """`pairs.txt`, beside the people's folders or beside one folder that holds them."""
    inner = (root / name for name in ("lfw", "lfw_funneled", "lfw-deepfunneled"))
    images = next((folder for folder in inner if folder.is_dir()), root)

    def item(name: str, number: str) -> Item:
        return Item(images / name / f"{name}_{int(number):04d}.jpg", name, box=_LFW_BOX)

    def parse(*words: str) -> tuple[Item, Item]:
        return item(*words[:2]), item(*(words[::2] if len(words) == 3 else words[2:]))

    size = next(_lines(root / "pairs.txt", lambda _folds, each: 2 * int(each)), 1)
    listed = enumerate(_lines(root / "pairs.txt", parse, skip=1))
    return _of_pairs(root, {"LFW": [Pair(*two, number // size) for number, two in listed]})


def cfp(root: Path) -> DataSet:
    """Celebrities in Frontal-Profile, with its frontal-frontal and frontal-profile pairs."""
    protocol = root / "Protocol"

    def entry(number: str, path: str) -> tuple[str, Item]:
        return number, Item(Path(os.path.normpath(protocol / path)), Path(path).parts[-3])

    lists = {view: dict(_lines(protocol / f"Pair_list_{view}.txt", entry)) for view in "FP"}

    def pairs(views: str) -> list[Pair]:
        first, second = (lists[view] for view in views)
        return [
            Pair(*two, int(path.parent.name))
            for path in sorted(protocol.glob(f"Split/{views}/*/[sd]*.txt"))
            for two in _lines(path, lambda a, b: (first[a], second[b]))
        ]

    return _of_pairs(root, {f"CFP-{views}": pairs(views) for views in ("FF", "FP")})


def ijba(root: Path) -> DataSet:
    """The search protocol. The lists and the files disagree on suffixes and on `frame(s)`."""

    @cache
    def files() -> dict[tuple[str, str], Path]:
        return {(path.parent.name.removesuffix("s"), path.stem): path for path, _ in walk(root)}

    def templates(path: Path) -> list[MediaSet]:
        media: dict[tuple[str, str], dict[str, list[Item]]] = defaultdict(lambda: defaultdict(list))
        for row in read_table(path, ("template_id", "subject_id", "file", "media_id")):
            named, person = Path(row.text("file", needed=True)), row.text("subject_id", needed=True)
            if not (file := files().get((named.parent.name.removesuffix("s"), named.stem))):
                raise DataError(f"{row.place}: no file {named} under {root}")
            box = tuple(value for name in _IJBA_BOX if (value := row.number(name)) is not None)
            item = Item(file, person, row.text("media_id"), box=box if len(box) == 4 else None)
            media[row.text("template_id", needed=True), person][item.set].append(item)
        return [MediaSet(key[1], tuple(map(tuple, own.values()))) for key, own in media.items()]

    splits = [
        Split(templates(path), templates(path.with_name(path.name.replace("gallery", "probe"))))
        for path in sorted(root.glob("IJB-A_1N_sets/split*/search_gallery_*.csv"))
    ]
    if not splits:
        raise DataError(f"{root}: has no IJB-A_1N_sets/split*/search_gallery_*.csv")
    listed = (template for split in splits for part in split for template in part)
    items = dict.fromkeys(
        item for template in listed for medium in template.media for item in medium
    )
    return DataSet(root.name, lambda: iter(items), splits=splits)
