"""A prepared folder, made from the blends and the shipped networks."""

from itertools import pairwise

import layouts_of_makers
import numpy as np
import onnx
from conftest import FRONT, PROFILE
from safetensors.torch import save_file

from enface.cli.run import SAMPLE
from enface.data import faces
from enface.data.teacher_labels import prepared
from enface.data.teacher_labels.prepared import RECOGNISER
from enface.faces.align import five_points
from enface.faces.crop import Pyramid
from enface.faces.finder import Finder
from enface.media.read import read_image
from enface.recipes.likeness.losses import STAGES
from enface.runs.presets import PRESETS
from enface.zoo.models import Models

_AROUND = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_RING = np.column_stack([-np.cos(_AROUND), np.sin(_AROUND)])
EYE = np.vstack([[10, 3] * _RING, [0, 0], 4 * _RING[::4]])
"""Lids, and an iris between them."""


def task_of(name, data):
    preset = PRESETS[name]
    return preset.task(preset.net(preset.settings), data, preset.settings)


def add_frozen_networks(folder):
    save_file(layouts_of_makers.resnet18(), folder / prepared.RESNET)
    save_file(layouts_of_makers.vit(), folder / prepared.VIT)


def tiny_recogniser(path):
    """With the names and shapes of the teacher's maps."""
    first, second, third = (
        " ".join(f"{b} = Identity ({a})" for a, b in pairwise(taps)) for taps in STAGES
    )
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 17]>
        tiny (float[N, 3, 128, 128] bgr) => (float[N, 256] embedding) {{
            prelu_33 = Conv <strides = [2, 2], pads = [1, 1, 1, 1]> (bgr, first)
            multiply_66 = Conv <group = 8, strides = [2, 2], pads = [1, 1, 1, 1]> (prelu_33, second)
            {first}
            multiply_280 = Conv <strides = [2, 2]> (add_238, third)
            {second}
            multiply_580 = MaxPool <kernel_shape = [2, 2], strides = [2, 2]> (add_538)
            {third}
            pooled = GlobalAveragePool (add_666)
            wide = Conv (pooled, last)
            embedding = Flatten (wide)
        }}""")
    rng = np.random.default_rng(0)
    for name, shape in (
        ("first", (8, 3, 3, 3)),
        ("second", (64, 1, 3, 3)),
        ("third", (128, 64, 1, 1)),
        ("last", (256, 128, 1, 1)),
    ):
        kernel = rng.normal(0, 0.1, shape).astype(np.float32)
        model.graph.initializer.append(onnx.numpy_helper.from_array(kernel, name))
    onnx.save(model, path)


def prepare(folder):
    finder, tiles, rows = Finder(Models()), [], []
    for source, sitting in ((0, 0), (2, -1)):
        for path in (FRONT, PROFILE, SAMPLE):
            photo = Pyramid(read_image(path))
            head = finder.find(photo)[0]
            matrix = head.placement.crop(faces.TILE, faces.TILE_SPAN)
            tile = photo.crop(matrix, faces.TILE)
            person = (np.ptp(tile, axis=2) > 12) | (tile[..., 0] < 100)
            tiles.append(np.dstack([tile, 255 * person.astype(np.uint8)]))
            rows.append(
                (
                    head.moved(matrix).points,
                    True,
                    True,
                    [90.0, 80, 110, 135],
                    [0.0, 0, 288, 288],
                    source,
                    sitting,
                )
            )
    np.save(folder / prepared.TILES, tiles)
    dark, light = np.array(tiles)[..., 0] < 100, np.array(tiles)[..., 0] >= 100
    np.save(
        folder / prepared.PARTS, 255 * np.stack([dark, light, dark | light], 3).astype(np.uint8)
    )
    np.save(
        folder / prepared.SCENES,
        np.random.default_rng(0).integers(0, 256, (2, 64, 64, 3), np.uint8),
    )
    names = ("points", "trusted", "matted", "box", "bounds", "source", "sitting")
    mean_head = finder.geometry.mean_head
    rest = {
        "eyes": np.array([five_points(row[0])[:2, None] + EYE for row in rows]),
        "person": np.array([row[-1] for row in rows]),
        "decoys": np.array([[1.0, 30, 30, 1, 0]]),
        "mean": mean_head.shape,
        "depth": mean_head.depth,
    }
    prepared.save_labels(
        folder, dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True)) | rest
    )
    tiny_recogniser(folder / RECOGNISER)
    add_frozen_networks(folder)
    return prepared.Prepared(folder)
