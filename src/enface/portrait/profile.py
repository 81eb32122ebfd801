"""A profile's outline and body are of no use, so the portrait network's whole picture is its draft.

Everything here is mirrored as the view is: the left side is the nearer to the camera.
"""

import cv2
import numpy as np

from enface.arrays import Pixels
from enface.faces.landmarks import RING
from enface.portrait.finish import off_backdrop
from enface.portrait.maps import FRAME, WHOLE, WIDE, beyond_ring, ramp, wide_frame
from enface.portrait.outline import Draft
from enface.portrait.seen import Seen


def profile_draft(seen: Seen, image: Pixels, matte: Pixels) -> Draft:
    """From a portrait of the frontal frame on its backdrop, and its matte."""
    x, y = wide_frame()
    side = round(WIDE * FRAME.span / WHOLE.span)
    small = (cv2.resize(m, (side, side), interpolation=cv2.INTER_AREA) for m in (image, matte))
    figure = WHOLE.read(off_backdrop(*small), WIDE)
    beyond_face = beyond_ring(seen.projection.shape(seen.cutout.head)[RING, :2], x, y)
    # The network paints hair beyond the photo's edge, but no body.
    unseen = (1 - WHOLE.read(np.ascontiguousarray(seen.projection.cues[..., 2]), WIDE)) * ramp(
        y, 2, 6
    )
    undrawn = np.maximum(abs(x), abs(y)) > FRAME.span / 2
    missing = np.maximum(np.where(x < 0, unseen, unseen[:, ::-1]) * (beyond_face > 0), undrawn)
    return Draft(figure, missing, beyond_face, seen.cutout.head.turn)
