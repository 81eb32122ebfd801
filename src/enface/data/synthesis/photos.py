"""Training photos as a user would bring them, and what the running networks make of them."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.faces import TILE, Faces
from enface.data.synthesis import augment
from enface.data.synthesis.shots import Sitter, staged
from enface.faces.align import TIGHT, five_points
from enface.faces.crop import Pyramid
from enface.faces.head import Head, Placement, mirrored, rotation
from enface.faces.surface import MeanHead, sample
from enface.matting.cutout import Cutout
from enface.matting.network import segment
from enface.portrait.seen import Seen
from enface.zoo.models import Models, Network

_RENDER, _RENDER_SPAN = 232, 38.0


@dataclass
class Photo:
    """A training photo, real or turned in 3D, as a user might bring it."""

    image: Pixels
    head: Head
    bounds: Floats
    """The photo's edges in the image: left, top, right, bottom."""
    matte: Pixels | None = None
    """Where the person is, if that is known."""

    @classmethod
    def taken(cls, data: Faces, index: int, rng: Generator, new_backdrop: float) -> "Photo":
        """A tile as photographed, but with the given chance in front of a new backdrop."""
        tile = data.tiles[index]
        image = augment.colour(tile)
        is_sure = data.labels.matted[index] and data.sources[data.labels.source[index]].whole_heads
        matte = tile[..., 3] if is_sure else None
        if matte is not None and rng.random() < new_backdrop:
            image = augment.over(tile, augment.backdrop(data.scenes, TILE, rng))
        return cls(image, data.heads[index], data.labels.bounds[index], matte)

    @classmethod
    def turned(
        cls, data: Faces, index: int, rng: Generator, least: float = 20, most: float = 92
    ) -> "Photo":
        """A tile turned in 3D to a yaw between `least` and `most` degrees."""
        subject = Sitter(data, index).turned(rng, least, most)
        place = Placement(subject.head.origin, subject.head.scale, rng.normal(0, 0.15))
        shot = subject.shoot(place.crop(_RENDER, _RENDER_SPAN), _RENDER, rng)
        bounds = np.array([0, 0, _RENDER, _RENDER])
        return cls(staged(subject, shot, rng), shot.head, bounds, shot.image[..., 3])

    def to_chest(self, data: Faces, index: int) -> "Photo":
        """This turned photo, ending above where the photo of its tile does."""
        tile = data.heads[index]
        chest = (data.labels.bounds[index, 3].clip(max=TILE) - tile.origin[1]) / tile.scale
        bottom = self.head.origin[1] + max(chest - 2, 11) * self.head.scale
        return replace(self, bounds=np.append(self.bounds[:3], bottom))

    def face(self) -> Pixels:
        """128 x 128 x 3, aligned for the recogniser."""
        return TIGHT.crop(Pyramid(self.image), five_points(self.head.points))

    def cropped(self, rng: Generator) -> "Photo":
        """Often with its edges close around the face."""
        if rng.random() > 0.45:
            return self
        box = augment.tight_box(self.head.points, self.head.scale, rng)
        corners = np.maximum(box[:2], self.bounds[:2]), np.minimum(box[2:], self.bounds[2:])
        return replace(self, bounds=np.concatenate(corners))

    def seen(self, head: Head, mean_head: MeanHead) -> Seen:
        """Cut out by the shipped matte network, with `head` as the reading of its geometry."""
        image, head = within_bounds(self.image, self.bounds, head)
        parts = segment(shipped("matte"), Pyramid(image), head)
        return Seen.of(Cutout.of(image, head, parts), mean_head)


@cache
def shipped(kind: str) -> Network:
    """A shipped network on one thread, loaded once a process."""
    return Models(threads=1)[kind]


def within_bounds(image: Pixels, bounds: Floats, head: Head) -> tuple[Pixels, Head]:
    """The part of an image inside a box, and the head in that part's pixels."""
    left, top, right, bottom = np.ceil(bounds.clip(0, len(image))).astype(int)
    piece = np.ascontiguousarray(image[top:bottom, left:right])
    return piece, replace(head, origin=head.origin - [left, top])


def misread(head: Head, rng: Generator, amount: float) -> Head:
    """The head with errors like the geometry network's: a wrong pose, and misplaced landmarks."""
    amount *= rng.exponential(0.6) + 0.3
    too_frontal = -0.03 * np.sign(head.angles[0])
    errors = rng.normal([too_frontal, 0, 0], [0.07, 0.04, 0.015])
    turn = head.rotation @ rotation(*(amount * errors))
    points = head.points
    points[:, :2] += (
        0.2
        * amount
        * head.scale
        * sample(augment.smooth_noise(24, 7, rng, 2), head.shape[None, :, :2])[0]
    )
    shape = (points - [*head.origin, 0]) @ turn / head.scale
    centre = (head.shape - shape)[:17].mean(0) * [1, 0, 0]
    origin = head.origin - head.scale * (turn @ centre)[:2]
    wrong = Head(shape + centre, turn, head.scale, origin)
    return wrong.with_shape((head.shape + mirrored(head.shape)) / 2 if amount > 0.3 else head.shape)
