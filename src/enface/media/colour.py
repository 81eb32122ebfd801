"""Bring pixels that are tagged with H.273 code points, as HDR and wide-gamut ones are, to sRGB."""

import re
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from enface.arrays import Floats, Pixels

_PQ, _HLG = 16, 18
_BT2020, _DISPLAY_P3 = 9, 12
_TO_SRGB = {
    _BT2020: [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]],
    _DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0983]],
}
_UNSPECIFIED = 2
_TAGS = {
    "AVIF": rb"(?:(?!colr).)*+colrnclx\0(.)\0(.)",
    "PNG": rb"(?:(?!IDAT).)*?\0\0\0\x04cICP(.)(.)",
    "ICC": rb".*?cicp\0\0\0\0(.)(.)",
}
"""Where each format keeps the code points. Pillow reads none of them."""


class Colours(NamedTuple):
    """A file's primaries and transfer curve, as the code points of ITU-T H.273."""

    primaries: int
    transfer: int

    @classmethod
    def within(cls, header: bytes, kind: str | None) -> "Colours | None":
        """From the first bytes of a file whose Pillow format is `kind`, or of an "ICC" profile."""
        found = re.match(_TAGS[kind], header, re.DOTALL) if kind in _TAGS else None
        return cls(ord(found[1]), ord(found[2])) if found else None

    @property
    def is_hdr(self) -> bool:
        return self.transfer in (_PQ, _HLG)

    def to_srgb(self, rgb: Pixels) -> Pixels:
        """H x W x 3. HDR highlights are rolled off."""
        is_implied = self.is_hdr and self.primaries == _UNSPECIFIED
        matrix = _TO_SRGB.get(_BT2020 if is_implied else self.primaries)
        if matrix is None and not self.is_hdr:
            return rgb
        result = np.empty_like(rgb)
        for top in range(0, len(rgb), 256):  # A whole photo in floats would take 4 times its bytes.
            light = cv2.LUT(rgb[top : top + 256], _light(self.transfer))
            light = cv2.transform(light, np.array(matrix or np.eye(3))).clip(0)
            result[top : top + 256] = cv2.convertScaleAbs(cv2.pow(light, 1 / 2.2), alpha=255)
        return result


@cache
def _light(transfer: int) -> Floats:
    """Linear light for each 8-bit code, where 1 is white."""
    code = np.linspace(0, 1, 256)
    if transfer == _PQ:
        power = code ** (1 / 78.84375)
        nits = 1e4 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** 6.2774
    elif transfer == _HLG:
        high = (np.exp((code - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1e3 * np.where(code <= 0.5, code**2 / 3, high) ** 1.2
    else:
        return (code**2.2).astype(np.float32)
    return np.tanh(nits / 203).astype(np.float32)
