"""The generator of both papers' models, which paint an aligned 128 px face."""

import json
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from enface.arrays import Pixels
from enface.errors import ModelError
from enface.faces.align import PAPER, five_points
from enface.faces.crop import Pyramid, transform, zooming
from enface.matting.cutout import Cutout
from enface.matting.edges import run_on
from enface.matting.network import segment
from enface.portrait.drawing import USUAL, Drawing, Face, Style
from enface.zoo.models import CUT_OUT_KEY, LINEAGES_KEY, VIEWS_KEY, Models

_DETAIL = 6
"""Pixels a centimetre: a little more than the papers' crop has."""


class Painter:
    """Runs a `pft-gan` or `set-unet` network on aligned crops."""

    style, moves_pixels = USUAL, False

    def __init__(self, models: Models) -> None:
        self._network = network = models[models.generator]
        self._matte = models["matte"] if network.notes.get(CUT_OUT_KEY) == "true" else None
        counts = [int(count) for count in network.notes[VIEWS_KEY].split("-")]
        self._per_call, self._fixed = counts[-1], len(counts) == 1
        self.most_views = max(self._per_call, 16)
        self.digest = " ".join(x.digest for x in (network, self._matte) if x)
        self.lineages: Sequence[str] = json.loads(network.notes[LINEAGES_KEY])

    def styled(self, style: Style) -> "Painter":
        if replace(style, steady=False, retouch=USUAL.retouch) != USUAL:
            raise ModelError("this model paints the whole picture, with one framing, gaze and pose")
        return self

    def draw(self, faces: Sequence[Face], size: int) -> Drawing:
        """A network for one view gives its portraits' mean. One for exactly N gets repeats."""
        crops = np.stack([*map(self._crop, faces)])
        order = np.arange(len(faces))
        if self._per_call == 1:
            calls = list(order[:, None])
        else:
            calls = [np.resize(order, max(self._per_call, len(order))) if self._fixed else order]
        portraits, weights = zip(*(self._network(crops[call]) for call in calls), strict=True)
        image = np.mean(portraits, 0).round().astype(np.uint8)
        filter_ = cv2.INTER_AREA if size < PAPER.side else cv2.INTER_CUBIC
        return Drawing(
            image=cv2.resize(image, (size, size), interpolation=filter_),
            five=transform(zooming(size / PAPER.side), np.array(PAPER.points)),
            weights=np.bincount(np.hstack(calls), np.hstack(weights)) / len(calls),
        )

    def _crop(self, face: Face) -> Pixels:
        if self._matte is None:
            return PAPER.crop(face.photo, five_points(face.head.points))
        photo, head, _ = face.trimmed(_DETAIL)
        figure = Cutout.of(photo.whole, head, segment(self._matte, photo, head)).figure
        return run_on(PAPER.crop(Pyramid(figure), five_points(head.points)))
