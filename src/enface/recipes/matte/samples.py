"""Crops of one labelled person: as photographed, or set in a new scene among other people."""

import cv2
import numpy as np
from numpy.random import Generator

from enface.arrays import Floats, Pixels
from enface.data.faces import TILE, Picker
from enface.data.samples import Sample, Samples, Shares
from enface.data.synthesis import augment
from enface.data.synthesis.shots import jittered
from enface.data.teacher_labels.prepared import Prepared
from enface.faces.crop import compose, mirroring, warp
from enface.faces.head import Head, Placement
from enface.matting.network import MATTE_SIDE, MATTE_SPAN, box_mask, face_mask, matte_placement

_WHOLE = {"portraits": 0.8, "london": 0.16, "pointing04": 0.04}
_PIXELS_A_CM = MATTE_SIDE / MATTE_SPAN


class MatteSamples(Samples):
    """Labels are five maps: person, hair, skin, and the trust in the first and in the others."""

    def __init__(self, data: Prepared, chances: Shares) -> None:
        self.chances = chances
        self.data, agreed = data, data.agreed
        turned = 1 + data.turn / 30
        self.pick = Picker(data, agreed**4 * turned, _WHOLE)
        self.pick_clean = Picker(data, (agreed > 0.96) * turned, _WHOLE) or self.pick
        self.pick_tight = Picker(data, (agreed == 0) * turned**2, {"fairface": 1})

    def draw(self, rng: Generator) -> Sample:
        has = {name: rng.random() < chance for name, chance in self.chances.items()}
        if has["tight photo"] and self.pick_tight:
            image, labels, inside, head = self._tight(rng)
        elif has["new scene"]:
            image, labels, inside, head = self._staged(has, rng)
        else:
            image, labels, inside, head = self._placed(self.pick(rng), rng)
        image = augment.recolour(image, rng)
        if has["padded"]:
            tilt = cv2.getRotationMatrix2D((MATTE_SIDE / 2,) * 2, rng.normal(0, 10), 1)
            box = MATTE_SIDE * (rng.uniform(-0.15, 0.15, 4) + np.array([0, 0, 1, 1]))
            kept = box_mask(box, tilt, MATTE_SIDE) & inside
            image[kept == 0], labels[kept == 0] = rng.choice([0, 0, 255]), (0, 0, 0, 255, 0)
            inside[:] = 255
        elif has["cropped"]:
            tilt = cv2.getRotationMatrix2D(tuple(head.origin), rng.normal(0, 10), 1)
            box = augment.tight_box(head.points, head.scale, rng)
            inside &= box_mask(box, tilt, MATTE_SIDE)
        image = augment.cut(augment.degrade(image, rng, 0.45), inside)
        labels[..., 3] &= inside
        misread = head.points[:, :2] + rng.normal(0, 0.2 + head.turn / 200, 2) * head.scale
        crop = cv2.merge([image, inside, face_mask(misread, MATTE_SIDE)])
        return {"crop": crop, "labels": np.ascontiguousarray(labels.transpose(2, 0, 1))}

    def _placed(
        self, index: int, rng: Generator, place: Placement | None = None
    ) -> tuple[Pixels, Pixels, Pixels, Head]:
        """A tile's colours, labels, reach and head in the crop. The photo's edges run on."""
        head, tile = self.data.heads[index], self.data.tiles[index]
        matrix = jittered(matte_placement(head), rng, 0.45).crop(MATTE_SIDE, MATTE_SPAN)
        if rng.random() < 0.5:
            matrix = compose(mirroring(MATTE_SIDE), matrix)
        if place:
            matrix = compose(place.crop(MATTE_SIDE, MATTE_SIDE), matrix)
        bounds = np.ceil(self.data.labels.bounds[index]).clip(0, TILE).astype(int)
        left, top, right, bottom = bounds
        shifted = compose(matrix, np.array([[1.0, 0, left], [0, 1, top]]))
        parts = self.data.parts[index] if index < len(self.data.parts) else tile[..., :3]
        figure, parts = (
            warp(x[top:bottom, left:right], shifted, MATTE_SIDE, cv2.BORDER_REPLICATE)
            for x in (tile, parts)
        )
        labels = cv2.merge([figure[..., 3], parts, np.full_like(parts[..., 0], 255)])
        inside = box_mask(bounds - np.array([0, 0, 1, 1]), matrix, MATTE_SIDE)
        return augment.colour(figure), labels, inside, head.moved(matrix)

    def _tight(self, rng: Generator) -> tuple[Pixels, Pixels, Pixels, Head]:
        """A tight photo, where only the face, and the air in front of a profile, are known."""
        image, labels, inside, head = self._placed(self.pick_tight(rng), rng)
        points = head.points[:, :2]
        face = face_mask(points, MATTE_SIDE)
        core = cv2.erode(face, np.ones((5, 5), np.uint8), iterations=1 + (head.turn > 50))
        clear = cv2.bitwise_not(cv2.dilate(face, np.ones((5, 5), np.uint8)))
        air: Pixels = cv2.inRange(labels[..., 0], np.array(0), np.array(8))
        if head.turn > 60:
            ahead = points[points[:, 1] > head.origin[1] + head.scale]
            ahead = np.vstack([ahead, ahead + np.array([-30, 0]) * np.sign(-head.angles[0])])
            air |= face_mask(ahead, MATTE_SIDE)
        none = np.zeros_like(face)
        return image, cv2.merge([face, none, none, core | (air & clear), none]), inside, head

    def _staged(self, has: dict[str, bool], rng: Generator) -> tuple[Pixels, Pixels, Pixels, Head]:
        image, labels, inside, head = self._placed(self.pick_clean(rng), rng)
        scenes, hair = self.data.scenes, labels[..., 1] > 200
        # Without the photo's own rim, which would give the outline away.
        labels[..., 0] = cv2.min(labels[..., 0], _thinned(labels[..., 0]))
        labels[..., 3] = 255
        if has["new clothes"]:
            clothes = cv2.blur(~labels[..., 1:3].max(2), (3, 3))
            clothes[: int(head.origin[1] + 7 * head.scale)] = 0
            image = augment.over(cv2.merge([self._cloth(image, rng), clothes]), image)
        if has["cap"]:
            cap = _cap(head, rng)
            image = augment.over(cv2.merge([self._cloth(image, rng), cap]), image)
            labels[..., 0] |= cap
            labels[..., 1:3] &= ~cap[..., None]
        ground = augment.backdrop(scenes, MATTE_SIDE, rng)
        if has["ground like the hair"] and hair.any():
            colour = np.median(image[hair], 0) * rng.uniform(0.5, 1.4) + rng.normal(0, 5, 3)
            toned = colour + rng.uniform(0.03, 0.3) * (ground - ground.mean((0, 1)))
            ground = toned.clip(0, 255).astype(np.uint8)
        for _ in range(has["bystander"] * rng.integers(1, 3)):
            ground = augment.over(self._bystander(rng, 3 if rng.random() < 0.3 else 11), ground)
        image = augment.over(cv2.merge([image, labels[..., 0]]), ground)
        if has["bystander"] and rng.random() < 0.2:
            ahead = self._bystander(rng, 21)
            image = augment.over(ahead, image)
            labels[..., 0] = cv2.min(labels[..., 0], ~ahead[..., 3])
        # A photo that ends at the shoulders can run on below; one that cuts the hair cannot.
        cut = (labels[..., 0] > 128) & (inside == 0)
        if not cut[: MATTE_SIDE // 2].any() and rng.random() < 0.85:
            inside[:] = 255
        return image, labels, inside, head

    def _bystander(self, rng: Generator, nearest: float = 11) -> Pixels:
        """RGBA: someone else, at least `nearest` centimetres to one side."""
        offset = np.array([rng.choice([-1, 1]) * rng.uniform(nearest, 27), rng.normal(-3, 9)])
        zoom = rng.uniform(0.6, 1.2)
        origin = MATTE_SIDE / 2 - offset * _PIXELS_A_CM / zoom
        place = Placement(origin, 1 / zoom, rng.normal(0, 0.15))
        image, labels, *_ = self._placed(self.pick_clean(rng), rng, place)
        figure = cv2.merge([augment.recolour(image, rng, 0.6), labels[..., 0]])
        return cv2.GaussianBlur(figure, (0, 0), 0.3 + rng.exponential(0.5))

    def _cloth(self, image: Pixels, rng: Generator) -> Pixels:
        """A plain, dark or patterned cloth that keeps the image's folds."""
        pattern = augment.backdrop(self.data.scenes, MATTE_SIDE, rng)
        folds = cv2.subtract(image, cv2.blur(image, (9, 9)), dtype=cv2.CV_16S)
        gain = float(rng.choice([0.15, 0.4, 1]))
        return cv2.addWeighted(pattern, gain, folds, 0.8, 0, dtype=cv2.CV_8U)


def _thinned(matte: Pixels) -> Pixels:
    return cv2.convertScaleAbs(cv2.subtract(cv2.blur(matte, (3, 3)), np.array(70.0)), alpha=1.38)


def _cap(head: Head, rng: Generator) -> Pixels:
    """The mask of a dome on the head, with a peak or a brim."""
    around = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    width, height, brow = rng.uniform([8.2, 9, -6], [9.8, 13, -3.8])

    def ring(radius: float, y: float, forward: float = 0) -> Floats:
        x, z = radius * np.cos(around), 5 - forward + 1.2 * radius * np.sin(around)
        return np.column_stack([x, y + 0.15 * (z + 5) * (z < 5) * (radius > 8), z])

    dome = [ring(width * np.cos(a), brow - 1 - height * np.sin(a)) for a in np.linspace(0, 1.4, 6)]
    brim = ring(rng.uniform(11, 16), brow - 2) if rng.random() < 0.4 else ring(8.1, brow - 1, 6)
    crown, edge = (face_mask(head.project(x), MATTE_SIDE) for x in (np.vstack(dome), brim))
    return crown | edge
