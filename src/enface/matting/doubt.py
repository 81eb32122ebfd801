"""Settle what the matte network doubts, by the photo's own colours.

The network has seen few real backgrounds, and takes some flags, lamps and bystanders for hair. Such
a scrap seldom has the colours of the person beside it.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from enface.arrays import Floats, Pixels

_SIDE = 80
"""The size at which colours are compared."""
_ALIKE = np.array([10, 4, 4, 7, 7], np.float32)
"""By how much pixels that are alike differ: in 8-bit Lab, and in rows and columns."""
_RARE = 0.035
"""A number of like pixels that says nothing."""
_FOR, _AGAINST = 0.3, -4.2
"""The most that is added to and taken from the network's log odds."""
_CAUTION = 1.0
"""Taken from them in any case. A turn stretches a scrap, while a gap in the outline is filled."""
_NECK = 0.61, 0.7
"""Shares of the crop's height, across which all this fades out. Clothes have any colours."""


def settled(person: Floats, crop: Pixels, inside: Pixels) -> Floats:
    """A matte in 0..1, for an RGB crop whose photo reaches where `inside` is not 0."""
    odds = cv2.resize(_colour_odds(*map(_small, (person, crop, inside))), person.shape)
    share = np.interp(np.linspace(0, 1, len(person)), _NECK, (1, 0)).astype(np.float32)
    weight = np.exp(share[:, None] * (odds - _CAUTION).clip(_AGAINST, _FOR))
    return weight * person / (weight * person + (1 - person).clip(1e-3))


def _colour_odds(person: Floats, crop: Pixels, inside: Pixels) -> Floats:
    """The log odds that a doubtful pixel's colour is the person's, by the sure pixels near it."""
    shown, solid = inside == 255, person > 0.5
    sure_in = shown & (person > 0.97) & ~_near(shown & ~solid, 5)
    sure_out = shown & (person < 0.05) & _near(solid, 13)
    doubtful = shown & ~sure_in & (person > 0.2)
    doubtful[round(_NECK[1] * _SIDE) :] = False
    places = np.moveaxis(np.indices(person.shape, np.float32), 0, 2)
    traits = np.dstack([cv2.cvtColor(crop, cv2.COLOR_RGB2Lab), places]) / _ALIKE
    own, other = (
        _count_alike(traits[doubtful], traits[::2, ::2][sure[::2, ::2]]) + _RARE
        for sure in (sure_in, sure_out)
    )
    odds = np.zeros_like(person)
    odds[doubtful] = 1.3 * np.log(own / other)
    return odds


def _count_alike(asked: Floats, known: Floats) -> Floats:
    """For each row of `asked`, the sum of a Gaussian of its distance to each row of `known`."""
    halves = [np.square(x).sum(1) / 2 for x in (asked, known)]
    # A matrix product would start BLAS's threads, which then spin against the networks'.
    products = np.einsum("ik,kj->ij", asked, known.T.copy())
    return np.exp((products - halves[0][:, None] - halves[1]).clip(-30)).sum(1)


def _near(mask: NDArray[np.bool_], width: int) -> NDArray[np.bool_]:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))
    return cv2.dilate(mask.view(np.uint8), disc) > 0


def _small(image: Pixels) -> Pixels:
    return cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
