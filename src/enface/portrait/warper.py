"""The shipped generator. It moves the photos' own pixels, and paints only what they hide."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import compress

import cv2
import numpy as np

from enface.arrays import Floats, Pixels
from enface.faces.crop import transform
from enface.faces.eyes import find_eyes
from enface.faces.surface import SPAN, MeanHead, to_pixels
from enface.matting.cutout import Cutout
from enface.pool import in_order
from enface.portrait import framing
from enface.portrait.compose import Composition
from enface.portrait.crown import crowned
from enface.portrait.drawing import USUAL, Drawing, Face, Style
from enface.portrait.finish import off_backdrop
from enface.portrait.fusion import Frontal, fused
from enface.portrait.gaze import redirected
from enface.portrait.irises import repainted
from enface.portrait.jaw import shaded
from enface.portrait.lead import worth
from enface.portrait.light import relit
from enface.portrait.likeness import Identity, likened
from enface.portrait.maps import WHOLE, Window
from enface.portrait.monochrome import toned
from enface.portrait.outline import Draft, Outline
from enface.portrait.profile import profile_draft
from enface.portrait.projection import WORK
from enface.portrait.retouch import LEAST_TURN, Retouch
from enface.portrait.seen import Seen
from enface.portrait.sketch import Picture, Sketch, resized
from enface.portrait.softening import softened
from enface.zoo.models import Models

_MOST_VIEWS, _LARGEST_FRAME = 6, 2048
_FRONTAL = 12
"""Degrees."""
Figure = tuple[Pixels, list[Floats]]
"""An RGBA draft and its `Picture.origins`, mirrored as the leading view is."""


class Warper:
    """Draws a portrait in the steps of docs/design.md, from the matte on."""

    lineages: Sequence[str] = ("intel",)
    moves_pixels = True

    def __init__(
        self, models: Models, mean_head: MeanHead, workers: int = 1, style: Style = USUAL
    ) -> None:
        self._models, self._mean_head, self._workers, self.style = models, mean_head, workers, style
        self.most_views = 1 if style.keep_pose else _MOST_VIEWS
        kinds = ["matte", "eyes", "portrait", "outline"]
        kinds += ["light", "iris", "retouch", "likeness"] * style.retouch
        self.digest = " ".join(models[kind].digest for kind in kinds)

    def styled(self, style: Style) -> "Warper":
        return Warper(self._models, self._mean_head, self._workers, style)

    def draw(self, faces: Sequence[Face], size: int) -> Drawing:
        """The best face comes first. One leads, and gives the expression, hair and clothes."""
        # A frontal view hides nothing, and turned ones would only blur it.
        most = _FRONTAL if faces[0].head.turn < _FRONTAL else math.inf
        used = np.array([face.head.turn < most for face in faces])
        faces = [face.trimmed(self.style.detail(size)) for face in compress(faces, used)]
        person = Identity(self._models, faces)
        sketch = self.sketch(faces, size, person)
        if self.style.retouch and sketch.origins:
            if is_turned := sketch.lead.cutout.head.turn > LEAST_TURN:
                retouch = Retouch.of(self._models["retouch"], sketch.rough())
                sketch = sketch.retouched(retouch.sparing(sketch.cut_off()))
            # Its steps would differ from frame to frame of a video.
            if (is_turned or len(faces) > 1) and not self.style.steady:
                sketch = likened(sketch, person)
        sketch = sketch._replace(figure=toned(sketch.figure, sketch.lead.cutout))
        return sketch.drawing(size, faces[0].to_source).among(used)

    def sketch(self, faces: Sequence[Face], size: int, person: Identity | None = None) -> Sketch:
        """The portrait before it is retouched, at `size` or more.

        The faces' `person` serves to choose the leading one. Without it, the first leads.
        """
        views = list(in_order(self._see, faces, min(self._workers, len(faces))))
        leader, frontal = self._led(views, size, person)
        scene = Composition(lead := views[leader])
        head, mirrored = lead.cutout.head, lead.projection.mirrored
        if lead.is_profile:
            window, work, frame = self._window(size, *framing.profile_maps(lead.projection))
            picture, shape, shares = frontal(frame)
            picture = picture.flipped(mirrored)
            outline = self._outline(draft := profile_draft(lead, picture.image, picture.matte))
            image, matte, origins = picture.within(window, work)
            figure = off_backdrop(image, matte)
        else:
            outline = self._outline(draft := scene.draft())
            window, work, frame = self._window(size, outline.person, scene.missing)
            outline = crowned(outline, draft, scene.parts, window)
            if len(views) == 1 and head.turn < 0.1:
                shape, shares = head.shape[:, :2], np.ones(1)
                figure, origins = self._unturned(lead, scene, window, work)
            else:
                picture, shape, shares = frontal(frame)
                face = picture.within(window, work).flipped(mirrored)
                figure, origins = _surrounded(face, scene, window, leader)
        unpainted = window.read(1 - outline.painted, WORK, WHOLE)[..., None]
        figure = outline.finished(figure, window, head.scale, lead.is_profile)
        figure = shaded(figure, window, draft.beyond_face, head.turn)
        origins = [unpainted * x for x in origins]
        return Sketch(figure, origins, window, outline.flow, shape, shares, lead, scene)

    def _window(self, size: int, person: Floats, missing: Floats) -> tuple[Window, int, int]:
        """What the portrait shows, the size at which that is drawn, and the frontal frame's."""
        window = framing.FRAMINGS[self.style.framing]
        if not self.style.steady:
            window = framing.fitted(self.style.framing, person, missing)
        work = max(size, math.ceil(WORK * window.span / SPAN))
        work = min(work, int(_LARGEST_FRAME * window.span / SPAN))
        window, frame = window.snapped(work)
        return window, work, frame

    def _outline(self, draft: Draft) -> Outline:
        return Outline.of(self._models["outline"], draft)

    def _see(self, face: Face) -> Seen:
        photo, head, _ = face
        cutout = Cutout.found(self._models["matte"], photo, head)
        seen = Seen.of(replace(cutout, head=head.eased(self.style.keep_pose)), self._mean_head)
        return softened(self._models["light"], seen) if self.style.retouch else seen

    def _unturned(self, seen: Seen, scene: Composition, window: Window, size: int) -> Figure:
        """The photo's own pixels, sampled once."""
        figure = scene.completed(window, size)
        landmarks = transform(window.matrix(size), seen.projection.shape(seen.cutout.head)[:, :2])
        colour = cv2.cvtColor(figure, cv2.COLOR_RGBA2RGB)
        figure[..., :3] = self._with_gaze(colour, seen, landmarks, size / window.span)
        return figure, [np.full((WORK, WORK, 2), (1, 0), np.float32)]

    def _led(
        self, views: Sequence[Seen], size: int, person: Identity | None
    ) -> tuple[int, Callable[[int], Frontal]]:
        """The leading view's number, and what draws the frontal frame at a size."""
        if len(views) == 1:
            shape = views[0].cutout.head.shape[:, :2]
            return 0, lambda side: Frontal(self._turned(side, views[0]), shape, np.ones(1))
        detail, workers = self.style.detail(size), min(self._workers, len(views))

        def turned(at: int) -> tuple[Picture, float]:
            head = (seen := views[at]).cutout.head
            side = min(round(SPAN * max(detail, head.scale)), _LARGEST_FRAME)
            image, *_ = picture = self._turned(side, seen)
            if person is None:
                return picture, -at
            likeness = person.likeness(image, head.shape[:, :2])
            return picture, worth(person.faces[at], seen, image, likeness, detail)

        own, worths = zip(*in_order(turned, range(len(views)), workers), strict=True)
        lead = int(np.argmax(worths))
        return lead, partial(fused, self._models["fusion"], views, own, lead)

    def _turned(self, size: int, seen: Seen) -> Picture:
        """One view's portrait of the frontal frame."""
        pixels, view = seen.pixels(size), seen.projection
        outputs = self._models["portrait"](pixels[None], resized(pixels)[None], view.cues[None])
        image, matte, *origin = (output[0] for output in outputs)
        image = relit(image, seen.light.kept, matte)
        landmarks = to_pixels(view.shape(seen.cutout.head)[:, :2], size)
        image = self._with_gaze(image, seen, landmarks, size / SPAN)
        picture = Picture(image, matte, [*map(cv2.merge, origin)])
        if self.style.retouch and self.style.gaze != "keep":
            picture = repainted(self._models["iris"], picture, landmarks, seen.cutout.head)
        return picture.flipped(view.mirrored)

    def _with_gaze(self, image: Pixels, seen: Seen, landmarks: Floats, scale: float) -> Pixels:
        head, gaze = seen.cutout.head, self.style.gaze
        if gaze == "keep" or (gaze == "natural" and head.turn < 5):
            return image
        eyes = find_eyes(self._models["eyes"], image, landmarks, scale)
        return redirected(image, eyes, scale, abs(head.angles[0]), head.angles[1], gaze)


def _surrounded(face: Picture, scene: Composition, window: Window, lead: int) -> Figure:
    """A picture's face among the hair and body of view number `lead`."""
    share, around = scene.origin(window, WORK)
    origins = [share * x + (1 - share) * around * (at == lead) for at, x in enumerate(face.origins)]
    return scene.with_face(window, face.image, face.matte), origins
