"""Settle what the matte network doubts, by the photo's own colours and by a head's shape.

The network has seen few real backgrounds, and takes some flags, lamps and bystanders for hair. Such
a scrap seldom has the colours of the person beside it, and mostly stands out from the outline.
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
_ROUND = 17
"""The width of a 9 cm disc, which fits into a head anywhere but at an ear, a bun or a brim."""
_SURE = 0.8
"""The mean matte that such a part needs."""


def settled(person: Floats, crop: Pixels, inside: Pixels) -> Floats:
    """A matte in 0..1, for an RGB crop whose photo reaches where `inside` is not 0."""
    odds = cv2.resize(_colour_odds(*map(_small, (person, crop, inside))), person.shape)
    share = np.interp(np.linspace(0, 1, len(person)), _NECK, (1, 0)).astype(np.float32)
    weight = np.exp(share[:, None] * (odds - _CAUTION).clip(_AGAINST, _FOR))
    kept = weight * person / (weight * person + (1 - person).clip(1e-3))
    return kept * (1 - cv2.resize(_doubtful_knobs(_small(kept), _small(inside)), person.shape))


def _doubtful_knobs(person: Floats, inside: Pixels) -> Floats:
    """1 on what stands out from the round of the head, and is not surely the person."""
    solid = (person > 0.5) & (inside > 0)
    # Beyond the photo's edge, the head may go on.
    rounded = _near(~_near(~solid & (inside == 255), _ROUND), _ROUND)
    knobs = solid & ~_near(rounded, 3)
    knobs[round(_NECK[0] * _SIDE) + 4 :] = False
    pieces = np.asarray(cv2.connectedComponents(knobs.view(np.uint8))[1], np.intp)
    shortfall = np.bincount(pieces.ravel(), (_SURE - person).ravel())
    return (_near(knobs & (shortfall > 0)[pieces], 5) & ~rounded).astype(np.float32)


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
