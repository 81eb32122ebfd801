"""What a run notes about itself, and what it may not change unasked."""

import contextlib
import hashlib
import json
import subprocess
from pathlib import Path
from typing import Any

from enface import __version__
from enface.data.faces import Faces
from enface.data.people_cache import people
from enface.errors import DataError
from enface.files import atomic
from enface.recipes.retouch.roughs import DRAWN_BY
from enface.training import checkpoint
from enface.training.settings import Settings
from enface.zoo.history import history_of
from enface.zoo.hub import digest_of
from enface.zoo.models import PEOPLE_KEY, SHIPPED, TRAINING_KEY, Session

_FREE = {"out", "init", "device", "precision", "workers", "save_steps", "minutes"}
_FREE |= {"validate_on", "critic", "cuda_graph"}
"""Settings that leave a resumed run the same experiment."""
_PLACES = {"data", "out", "init", "detector", "encoder", "loss_network", "validate_on", "critic"}
"""Settings that can hold a path, which a model's file must not give away."""
_LEARNS_ON = {
    "light": ("matte",),
    "portrait": ("matte",),
    "outline": ("matte", "portrait"),
    "fusion": ("matte", "portrait"),
    "retouch": DRAWN_BY,
}


def changes(path: Path, settings: Settings, allowed: bool) -> list[str]:
    """How the settings differ from the checkpoint's. Only more or fewer steps need no `allowed`."""
    if not path.exists():
        return []
    with checkpoint.opened(path) as state:
        found = _differences(state["settings"], settings)
    if found.keys() - {"steps"} and not allowed:
        raise DataError(
            f"{path}: this would change {', '.join(found.values())}. Give another -o, or "
            "--resume-changed"
        )
    return [*found.values()]


def _differences(before: dict[str, Any], settings: Settings) -> dict[str, str]:
    """For each setting that matters and has changed, the change in words."""
    stored, now = dict(before), settings.model_dump(mode="json")
    for values in (stored, now):
        for table in ("loss_weights", "shares"):
            values.update({f"{table}.{key}": x for key, x in values.pop(table, {}).items()})
        if "data" in values:
            values["data"] = [str(Path(spec)) for spec in values["data"]]
    return {
        name: f"{name.replace('_', '-')} from {old} to {now.get(name)}"
        for name, old in stored.items()
        if name not in _FREE and now.get(name) != old
    }


def write_settings(path: Path, settings: Settings) -> None:
    """As TOML, which `--config` reads."""
    with atomic(path) as partial:
        partial.write_text(settings.as_toml(), "utf-8", "replace")


def of_run(name: str, settings: Settings, faces: Faces, start: Path | None) -> dict[str, str]:
    """The metadata of a run that begins with the weights in `start`.

    The data's digest is that of its faces' turns.
    """
    marks = set(faces.marks() if isinstance(faces, people.People) else ())
    marks.update(Session(start).notes.get(PEOPLE_KEY, "").split() if start else ())
    training: dict[str, Any] = {
        "settings": settings.model_dump(mode="json", exclude=_PLACES),
        "version": __version__,
        "commit": _commit(),
        "data": hashlib.sha256(faces.turn.round(1).tobytes()).hexdigest()[:12],
        "networks": {x: digest_of(SHIPPED / f"{x}.onnx")[:12] for x in _LEARNS_ON.get(name, ())},
        "after": start and history_of(start),
    }
    training |= _so_far(Path(settings.out or "") / f"{name}.checkpoint", settings)
    return {TRAINING_KEY: json.dumps(training), PEOPLE_KEY: " ".join(sorted(marks))}


def _so_far(path: Path, settings: Settings) -> dict[str, Any]:
    """What a resumed run keeps of its history. Steps under other settings count as a run."""
    if not path.exists():
        return {}
    with checkpoint.opened(path) as state:
        step, earlier = state["step"], json.loads(state["notes"].get(TRAINING_KEY, "{}"))
        changed = _differences(state["settings"], settings).keys() - {"steps"}
    if earlier and changed:
        return {"after": {"steps": step, **earlier}, "resumed_at": step}
    return {key: earlier[key] for key in earlier.keys() & {"after", "resumed_at"}}


def _commit() -> str | None:
    """That of the checkout from which this package runs, if it does."""
    root = Path(__file__).parents[3]
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if (root / ".git").exists():
            line = ["git", "describe", "--always", "--dirty", "--exclude=*"]
            return subprocess.check_output(line, cwd=root, text=True).strip()
    return None
