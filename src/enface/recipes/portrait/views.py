"""Photos and their frontal targets in the frontal frame, for the portrait and fusion networks."""

import cv2
import numpy as np

from enface.arrays import Pixels
from enface.data.faces import Faces, Picker
from enface.data.synthesis.photos import Photo, within_bounds
from enface.faces.crop import Pyramid
from enface.faces.head import Head
from enface.portrait.projection import WORK, Projection

_KEPT_TARGETS = 6000
_MOST_TARGET_TURN = 16
"""Degrees, for the frontal photo of a real pair."""


class Views:
    """Picks photos by their turn, and keeps the targets that it has made."""

    def __init__(self, data: Faces) -> None:
        self.data = data
        self._targets: dict[int, Pixels] = {}
        self.fronts = {
            k: at for k, at in data.fronts().items() if data.turn[at] < _MOST_TARGET_TURN
        }
        """For each sitting, its frontal tile."""
        self.has_front = np.isin(data.labels.sitting, list(self.fronts))
        self.frontal = np.interp(data.turn, (10, 24, 25), (1, 1.5, 0)) * data.labels.matted
        self.sideways = np.clip(data.turn / 60, 0, 1) ** 2 * (data.turn > 20)
        """These two are each tile's weight as a target, and as a side view."""
        self.pick_frontal = Picker(
            data, self.frontal, {"london": 0.03, "portraits": 0.57, "fairface": 0.4}
        )
        self.pick_paired = Picker(
            data, self.has_front * np.sqrt(self.sideways), {"london": 0.85, "pointing04": 0.15}
        )

    def shown(self, photo: Photo, head: Head) -> tuple[Projection, Pixels]:
        """What the network is shown, as for a user's photo, and the true matte as alpha."""
        seen = photo.seen(head, self.data.mean_head)
        matte = seen.cutout.figure[..., 3].copy()
        if photo.matte is not None:
            matte, _ = within_bounds(photo.matte, photo.bounds, head)
        return seen.projection, np.dstack(
            [seen.pixels(WORK), seen.projection.sample(Pyramid(matte), WORK)]
        )

    def target(self, index: int) -> Pixels:
        """Five channels: colour, matte, and where the photo shows them."""
        if index in self._targets:
            return self._targets[index]
        data = self.data
        tile, head = within_bounds(data.tiles[index], data.labels.bounds[index], data.heads[index])
        view = Projection.of(head, data.mean_head, *tile.shape[:2])
        pixels = view.sample(Pyramid(tile), WORK)
        shown = cv2.inRange(view.cues[..., :3], (0.3, 0, 1), (2, 0.1, 1))
        known = cv2.erode(shown, np.ones((3, 3), np.uint8))
        target = np.dstack([pixels, known])[:, :: -1 if view.mirrored else 1]
        if len(self._targets) < _KEPT_TARGETS:
            self._targets[index] = target
        return target
