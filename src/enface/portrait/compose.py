"""Lay a frontal face on the hair and body around it.

Everything here is mirrored as the view is: the left side is the nearer to the camera.
"""

from functools import cached_property

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.portrait.far_side import FarSide, far_side
from enface.portrait.finish import off_backdrop
from enface.portrait.jaw import behind_face
from enface.portrait.maps import WHOLE, WIDE, WIDE_STEP, Window, filled, ramp, wide_frame
from enface.portrait.outline import Draft
from enface.portrait.seen import Seen
from enface.portrait.surround import Surround

_MARGIN = 0.8
"""Shoulders run on beyond the photo from these centimetres inside it, clear of any border."""


class Composition:
    """One photo's person in the frontal plane. `parts`, `person` and `missing` are wide maps."""

    def __init__(self, seen: Seen) -> None:
        self._cutout, self._light = seen.cutout, seen.light
        self.surround = Surround.of(seen.cutout, seen.projection)
        self.parts = seen.cutout.parts_at(self.surround.grid)
        self.person = cv2.transform(self.parts, np.ones((1, 3)))
        self._corner = np.array(seen.cutout.photo.shape[1::-1], np.float32) - 1
        inside = cv2.inRange(self.surround.grid, -np.full(2, 0.5), self._corner + np.full(2, 0.5))
        inside[seen.cutout.padding.covers(self.surround.grid)] = 0
        # The face is laid on top, and has a map of its own.
        shown = WHOLE.read(np.ascontiguousarray(seen.projection.cues[..., 2]), WIDE)
        on_face = self.surround.beyond_face < 0.3
        self.missing = np.where(on_face, shown <= 0.5, inside == 0).astype(np.float32)
        """What lies beyond the photo's edge."""

    def _direct(self, window: Window, size: int) -> Pixels:
        """RGBA: the photo's person along the surround's grid, with no face laid on it."""
        margin = _MARGIN * self._cutout.head.scale * ramp(wide_frame()[1], 4, 8)
        inset = np.dstack([margin, np.zeros_like(margin)]).astype(np.float32)
        grid = self.surround.grid.clip(inset, self._corner - inset)
        return cv2.remap(
            self._cutout.figure,
            window.read(grid, size, WHOLE),
            None,
            cv2.INTER_CUBIC,
            borderMode=cv2.BORDER_REPLICATE,
        )

    def completed(self, window: Window, size: int) -> Pixels:
        """RGBA: the same, with the far side completed from the near side's mirror image."""
        direct = self._direct(window, size)
        if self._cutout.head.turn < 0.1:
            return direct
        mirrored, outline, redrawn = (window.read(wide, size, WHOLE) for wide in self._far_side)
        colour = cv2.cvtColor(direct, cv2.COLOR_RGBA2RGB)
        own, twin = (
            cv2.multiply(pixels, window.read(gain, size, WHOLE), dtype=cv2.CV_8U)
            for pixels, gain in zip((colour, cv2.flip(colour, 1)), self._gains(), strict=True)
        )
        colour = cv2.blendLinear(twin, own, mirrored, 1 - mirrored)
        alpha, outline = direct[..., 3] / np.float32(255), filled(outline, window.span / size)
        far = np.s_[:, size // 2 :]
        alpha[far] = np.maximum(alpha[far], np.minimum(alpha[:, ::-1], outline)[far])
        alpha += redrawn * (outline - alpha)
        return cv2.merge([colour, cv2.convertScaleAbs(alpha, alpha=255)])

    def draft(self) -> Draft:
        """What the outline network is shown."""
        figure = self.completed(WHOLE, WIDE)
        face = filled(self.surround.beyond_face, WIDE_STEP)
        figure[..., 3] = np.maximum(figure[..., 3], 255 * face)
        missing, turn = self.missing, self._cutout.head.turn
        if turn >= 0.1:
            missing = missing + self._far_side.mirrored * (missing[:, ::-1] - missing)
        return Draft(figure, missing, self.surround.beyond_face, turn)

    def with_face(self, window: Window, face: Pixels, face_matte: Pixels) -> Pixels:
        """RGBA. The face is taken from a network's portrait of this window, on its backdrop."""
        around = self.completed(window, len(face))
        colour, alpha = cv2.cvtColor(around, cv2.COLOR_RGBA2RGB), around[..., 3] / np.float32(255)
        depth = window.read(self._face_depth, len(face), WHOLE)
        front = depth.clip(0, 1) * face_matte / np.float32(255)
        behind = alpha * (1 - front)
        face = cv2.cvtColor(off_backdrop(face, face_matte), cv2.COLOR_RGBA2RGB)
        colour = cv2.blendLinear(face, colour, front, behind + np.float32(1e-3))
        return cv2.merge([colour, cv2.convertScaleAbs(front + behind, alpha=255)])

    def origin(self, window: Window, size: int) -> tuple[Floats, Floats]:
        """The face's share of each pixel, and of the rest, the seen and the mirrored share."""
        mirrored, shown = self._far_side.mirrored, 1 - self.missing
        shares = [self._face_depth.clip(0, 1), (1 - mirrored) * shown, mirrored * shown[:, ::-1]]
        maps = window.read(cv2.merge(shares), size, WHOLE)
        return maps[..., :1], maps[..., 1:]

    @cached_property
    def _far_side(self) -> FarSide:
        colours = cv2.cvtColor(self._direct(WHOLE, WIDE), cv2.COLOR_RGBA2RGB)
        yaw = abs(np.degrees(self._cutout.head.angles[0]))
        return far_side(self.surround, self.parts, colours, self.missing, yaw)

    @cached_property
    def _face_depth(self) -> Floats:
        """From 0 to 1 across the face's edge, which is sharp at the far jaw and soft elsewhere."""
        x, y = wide_frame()
        soft = 0.2 + 0.8 * ramp(y, 6, 2) + 1.4 * ramp(y, -3, -6) + 0.8 * ramp(x, 4.5, 1.5)
        return 0.5 + (0.1 - self.surround.beyond_face) / soft

    def _gains(self) -> tuple[Floats, Floats]:
        """Of the photo's colours and of their mirror image: the face's light, and its shadow."""
        evening, kept = (WHOLE.read(x, WIDE) for x in (self._light.evening(), self._light.kept))
        shade = behind_face(self.surround.beyond_face, self._cutout.head.turn)[..., None]
        return shade * kept * evening, shade * kept * evening[:, ::-1]
