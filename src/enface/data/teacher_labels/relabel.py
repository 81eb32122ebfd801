"""Label the side views that the mesh teacher cannot read, with a trained geometry network.

The network learns profiles from rendered heads. Its readings of real ones, averaged over many
crops and kept only where they agree, are better than any single reading, so it can learn from them.
"""

import numpy as np

from enface.arrays import Floats, Pixels
from enface.data.synthesis import augment
from enface.data.synthesis.shots import jittered
from enface.data.teacher_labels.prepare import MAX_TEACHER_YAW, agrees
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.faces.geometry import Geometry
from enface.faces.head import Head, Placement, mirrored
from enface.faces.landmarks import FEATURES
from enface.pool import Track, cores, in_order

_CROPS = 6
_MAX_DOUBT = 0.2


def relabel(data: Prepared, finder: Finder, track: Track) -> int:
    """Rewrite the labels of `data`, and return the number of trusted faces."""
    labels, mean = data.labels, data.mean_head.shape
    fronts = data.fronts()

    def relabelled(index: int) -> tuple[Head, bool]:
        head, trusted, box = data.heads[index], labels.trusted[index], data.boxes[index]
        if not trusted or head.turn > 25:
            own, doubt = _consensus(
                Pyramid(augment.colour(data.tiles[index])), box, finder.geometry
            )
            if not trusted or abs(own.angles[0]) > MAX_TEACHER_YAW:
                head, trusted = own, doubt < _MAX_DOUBT and agrees(own, box)
        if head.turn > 20:
            front = fronts.get(int(labels.sitting[index]))
            head = _in_depth(head, None if front is None else data.heads[front].shape, mean)
        return head, trusted

    indices = range(len(data.points))
    for index, new in zip(track(indices), in_order(relabelled, indices, cores()), strict=True):
        data.points[index], labels.trusted[index] = new[0].points, new[1]
    data.decoys = _decoys(data.scenes, finder)
    data.save()
    return int(labels.trusted.sum())


def _decoys(scenes: Pixels, finder: Finder) -> Floats:
    """What the detector proposes in face-free scenes, and where the geometry network drifts to."""
    rows = []
    for index, scene in enumerate(scenes):
        image = Pyramid(scene)
        for zoom in (0.25, 0.4, 0.7, 1.0, 1.3):
            for _, place in finder.detector.propose(image, zoom)[:4]:
                head, belief = finder.geometry.locate(image, place)
                for decoy in [place] + 3 * [head.placement] * (belief > 0.05):
                    rows.append([index, *decoy.origin, decoy.scale, decoy.roll])
    return np.array(rows).reshape(-1, 5)


def _consensus(image: Pyramid, box: Floats, geometry: Geometry) -> tuple[Head, float]:
    """The mean of several readings, and their spread in centimetres."""
    rng = np.random.default_rng(0)
    start, _ = geometry.locate(image, Placement.of_box(box))
    places = [jittered(start.placement, rng, 0.35) for _ in range(_CROPS)]
    points, scores = geometry.read(image, places, [bool(n % 2) for n in range(_CROPS)])
    head = Head.fit(points.mean(0), geometry.mean_head.shape)
    spread = (
        float(np.linalg.norm((points - points.mean(0))[:, FEATURES, :2], axis=2).mean())
        / head.scale
    )
    return head, spread if scores.mean() > 0.5 else np.inf


def _in_depth(head: Head, front: Floats | None, mean: Floats) -> Head:
    """Set what a side view cannot show from the person's frontal photo, or else from symmetry."""
    for _ in range(12 if front is not None else 2):
        shape = (head.shape + mirrored(head.shape)) / 2
        if front is not None:
            shape[:, :2] = front[:, :2]
        head = Head.fit(head.with_shape(shape).points, mean)
    return head
