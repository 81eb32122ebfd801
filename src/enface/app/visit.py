"""What one visitor has asked of the page so far."""

import os
import time
from dataclasses import dataclass, field

from enface.app.answer import Everyone, everyone_in
from enface.frontalizer import Frontalizer
from enface.portrait.drawing import USUAL
from enface.portrait.finish import PLAIN
from enface.portrait.result import FusedPortrait, UsedView
from enface.sets.fuser import ANOTHER_PERSON

Styling = tuple[str, str, bool]
"""The framing, the gaze, and whether to keep the pose."""


@dataclass
class Visit:
    """One browser's files and choices."""

    files: list[str] = field(default_factory=list)
    styling: Styling = (USUAL.framing, USUAL.gaze, False)
    background: str = PLAIN
    anchor: UsedView | None = None
    """A view of the person who is shown, by which they are found again among other files."""
    actions: int = 0
    """Counts every change. An answer to an earlier count is out of date, and is not shown."""
    _found: tuple[object, Everyone] = (None, ())

    def everyone(self, frontalizer: Frontalizer) -> Everyone:
        """Kept while the files and the styling stay, so that picking a person takes no time."""
        files, styling = key = tuple(self.files), self.styling
        found = self._found
        if found[0] != key:
            found = key, everyone_in(frontalizer.styled(*styling), files)
            if key == (tuple(self.files), self.styling):
                self._found = found
        return found[1]

    def pick(self, person: int) -> None:
        """Show this person, counted from 1, from now on."""
        for found in self._found[1][person - 1 : person]:
            if isinstance(found, FusedPortrait):
                self.anchor = found.views[0]

    def person(self, everyone: Everyone) -> int:
        """The number of the one with the anchor, or else of the first who is not refused."""
        usable = [found for found in everyone if isinstance(found, FusedPortrait)]
        return next((x.face for x in [*filter(self._has_anchor, usable), *usable]), 1)

    def remove(self, kept: list[str]) -> None:
        """Keep only these files. The anchor moves to another view of its person."""
        own = (x for x in self._found[1] if isinstance(x, FusedPortrait) and self._has_anchor(x))
        self.anchor = next((view for x in own for view in x.views if view.source in kept), None)
        self.files = [path for path in self.files if path in kept]

    def clear(self) -> None:
        self.files, self.anchor, self._found = [], None, (None, ())

    def is_older(self, seconds: float) -> bool:
        """Whether a file was uploaded longer ago than this, or is gone."""
        try:
            return any(time.time() - os.path.getctime(path) > seconds for path in self.files)
        except OSError:
            return True

    def _has_anchor(self, portrait: FusedPortrait) -> bool:
        own = [*portrait.views, *(x for x in portrait.dropped if x.reason != ANOTHER_PERSON)]
        return self.anchor is not None and any(view[:3] == self.anchor[:3] for view in own)
