"""The landmarks: midline points, then one side of the face, then their mirror partners.

Each is named by its vertex number in the MediaPipe face mesh, which labels the training data.
"""

import numpy as np

MIDLINE = (10, 151, 9, 168, 197, 5, 1, 2, 164, 0, 13, 14, 17, 18, 199, 175, 152)
_EYE = (33, 160, 159, 158, 133, 153, 145, 144)
_BROW = (70, 63, 105, 66, 107)
_NOSE = (193, 236, 220, 64, 98, 209)
_LIPS = (61, 40, 37, 84, 91, 81, 178)
_OUTLINE = (67, 54, 162, 234, 132, 172, 150, 176)
_CHEEK = (143, 230, 123, 50, 205, 214, 211, 104)
SIDE = (*_EYE, *_BROW, *_NOSE, *_LIPS, *_OUTLINE, *_CHEEK)
"""The side that lies to the image's left in a frontal photo."""

COUNT = len(MIDLINE) + 2 * len(SIDE)
_LEFT = np.arange(len(SIDE)) + len(MIDLINE)
MIRROR = np.concatenate([np.arange(len(MIDLINE)), _LEFT + len(SIDE), _LEFT])
"""For each landmark, the index of its partner on the other side."""


def indices(*vertices: int) -> list[int]:
    """The landmarks with these vertex numbers, and their mirror partners."""
    own = [(*MIDLINE, *SIDE).index(vertex) for vertex in vertices]
    return sorted({*own, *MIRROR[own].tolist()})


OUTLINE = indices(*_OUTLINE)
FEATURES = indices(*_EYE, *_NOSE, *_LIPS, 168, 197, 5, 1, 2, 0, 13, 14, 17)

RIGIDITY = np.ones(COUNT)
"""How much each landmark counts towards the pose: the jaw moves and the outline is vague."""
RIGIDITY[indices(*_LIPS, 14, 17, 18, 199, 175, 152, 214, 211)] = 0.3
RIGIDITY[OUTLINE] = 0.3

FIVE = np.zeros((5, COUNT))
"""Weights that give the eyes, the nose's tip and the mouth's corners, the image's left first."""
FIVE[0, _LEFT[: len(_EYE)]] = 1 / len(_EYE)
FIVE[2, indices(5, 1)] = 0.3, 0.7
FIVE[3, indices(61)[0]] = 1
FIVE[[1, 4]] = FIVE[[0, 3]][:, MIRROR]
RING = OUTLINE + indices(10, 152)
"""The face's whole outline, with the top of the forehead and the chin."""
