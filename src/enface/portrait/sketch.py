"""A portrait while it is drawn, and the `Drawing` that it becomes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.align import five_points
from enface.faces.crop import compose, mirroring, transform
from enface.portrait.blemish import defect_chance, signs
from enface.portrait.compose import Composition
from enface.portrait.crown import above_eyes
from enface.portrait.drawing import Drawing, Layers
from enface.portrait.finish import on_backdrop, surroundings
from enface.portrait.framing import profile_maps
from enface.portrait.mapping import Mapping
from enface.portrait.maps import Window
from enface.portrait.projection import WORK
from enface.portrait.retouch import CANVAS, Retouch, Rough
from enface.portrait.seen import Seen


class Picture(NamedTuple):
    """A portrait on the plain backdrop."""

    image: Pixels
    matte: Pixels
    origins: list[Floats]
    """For each view, the seen and mirrored shares at 160 px; none if the network tells none."""

    def flipped(self, mirrored: bool) -> "Picture":
        if not mirrored:
            return self
        image, matte, *origins = (cv2.flip(x, 1) for x in (self.image, self.matte, *self.origins))
        return Picture(image, matte, origins)

    def within(self, window: Window, size: int) -> "Picture":
        """A window of a picture of the frontal frame."""
        image, matte = window.read(self.image, size), window.read(self.matte, size)
        return Picture(image, matte, [window.read(origin, WORK) for origin in self.origins])


class Sketch(NamedTuple):
    """A composed portrait. Its maps are mirrored as the leading view is; `shape` is not."""

    figure: Pixels
    """RGBA."""
    origins: list[Floats]
    """As `Picture.origins`."""
    window: Window
    flow: Floats
    """As `Mapping.flow`."""
    shape: Floats
    """The landmarks in the frontal plane, N x 2."""
    shares: Floats
    """Each view's."""
    lead: Seen
    scene: Composition

    def rough(self) -> Rough:
        """What the retouch network is shown. It needs `origins`."""
        beyond_face, turn = self.scene.surround.beyond_face, self.lead.cutout.head.turn
        return Rough.of(self.figure, np.sum(self.origins, 0), self.window, beyond_face, turn)

    def cut_off(self) -> Floats:
        """A wide map in 0..1 of what lies above the eyes and beyond the photo's edge."""
        view = self.lead.projection
        return above_eyes(profile_maps(view)[1] if self.lead.is_profile else self.scene.missing)

    def retouched(self, retouch: Retouch) -> "Sketch":
        unpainted = 1 - self.window.read(retouch.painted, WORK, CANVAS)[..., None]
        return self._replace(
            figure=retouch.finished(self.figure, self.window),
            origins=[unpainted * x for x in self.origins],
            flow=retouch.after(self.flow),
        )

    def drawing(self, size: int, to_source: Floats) -> Drawing:
        """At `size`. `to_source` is that of the leading `Face`."""
        lead, scene, window = self.lead, self.scene, self.window
        picture = Picture(*on_backdrop(self.figure), self.origins).flipped(lead.projection.mirrored)
        landmarks = transform(window.matrix(size), self.shape)
        origin = np.stack(picture.origins) if picture.origins else None
        surround = None if lead.is_profile else scene.surround
        mapping = Mapping(lead.projection, surround, self.flow, window, size, to_source)
        image, matte = resized(picture.image, size), resized(picture.matte, size)
        layers = Layers(matte, landmarks, origin, self._surroundings(size), mapping)
        defects = defect_chance(signs(lead, scene, window))
        return Drawing(image, five_points(landmarks), self.shares, layers, defects)

    def _surroundings(self, size: int) -> Callable[[], Pixels]:
        """Few portraits are asked for their photo's background, so it is made only then."""
        to_plane = cv2.invertAffineTransform(self.window.matrix(size))
        to_photo, cutout = compose(self.scene.surround.to_body, to_plane), self.lead.cutout
        if self.lead.projection.mirrored:
            to_photo = compose(to_photo, mirroring(size))
        matte = cv2.extractChannel(cutout.figure, 3)
        return partial(surroundings, cutout.photo, matte, to_photo, size)


def resized(image: Pixels, size: int = WORK) -> Pixels:
    """A square picture at another size."""
    filter_ = cv2.INTER_AREA if size < len(image) else cv2.INTER_CUBIC
    return cv2.resize(image, (size, size), interpolation=filter_)
