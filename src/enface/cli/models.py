"""The `models` command."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from enface.cli.options import JsonOption, ModelOption, emit, exit_on_error, say
from enface.faces.other_detectors import DETECTORS
from enface.faces.recogniser_records import BUILTIN, RECORDS
from enface.zoo.history import history_of
from enface.zoo.hub import DINO, DINO_FILES, HubFile, model_folder
from enface.zoo.models import KINDS, PAINTERS, SHIPPED, Models, shipped_file


class Row(NamedTuple):
    """One line of the list."""

    name: str
    role: str
    megabytes: float | None
    """None where the user gives the file, which may be any of its makers' variants."""
    licence: str
    source: str
    training: dict[str, Any] | None = None
    """How it was trained, if that is known."""


def _rows(model: Path | None) -> Iterator[Row]:
    if model:
        models = Models(model)
        for kind in models.own:
            path = models.files[kind]
            size = round(path.stat().st_size / 1e6, 1)
            yield Row("own", kind, size, "yours", str(path), history_of(path))
        return
    for kind in KINDS + PAINTERS:
        size = round(sum(path.stat().st_size for path in SHIPPED.rglob(f"{kind}.*")) / 1e6, 1)
        name = BUILTIN if kind == "recogniser" else "shipped"
        yield Row(name, kind, size, "Apache-2.0", "in the package", history_of(shipped_file(kind)))
    for role, records in (("recogniser", RECORDS), ("detector", DETECTORS)):
        for name, record in records.items():
            if name != BUILTIN:
                megabytes = record.file.megabytes if isinstance(record.file, HubFile) else None
                yield Row(name, role, megabytes, record.licence, record.source)
    yield Row("dinov2", "features", DINO_FILES[1].megabytes, "Apache-2.0", f"huggingface.co/{DINO}")


def _described(run: dict[str, Any]) -> str:
    digests = {"commit": run["commit"], "data": run["data"], **run["networks"]}
    named = (f"{name} {digest or 'unknown'}" for name, digest in digests.items())
    steps = run["steps"] - run.get("resumed_at", 0)
    return ", ".join([f"{steps} steps of {run['settings']['batch_size']}", *named])


def models(model: ModelOption = None, as_json: JsonOption = False) -> None:
    """List each model's size, licence and source, and the folder that downloads go to."""
    with exit_on_error(2):
        rows = [*_rows(model)]
    for row in rows:
        size = "your file" if row.megabytes is None else f"{row.megabytes:g} MB"
        line = f"{row.name:11}{row.role:11}{size:>9}  {row.licence:24}{row.source}"
        run, lead = row.training, ""
        while run:
            line += f"\n{'':11}{lead}{_described(run)}"
            run, lead = run.get("after"), "after "
        emit(json.dumps(row._asdict()) if as_json else line)
    say(f"Downloads go to {model_folder()}. Set ENFACE_MODELS for another folder.")
