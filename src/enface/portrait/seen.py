"""What the portrait network is shown of a photo: one person's colours, in an even light."""

from typing import NamedTuple

import numpy as np

from enface.arrays import Pixels
from enface.faces.surface import MeanHead
from enface.matting.cutout import Cutout
from enface.matting.network import SKIN
from enface.portrait.light import Light, evened, far_light, well_seen
from enface.portrait.projection import WORK, Projection


class Seen(NamedTuple):
    """A matted photo, its projection into the frontal frame, and the light on its two sides."""

    cutout: Cutout
    projection: Projection
    light: Light

    @classmethod
    def of(cls, cutout: Cutout, mean_head: MeanHead) -> "Seen":
        view = Projection.of(cutout.head, mean_head, *cutout.photo.shape[:2])
        view.cues[cutout.padding.covers(view.grid), 2] = 0
        parts = cutout.parts_at(view.grid)
        view = view.matted(parts)
        skin = well_seen(view.cues) * parts[..., SKIN]
        yaw = abs(np.degrees(cutout.head.angles[0]))
        light = far_light(view.sample(cutout.colours, WORK), skin, yaw)
        return cls(cutout, view, light)

    @property
    def is_profile(self) -> bool:
        """Whether the photo's outline and body are of no use, so that the network draws them."""
        return bool(abs(np.degrees(self.cutout.head.angles[0])) > 60)

    def pixels(self, size: int) -> Pixels:
        """The frontal frame with its far side in the near side's light, so that no seam shows."""
        return evened(self.projection.sample(self.cutout.colours, size), self.light)
