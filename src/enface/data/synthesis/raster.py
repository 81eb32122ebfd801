"""A depth-buffered triangle rasteriser."""

import numba
import numpy as np
from numpy.typing import NDArray

from enface.arrays import Floats


@numba.njit(cache=True, fastmath=True)
def rasterise(
    points: Floats, values: Floats, triangles: NDArray[np.int32], canvas: Floats
) -> Floats:
    """Paint each vertex's `values` (N x C) on `canvas` at `points` (N x 3), nearest z on top.

    Returns the depth buffer, which is 1e9 where nothing was painted.
    """
    height, width, channels = canvas.shape
    depth = np.full((height, width), 1e9, np.float32)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        ax, bx, cx = points[a, 0], points[b, 0], points[c, 0]
        ay, by, cy = points[a, 1], points[b, 1], points[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        left, right = int(np.ceil(min(ax, bx, cx))), int(np.floor(max(ax, bx, cx)))
        top, bottom = int(np.ceil(min(ay, by, cy))), int(np.floor(max(ay, by, cy)))
        for y in range(max(top, 0), min(bottom + 1, height)):
            for x in range(max(left, 0), min(right + 1, width)):
                u = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                v = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                w = 1 - u - v
                z = w * points[a, 2] + u * points[b, 2] + v * points[c, 2]
                if min(u, v, w) >= -1e-4 and z < depth[y, x]:
                    depth[y, x] = z
                    for k in range(channels):
                        canvas[y, x, k] = w * values[a, k] + u * values[b, k] + v * values[c, k]
    return depth
