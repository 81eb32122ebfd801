"""Keep a black-and-white or sepia photo's portrait in its tones: the networks paint in colour."""

import cv2
import numpy as np

from enface.arrays import Pixels
from enface.matting.cutout import Cutout

_SIDE, _BIN = 96, 16
_STRAY, _MOST_STRAYS = 8.5, 0.003
"""Levels by which a pixel of such a photo may leave its tone, and the share that may go further."""
_LEVELS = np.arange(256)


def tones_of(cutout: Cutout) -> Pixels | None:
    """256 x 1 x 3: the person's colour at each grey level. None if they have more than one."""
    small = cv2.resize(cutout.figure, (_SIDE, _SIDE), interpolation=cv2.INTER_NEAREST)
    solid = small[..., 3] == 255
    if not solid.any():
        return None
    grey = cv2.cvtColor(small, cv2.COLOR_RGBA2GRAY)[solid]
    tints = small[solid][:, :3] - grey[:, None].astype(np.float32)
    counts = np.bincount(bins := grey // _BIN)
    levels, *means = (
        np.bincount(bins, x)[counts > 0] / counts[counts > 0] for x in (grey, *tints.T)
    )
    curve = np.column_stack([np.interp(_LEVELS, levels, mean) for mean in means])
    if (abs(tints - curve[grey]) > _STRAY).any(1).mean() > _MOST_STRAYS:
        return None
    return (_LEVELS[:, None] + curve).round().clip(0, 255).astype(np.uint8)[:, None]


def toned(figure: Pixels, cutout: Cutout) -> Pixels:
    """An RGBA portrait in its photo's tones, or as it is if the photo has colours."""
    if (tones := tones_of(cutout)) is None:
        return figure
    grey = cv2.cvtColor(figure, cv2.COLOR_RGBA2GRAY)
    return cv2.merge([cv2.applyColorMap(grey, tones), cv2.extractChannel(figure, 3)])
