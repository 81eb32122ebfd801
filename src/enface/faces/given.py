"""Where a face is, from a box or landmarks that the user gives."""

import numpy as np
from numpy.typing import ArrayLike

from enface.arrays import Floats
from enface.faces.align import five_points
from enface.faces.crop import similarity
from enface.faces.head import Placement
from enface.faces.landmarks import COUNT


def place_of(box: ArrayLike | None, landmarks: ArrayLike | None, mean: Floats) -> Placement | None:
    """None if neither is given. Landmarks count before a box. `mean` is the average head."""
    if landmarks is not None:
        points = np.asarray(landmarks, float)
        if points.shape not in ((5, 2), (COUNT, 2)) or not np.isfinite(points).all():
            raise ValueError(f"landmarks must be 5 x 2 or {COUNT} x 2 numbers, not {points.shape}")
        matrix = similarity(five_points(mean), points if len(points) == 5 else five_points(points))
        (cos, _), (sin, _) = matrix[:, :2]
        if not (scale := float(np.hypot(cos, sin))) > 0.01:
            raise ValueError("the landmarks lie on one spot; give them in pixels")
        return Placement(matrix @ [0, 2, 1], scale, float(np.arctan2(sin, cos)))
    if box is None:
        return None
    edges = np.asarray(box, float)
    if edges.shape != (4,) or not np.isfinite(edges).all() or (edges[2:] - edges[:2] <= 1).any():
        raise ValueError(f"a box is left, top, right and bottom, in pixels, not {box!r}")
    return Placement.of_box(np.concatenate([edges[:2], edges[2:] - edges[:2]]))
