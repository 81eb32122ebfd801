"""Paint a forehead and hair where the photo cuts them off. Run-on skin would make a bald dome.

Maps are wide ones, and lengths are centimetres.
"""

from functools import cache

import cv2
import numpy as np

from enface.arrays import Floats
from enface.matting.edges import spread_colours
from enface.matting.network import CLOTHES, HAIR, SKIN
from enface.portrait.maps import WHOLE, WIDE, WIDE_STEP, Window, blurred, ramp, wide_frame
from enface.portrait.outline import Draft, Outline

_HAIRLINE, _TEMPLE, _BALD = -8.6, 6.3, -9.5
"""Its usual height and half its width, and the height above which skin is a bald head's."""
_PARTING = 1.5, -11
_FINE = 3 * WIDE
"""The size of a wide map that can show strands."""


def above_eyes(missing: Floats) -> Floats:
    """That part of what lies beyond the photo's edge."""
    return missing.clip(max=1) * ramp(wide_frame()[1], 0, -3)


def crowned(outline: Outline, draft: Draft, parts: Floats, window: Window) -> Outline:
    """With that paint, if the window shows it. `parts` lie as the draft does."""
    x, y = wide_frame()
    near = blurred(above_eyes(draft.missing), 0.7)
    share = ramp(near, 0.3, 0.7)
    area = window.read(share * outline.person, WIDE // 2, WHOLE).mean()
    if not (needed := ramp(area, 0.015, 0.03)):
        return outline
    shown = (1 - draft.missing) * (draft.figure[..., 3] > 250)
    edge = shown * near * (abs(x) < 4) + np.float32(1e-9)
    # A hat, or a bald head, runs on as it is. No switch is abrupt, or a video would flicker.
    hairless = np.average(parts[..., CLOTHES] + parts[..., SKIN] * (y < _BALD), weights=edge)
    share *= ramp(hairless, 0.4, 0.2) * needed

    colours = draft.figure[..., :3].astype(np.float32)
    skin = spread_colours(colours, shown * ramp(parts[..., SKIN], 0.3, 0.8) * (y < -2.5))
    # Grey or cropped hair above the ears often passes for skin.
    temples = ramp(draft.beyond_face, 0, 0.5) * (y < -2.5)
    hair = _hair(colours, shown, np.maximum(ramp(parts[..., HAIR], 0.5, 0.9), temples))
    top = min(_HAIRLINE, float(np.average(y, weights=edge)) - 1.5)
    oval = (np.hypot(x / _TEMPLE, ((y + 2) / (top + 2)) ** 2) - 1) * _TEMPLE
    fringe = ramp(spread_colours(parts, shown)[..., HAIR], 0.35, 0.8)
    shade = 1 - 0.15 * ramp(oval, -2, 0.5) * ramp(near, 0.6, 1)
    skin, hair, oval, fringe, share, paint = (
        cv2.resize(m, (_FINE, _FINE))
        for m in (skin * shade[..., None], hair, oval, fringe, share, outline.paint)
    )
    covered = np.maximum(ramp(oval + 0.3 * _strands(), -0.6, 0.6), fringe)
    hair += (0.09 * hair + 3) * _strands()[..., None]
    crown = cv2.blendLinear(hair, skin, covered, 1 - covered)
    return outline._replace(paint=cv2.blendLinear(crown, paint, share, 1 - share))


def _hair(colours: Floats, shown: Floats, hair: Floats) -> Floats:
    """RGB: the hair's colours, run on. Where next to none shows, the brows stand for it."""
    x, y = wide_frame()
    hair = shown * hair * ramp(y, 6, 0)
    brows = shown * (abs(y + 2.5) < 2) * (abs(x) < 5.5) * np.exp(-colours.mean(2) / 12)
    guess = np.average(colours.reshape(-1, 3), 0, brows.ravel() + 1e-20).astype(np.float32)
    guess += 0.6 * (guess.mean() - guess)  # Skin shows through them.
    own = ramp(WIDE_STEP**2 * hair.sum(), 0.5, 4)
    return guess + own * (spread_colours(colours, hair) - guess)


@cache
def _strands() -> Floats:
    """Noise of unit spread, in lines that fall from a parting to both sides."""
    x, y = (
        cv2.resize(m, (_FINE, _FINE)) - at for m, at in zip(wide_frame(), _PARTING, strict=True)
    )
    fall = y - 0.03 * abs(x) ** 2.6 + 10 * np.sign(x)
    noise = np.random.default_rng(0).standard_normal((512, 32), np.float32)
    noise = cv2.GaussianBlur(noise, (0, 0), 0.7) + 1.5 * cv2.GaussianBlur(noise, (0, 0), 2)
    lines = cv2.remap(noise, 0.6 * x, 5 * fall, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
    return lines / lines.std()
