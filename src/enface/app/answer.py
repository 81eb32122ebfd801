"""What the page and its HTTP calls show for some files."""

import re
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from enface.batch.order import report_of
from enface.errors import UnusableFaceError
from enface.faces.track import revisit
from enface.frontalizer import Frontalizer
from enface.portrait.result import FusedPortrait, UsedView

MAX_FILES = 500
_SHOWN, _THUMBNAIL = 512, 192
Everyone = Sequence[FusedPortrait | UnusableFaceError]


class Answer(NamedTuple):
    """What the page shows for one person."""

    portrait: str
    """The path of its file, as `explanation` is."""
    record: dict[str, Any]
    explanation: str | None
    before: Image.Image
    note: str
    rows: list[list[str]]
    """For every view and file: its name, yaw, and weight or why it was left out."""

    @classmethod
    def of(cls, everyone: Everyone, person: int, background: str, folder: Path) -> "Answer":
        """For person number `person`. Its files are made in `folder`."""
        if not 1 <= person <= len(everyone):
            raise ValueError(f"person {person} was asked for, but only {len(everyone)} found")
        portrait = everyone[person - 1]
        if isinstance(portrait, UnusableFaceError):
            raise portrait
        finished, own = portrait.finished(background), Path(tempfile.mkdtemp(dir=folder))
        finished.save(result := own / "portrait.png")
        explanation = None
        if portrait.drawing.layers and portrait.layers.origin is not None:
            portrait.explained().save(explanation := own / "portrait.explain.png")
        rows = _rows(portrait)
        notes = [f"Confidence {portrait.confidence:.2f}."]
        notes += [f"Person {person} of {len(everyone)}."] * (len(everyone) > 1)
        notes += [f"Not shown: {x}." for x in everyone if isinstance(x, UnusableFaceError)][:3]
        if left := len(rows) - len(portrait.views):
            notes.append(f"{left} left out: the table says why.")
        return cls(
            str(result),
            portrait.facts() | report_of(portrait),
            str(explanation) if explanation else None,
            as_photographed(portrait.views[0]),
            " ".join(notes),
            rows,
        )


def everyone_in(frontalizer: Frontalizer, files: Sequence[str]) -> Everyone:
    """Each person in the uploaded files, fused or refused."""
    if len(files) > MAX_FILES:
        raise ValueError(f"the page takes {MAX_FILES} files at a time; `enface fuse` takes more")
    with warnings.catch_warnings(action="ignore"):  # The table names what was left out.
        return frontalizer.each_person(files)


def thumbnails(everyone: Everyone) -> list[tuple[Image.Image, str]]:
    """Each usable person as photographed, with a caption that ends in their number."""
    usable = (found for found in everyone if isinstance(found, FusedPortrait))
    return [(as_photographed(x.views[0], _THUMBNAIL), f"Person {x.face}") for x in usable]


def as_photographed(view: UsedView, size: int = _SHOWN) -> Image.Image:
    """A square crop of `size` px around a view's face, from its photo or frame."""
    (photo,) = revisit(str(view.source), [view.time])
    corners = np.reshape(view.box, (2, 2))
    centre, reach = corners.mean(0), 0.85 * np.ptp(corners, axis=0).max()
    zoom = size / 2 / reach
    matrix = np.column_stack([zoom * np.eye(2), size / 2 - zoom * centre])
    return Image.fromarray(photo.crop(matrix, size))


def named(message: str, folder: Path) -> str:
    """With the files' own names in place of where they are kept."""
    return re.sub(re.escape(str(folder)) + r"[/\\]\w+[/\\]", "", message)


def _rows(portrait: FusedPortrait) -> list[list[str]]:
    rows = [[view.name, f"{view.pose.yaw:.0f}°", f"{view.weight:.0%}"] for view in portrait.views]
    used = {view.source for view in portrait.views}
    reasons: dict[str | int, dict[str, None]] = {}
    for drop in portrait.dropped:
        if drop.source not in used:
            reasons.setdefault(drop.source, {})[drop.reason] = None
    return rows + [
        [Path(str(x)).name, "", f"left out: {'; '.join(why)}"] for x, why in reasons.items()
    ]
