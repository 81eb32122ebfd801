"""Read a data set in its own layout. `KIND:PATH` names the layout; a bare path shows it."""

import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from enface.data.layouts import benchmarks, folders, manifest, multipie
from enface.data.layouts.items import DataSet
from enface.errors import DataError

_MARKS = {
    "cfp": "Protocol/Pair_list_F.txt",
    "lfw": "pairs.txt",
    "ijba": "IJB-A_1N_sets",
    "esogu": "esogu_faces",
    "multipie2": "session01/multiview",
    "corpus": "scenes/images",
}


def open_data(spec: str, normal_light: int = multipie.NORMAL_LIGHT) -> DataSet:
    """The data set that `PATH` or `KIND:PATH` names. No image is read yet."""
    readers: dict[str, Callable[[Path], DataSet]] = {
        "people": folders.people,
        "honda": folders.people,
        "esogu": folders.esogu,
        "corpus": folders.corpus,
        "manifest": manifest.read,
        "multipie": partial(multipie.read, setting=0, normal_light=normal_light),
        "multipie1": partial(multipie.read, setting=1, normal_light=normal_light),
        "multipie2": partial(multipie.read, setting=2, normal_light=normal_light),
        "ijba": benchmarks.ijba,
        "lfw": benchmarks.lfw,
        "cfp": benchmarks.cfp,
    }
    kind, _, rest = spec.partition(":")
    named = kind in readers and bool(rest)
    path = Path(rest if named else spec).expanduser()
    if not path.exists():
        raise DataError(f"{path}: no such file or folder; layouts are {', '.join(readers)}")
    if not named:
        shown = (name for name, mark in _MARKS.items() if (path / mark).exists())
        kind = next(shown, "people") if path.is_dir() else "manifest"
    try:
        root = path if path.is_dir() else path.parent
        return replace(readers[kind](path), name=f"{kind}:{os.path.abspath(path)}", root=root)
    except OSError as error:
        raise DataError(f"{error.filename}: {error.strerror}; {kind} needs it") from error
