"""Where each part of a portrait came from, as maps and as a picture."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from enface.arrays import Floats, Pixels

_PANEL, _LINE = 320, 22
_COLOURS = np.array(
    [(0, 158, 115), (0, 114, 178), (213, 94, 0), (204, 121, 167), (240, 228, 66), (86, 180, 233)]
)
"""Okabe and Ito's, which colour-blind readers can tell apart."""


class Provenance(NamedTuple):
    """Shares of each pixel of the portrait, which sum to 1 on the head and to 0 off it."""

    seen: Floats
    """Views x size x size: taken from that place of each view."""
    mirrored: Floats
    """Views x size x size: taken from the other side of the face."""
    invented: Floats
    """Size x size: painted, or continued beyond the photo's edge."""

    @classmethod
    def of(cls, origin: Floats, matte: Pixels) -> "Provenance":
        """From views x H x W x 2 seen and mirrored shares, and the portrait's matte in 0..255."""
        head = matte.astype(np.float32) / 255
        shares = np.stack([cv2.resize(view, matte.shape) for view in origin])
        shares *= (head / shares.sum((0, 3)).clip(1))[..., None]
        return cls(shares[..., 0], shares[..., 1], (head - shares.sum((0, 3))).clip(0))

    def picture(self, portrait: Pixels, names: Sequence[str], title: str) -> Image.Image:
        """The portrait, the same tinted by kind and, if there are several views, by view."""
        kinds = [self.seen.sum(0), self.mirrored.sum(0), self.invented]
        keys = [(("seen", "mirrored", "invented"), np.stack(kinds))]
        keys += [(tuple(names), self.seen + self.mirrored)] * (len(names) > 1)  # type: ignore[list-item]
        lines = max(len(labels) for labels, _ in keys)
        sheet = Image.new("RGB", (_PANEL * (1 + len(keys)), _PANEL + _LINE * lines + 12), "white")
        pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
        sheet.paste(Image.fromarray(portrait).resize((_PANEL, _PANEL)))
        pen.text((8, _PANEL + 6), title, "black", font)
        grey = 0.45 * cv2.cvtColor(portrait, cv2.COLOR_RGB2GRAY)[..., None]
        head = max(float(np.sum(kinds)), 1)
        for column, (labels, shares) in enumerate(keys, 1):
            tint = np.tensordot(shares, _COLOURS[: len(shares)] - 255, (0, 0)) + 255
            panel = Image.fromarray((grey + 0.55 * tint).clip(0, 255).astype(np.uint8))
            sheet.paste(panel.resize((_PANEL, _PANEL)), (_PANEL * column, 0))
            for row, (label, share) in enumerate(zip(labels, shares, strict=True)):
                x, y = _PANEL * column + 8, _PANEL + 6 + _LINE * row
                pen.rectangle((x, y + 2, x + 14, y + 16), tuple(_COLOURS[row].tolist()))
                pen.text((x + 22, y), f"{share.sum() / head:.0%} {label[-30:]}", "black", font)
        return sheet
