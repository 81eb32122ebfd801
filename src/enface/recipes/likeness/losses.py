"""Distil the likeness network from Intel's recogniser, block by block."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.data.teacher_labels.prepared import Prepared
from enface.faces.recogniser_records import choose
from enface.nets.layers import from_bytes
from enface.nets.onnx_module import OnnxModule
from enface.recipes.likeness.net import LikenessNet
from enface.recipes.likeness.settings import LikenessSettings
from enface.recipes.recogniser.samples import RecogniserSamples
from enface.training.task import Batch, Task

STAGES = (
    ("multiply_66", "add_152", "add_238"),
    ("multiply_280", *(f"add_{number}" for number in range(323, 539, 43))),
    ("multiply_580", "add_623", "add_666"),
)
"""The teacher's maps that the blocks learn, at 32, 16 and 8 px."""
_SPREAD = 0.6
"""About that of the teacher's maps."""
_MEASURED = 48
"""How many faces show what matters in each map."""


class Importance(nn.Module):
    """Weighs a map's errors by how far each mix of channels and each place moves the embedding."""

    mix: Tensor
    places: Tensor

    def __init__(self, gradients: Tensor) -> None:
        """From N x C x H x W gradients of the unit embedding, along random directions."""
        super().__init__()
        rows = gradients.transpose(0, 1).flatten(1)
        fisher = rows @ rows.T / len(gradients)
        fisher += 0.05 * fisher.diag().mean() * torch.eye(len(fisher))
        places = (gradients.square() + gradients.flip(3).square()).mean((0, 1))
        mix = torch.linalg.cholesky(fisher).T[..., None, None]
        self.register_buffer("mix", mix.contiguous(), persistent=False)
        self.register_buffer("places", places / places.mean() + 0.1, persistent=False)

    def forward(self, error: Tensor) -> Tensor:
        return (F.conv2d(error, self.mix).float().square().sum(1) * self.places).mean()


class LikenessTask(Task):
    """Every block's output is held to one of the teacher's maps, and the last to its embedding."""

    net: LikenessNet

    def __init__(self, net: LikenessNet, data: Prepared, settings: LikenessSettings) -> None:
        super().__init__()
        self.net, self.guided = net, settings.guided
        self.samples = RecogniserSamples(data, settings.shares)
        taps = [tap for stage in STAGES for tap in stage]
        self.teacher = OnnxModule(choose(data.recogniser).path, [*taps, "embedding"])
        rng = np.random.default_rng(0)
        faces = np.stack([self.samples.draw(rng)["image"] for _ in range(_MEASURED)])
        *maps, embedding = self._read(from_bytes(torch.tensor(faces)).requires_grad_())
        along = torch.tensor(rng.standard_normal(embedding.shape, np.float32))
        gradients = torch.autograd.grad((F.normalize(embedding) * along).sum(), maps)
        self.importances = nn.ModuleList(Importance(_SPREAD * x) for x in gradients)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        # A small batch's statistics are noise that the blocks, once chained, cannot afford.
        self.net.train(self.guided)
        x, misses = from_bytes(batch["image"]), []
        with torch.no_grad():
            *maps, wanted = self._read(x)
        for block, importance, true in zip(self.net.blocks, self.importances, maps, strict=True):
            x, _ = block(x)
            misses.append(importance(x - true / _SPREAD))
            x = true / _SPREAD if self.guided else x
        embedding, _ = self.net.summary(x)
        return {
            "maps": torch.stack(misses).mean(),
            "embedding": 1 - F.cosine_similarity(embedding.float(), wanted.float()).mean(),
        }

    def _read(self, face: Tensor) -> list[Tensor]:
        """The teacher takes BGR in 0..255."""
        bgr = 127.5 * (face.flip(1) + 1)
        return list(self.teacher.tapped(bgr.contiguous(memory_format=torch.channels_last)))
