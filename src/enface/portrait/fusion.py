"""Line up the views' own portraits of the frontal frame, and blend them with the fusion network."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats
from enface.portrait.bend import bends, bent
from enface.portrait.light import in_light_of
from enface.portrait.projection import WORK
from enface.portrait.reconcile import reconciled
from enface.portrait.regions import FEATURES
from enface.portrait.seen import Seen
from enface.portrait.sketch import Picture, resized
from enface.zoo.models import Network


class Frontal(NamedTuple):
    """A portrait of the frontal frame, from one view or several."""

    picture: Picture
    shape: Floats
    """Its landmarks in the frontal plane, N x 2."""
    shares: Floats
    """Each view's."""


def fused(
    network: Network, views: Sequence[Seen], own: Sequence[Picture], lead: int, size: int
) -> Frontal:
    """At `size`, from each view's own portrait at any size. View number `lead` leads."""
    order = [lead, *(at for at in range(len(views)) if at != lead)]
    views, own = [views[at] for at in order], [own[at] for at in order]
    shape, shifts = bends([seen.cutout.head for seen in views])
    portraits = np.stack(
        [bent(np.dstack(x[:2]), shift, size) for x, shift in zip(own, shifts, strict=True)]
    )
    cues = np.stack([cv2.flip(v.cues, 1) if v.mirrored else v.cues for _, v, _ in views])
    kept = np.ones((len(views), WORK, WORK), np.float32)
    for at in range(1, len(views)):
        if agreed := reconciled(portraits[0], portraits[at]):
            portraits[at], kept[at] = agreed.portrait, cv2.resize(agreed.kept, (WORK, WORK))
    if kept.min() < 1:  # Both sides get the same mix of days, as if each view showed both.
        cues = np.where(cues[..., :1] > cues[:, :, ::-1, :1], cues, cues[:, :, ::-1])

    image, matte, coarse = network(portraits, np.stack([*map(resized, portraits)]), cues)
    if not views[0].is_profile:  # The face has to match the leading view's forehead and neck.
        image = in_light_of(image, own[0].image, matte)
    weights = kept * np.stack([cv2.resize(x, (WORK, WORK)) for x in coarse])
    weights[0] = 1 - weights[1:].sum(0)
    back = np.argsort(order)
    origins = [
        bent(origin, shifts[at], WORK).clip(0, 1) * weights[at, ..., None]
        for at in back
        for origin in own[at].origins
    ]
    return Frontal(Picture(image, matte, origins), shape, weights[FEATURES.at()].mean((1, 2))[back])
