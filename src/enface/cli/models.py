"""The `models` command."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from enface.cli.options import JsonOption, emit, say
from enface.faces.other_detectors import DETECTORS
from enface.faces.recogniser_records import BUILTIN, RECORDS
from enface.zoo.hub import DINO, DINO_FILES, HubFile, model_folder
from enface.zoo.models import KINDS, SHIPPED


class Row(NamedTuple):
    name: str
    role: str
    megabytes: float | None
    """None where the user gives the file, which may be any of its makers' variants."""
    licence: str
    source: str


def _rows() -> Iterator[Row]:
    for kind in KINDS:
        size = sum(path.stat().st_size for path in SHIPPED.glob(f"{kind}.*")) / 1e6
        name = BUILTIN if kind == "recogniser" else "shipped"
        yield Row(name, kind, round(size, 1), "Apache-2.0", "in the package")
    for role, records in (("recogniser", RECORDS), ("detector", DETECTORS)):
        for name, record in records.items():
            if name != BUILTIN:
                megabytes = record.file.megabytes if isinstance(record.file, HubFile) else None
                yield Row(name, role, megabytes, record.licence, record.source)
    yield Row("dinov2", "features", DINO_FILES[1].megabytes, "Apache-2.0", f"huggingface.co/{DINO}")


def models(as_json: JsonOption = False) -> None:
    """List each model's size, licence and source, and the folder that downloads go to."""
    for row in _rows():
        size = "your file" if row.megabytes is None else f"{row.megabytes:g} MB"
        line = f"{row.name:11}{row.role:11}{size:>9}  {row.licence:24}{row.source}"
        emit(json.dumps(row._asdict()) if as_json else line)
    say(f"Downloads go to {model_folder()}. Set ENFACE_MODELS for another folder.")
