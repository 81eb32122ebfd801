"""How a network was trained."""

import json
from pathlib import Path
from typing import Any

from enface.zoo.models import SHIPPED, STEPS_KEY, TRAINING_KEY, Session

_BESIDE = SHIPPED / "history.json"
"""By SHA-256, for shipped files with no record inside. Galleries and other records name them by
that digest, so their bytes have to stay."""


def history_of(path: Path) -> dict[str, Any] | None:
    """A file's last run, if known. Its `after` is the history of the weights that it began with."""
    session = Session(path)
    if TRAINING_KEY not in session.notes:
        return json.loads(_BESIDE.read_text()).get(session.digest)
    return {"steps": int(session.notes[STEPS_KEY]), **json.loads(session.notes[TRAINING_KEY])}
