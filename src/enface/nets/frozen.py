"""Any recogniser as a frozen torch module: an encoder, or a loss that gradients pass through."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor
from torch.export import Dim

from enface.errors import ModelError
from enface.faces.align import PAPER, Alignment
from enface.faces.crop import transform
from enface.faces.recogniser_records import Choice
from enface.nets.base import Inputs, Net
from enface.nets.makers.recognisers import ARCHITECTURES
from enface.nets.makers.weights import Weights
from enface.nets.onnx_module import OnnxModule

MAP_SIDES = (64, 32, 16, 8)


class Frozen(Net):
    """Gives a recogniser's embedding and four of its maps. None of its weights is trained."""

    kind = "recogniser"
    outputs = ("embedding",)
    mix: Tensor
    offset: Tensor
    grid: Tensor

    def __init__(self, choice: Choice, given: Alignment = PAPER) -> None:
        """`given` is the alignment of the faces that `read` will get."""
        super().__init__()
        self.choice, self.side = choice, choice.record.alignment.side
        mix, offset = choice.record.mixing()
        constants = {
            "mix": 127.5 * mix[..., None, None],
            "offset": offset + 127.5 * mix.sum(1),
            "grid": _grid(given, choice.record.alignment),
        }
        for name, value in constants.items():
            self.register_buffer(name, torch.tensor(value, dtype=torch.float32), persistent=False)
        is_graph = choice.path.suffix.lower() == ".onnx"
        if not is_graph and choice.name not in ARCHITECTURES:
            raise ModelError(f"{choice.path}: {choice.name} is read from an .onnx file")
        self.body = (
            OnnxModule(choice.path, choice.record.taps) if is_graph else Weights(choice.path)
        )
        try:
            probe = self.example()["face"][0]
            if isinstance(self.body, OnnxModule):
                self.body.taps = [
                    *(self.body.taps or _last_maps(self.body, probe)),
                    self.body.output,
                ]
            self.widths = [x.shape[1] for x in self._run(probe)]
        except (RuntimeError, ValueError, IndexError, TypeError) as error:
            raise ModelError(f"{choice.path}: does not run as {choice.name}: {error}") from error

    def read(self, face: Tensor) -> tuple[list[Tensor], Tensor]:
        """The four maps and the unit embedding, of RGB faces in -1..1, aligned anew."""
        grid = self.grid.expand(face.shape[0], -1, -1, -1)
        face = F.grid_sample(face.float(), grid, "bilinear", "border", align_corners=False)
        *maps, embedding = self._run(self._scaled(face))
        return maps, F.normalize(embedding.flatten(1).float())

    def encode(self, face: Tensor, count: int) -> list[Tensor]:
        """The first `count` maps, at exactly `MAP_SIDES` and in register with `face`."""
        maps = islice(self._run(self._scaled(_resized(face, self.side))), count)
        return [_resized(x, side) for x, side in zip(maps, MAP_SIDES, strict=False)]

    def forward(self, x: Tensor) -> Tensor:
        """The embedding of the input that the record describes."""
        return [*self._run(x)][-1].flatten(1)

    def example(self) -> Inputs:
        return {"face": (torch.zeros(2, len(self.mix), self.side, self.side), {0: Dim("faces")})}

    def notes(self) -> dict[str, str]:
        return replace(self.choice.record, lineage=self.choice.lineage).as_note()

    def _scaled(self, face: Tensor) -> Tensor:
        # Not a convolution, which autocast would run in 16 bits.
        x = (face[:, None].float() * self.mix).sum(2) + self.offset[:, None, None]
        return x.contiguous(memory_format=torch.channels_last)

    def _run(self, x: Tensor) -> Iterator[Tensor]:
        if isinstance(self.body, OnnxModule):
            return self.body.tapped(x)
        return ARCHITECTURES[self.choice.name](self.body, x)


def _resized(x: Tensor, side: int) -> Tensor:
    return x if x.shape[2] == side else F.interpolate(x, side, mode="bilinear")


def _grid(given: Alignment, wanted: Alignment) -> np.ndarray:
    """Where each pixel of the wanted crop lies in the given one, for `grid_sample`."""
    back = cv2.invertAffineTransform(wanted.matrix(np.array(given.points)))
    pixels = np.dstack(np.meshgrid(*2 * [np.arange(wanted.side)]))
    return (2 * transform(back, pixels)[None] + 1) / given.side - 1


def _last_maps(graph: OnnxModule, probe: Tensor) -> list[str]:
    """For each of `MAP_SIDES`, the last residual sum, or else value, of the nearest size."""
    last: dict[int, tuple[bool, int, str]] = {}
    for at, (operator, name, x) in enumerate(graph.values(probe)):
        if x.ndim == 4 and x.shape[2] == x.shape[3] > 1 and x.shape[1] > 3:
            last[x.shape[2]] = max(
                last.get(x.shape[2], (False, 0, "")), (operator == "Add", at, name)
            )
    return [last[min(last, key=lambda side: abs(math.log(side / goal)))][2] for goal in MAP_SIDES]
