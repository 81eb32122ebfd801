"""Measure a head's pose and 3D landmarks with the geometry network."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import cv2
import numpy as np

from enface.arrays import Floats
from enface.faces.crop import Pyramid, compose, mirroring, transform
from enface.faces.head import Head, Placement
from enface.faces.landmarks import MIRROR
from enface.faces.surface import MeanHead
from enface.zoo.models import Network

CROP, CROP_SPAN = 128, 25.0
_HOPELESS = 0.03
_MAX_PASSES = 3


class Geometry:
    """The geometry network: a head's landmarks and pose, from a rough place."""

    def __init__(self, network: Network) -> None:
        self._network = network

    @cached_property
    def mean_head(self) -> MeanHead:
        """The average head, which the network's file carries."""
        *_, shape, depth = self._network(crop=np.zeros((1, CROP, CROP, 3), np.uint8))
        return MeanHead(shape.astype(float), depth)

    def locate(self, image: Pyramid, place: Placement) -> tuple[Head, float]:
        """The head near `place`, and how likely it is to be a face.

        Each reading gives the crop for the next, so the result hardly depends on the start.
        """
        points, scores = self.read(image, [place], [False])
        head = Head.fit(points[0], self.mean_head.shape)
        for _ in range(_MAX_PASSES):
            if scores.mean() < _HOPELESS or head.scale < 0.2 * place.scale:
                return head, 0.0
            place = head.placement
            points, scores = self.read(image, [place, place], [False, True])
            head = Head.fit(points.mean(0), self.mean_head.shape)
            if _settled(place, head.placement):
                break
        doubt = np.linalg.norm(points[0, :, :2] - points[1, :, :2], axis=1).mean() / head.scale
        return replace(head, doubt=float(doubt)), float(scores.min())

    def follow(self, image: Pyramid, place: Placement, flip: bool) -> tuple[Head, float]:
        """As `locate`, in one reading if the head has hardly moved from `place`."""
        points, scores = self.read(image, [place], [flip])
        head = Head.fit(points[0], self.mean_head.shape)
        if scores[0] < _HOPELESS or _settled(place, head.placement, 3):
            return head, float(scores[0])
        return self.locate(image, head.placement)

    def read(
        self, image: Pyramid, places: Sequence[Placement], flips: Sequence[bool]
    ) -> tuple[Floats, Floats]:
        """For each crop, mirrored or not: the landmarks in the image (N x 3), and a face score."""
        matrices = [place.crop(CROP, CROP_SPAN) for place in places]
        matrices = [
            compose(mirroring(CROP), m) if flip else m
            for m, flip in zip(matrices, flips, strict=True)
        ]
        points, scores, *_ = self._network(crop=np.stack([image.crop(m, CROP) for m in matrices]))
        return np.stack([uncrop(*pair) for pair in zip(points, matrices, strict=True)]), scores


def uncrop(points: Floats, matrix: Floats) -> Floats:
    """Landmarks (N x 3) read in the crop that `matrix` made, back in the image."""
    determinant = np.linalg.det(matrix[:, :2])
    flat = transform(cv2.invertAffineTransform(matrix), points[:, :2])
    points = np.column_stack([flat, points[:, 2] / np.sqrt(abs(determinant))])
    return points[MIRROR] if determinant < 0 else points


def _settled(before: Placement, after: Placement, slack: float = 1) -> bool:
    shift = np.linalg.norm(after.origin - before.origin) / before.scale
    return bool(
        shift < 0.5 * slack
        and abs(np.log(after.scale / before.scale)) < 0.04 * slack
        and np.cos(after.roll - before.roll) > 1 - 0.003 * slack
    )
