"""Losses on images, for any generator."""

from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.nets.onnx_module import OnnxModule


def weighted(loss: Tensor, weight: Tensor) -> Tensor:
    """The mean of `loss` where `weight` is."""
    return (loss * weight).mean() / (weight.mean() + 1e-3)


def detail(image: Tensor) -> Tensor:
    """How much fine texture each 8 px cell has. It does not ask the texture to line up."""
    grey = image.mean(1, keepdim=True)
    across = (grey - grey.roll(1, 3)).abs()
    down = (grey - grey.roll(1, 2)).abs()
    return F.avg_pool2d(torch.cat([across, down], 1), 8)


def adversarial(critic: nn.Module, fake: Tensor, real: Tensor) -> tuple[Tensor, Tensor]:
    """Least-squares losses of the generator and of the critic. Each reaches only its own side."""
    fake, real = (x.contiguous(memory_format=torch.channels_last) for x in (fake, real))
    critic.requires_grad_(False)
    generator_loss = ((critic(fake) - 1) ** 2).mean()
    critic.requires_grad_(True)
    on_fake, on_real = critic(torch.cat([fake.detach(), real])).chunk(2)
    return generator_loss, (on_fake**2).mean() + ((on_real - 1) ** 2).mean()


class Likeness(nn.Module):
    """Compares aligned faces through Intel's face-reidentification-retail-0095."""

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.recogniser = OnnxModule(path, ["embedding", "add_238", "add_538"])

    def forward(self, face: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
        """For each pair of RGB crops in -1..1: the cosine distance, and that of inner features."""
        with torch.no_grad():
            wanted = self._read(truth)
        distances = [
            1 - F.cosine_similarity(a, b) for a, b in zip(self._read(face), wanted, strict=True)
        ]
        return distances[0], torch.stack([d.mean((1, 2)) for d in distances[1:]]).mean(0)

    def _read(self, face: Tensor) -> list[Tensor]:
        bgr = F.interpolate(face.flip(1) * 127.5 + 127.5, 128, mode="bilinear")
        return [
            x.float() for x in self.recogniser(bgr.contiguous(memory_format=torch.channels_last))
        ]
