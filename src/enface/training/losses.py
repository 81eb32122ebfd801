"""Losses on images, for any generator."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.faces.align import Alignment
from enface.faces.recogniser_records import choose
from enface.nets.discriminator import ProjectedDiscriminator
from enface.nets.frozen import Frozen

Measure = Callable[[Tensor, Tensor], Tensor]
Inputs = Tensor | Sequence[Tensor]
"""What a discriminator takes: images, or several maps of them."""
_INNER = slice(1, 3)
"""The maps of a recogniser that are compared."""


def weighted(loss: Tensor, weight: Tensor) -> Tensor:
    """The mean of `loss` where `weight` is."""
    return (loss * weight).mean() / (weight.mean() + 1e-3)


def detail(image: Tensor) -> Tensor:
    """How much fine texture each 8 px cell has. It does not ask the texture to line up."""
    grey = image.mean(1, keepdim=True)
    across = (grey - grey.roll(1, 3)).abs()
    down = (grey - grey.roll(1, 2)).abs()
    return F.avg_pool2d(torch.cat([across, down], 1), 8)


def adversarial(
    discriminator: nn.Module, fake: Inputs, real: Inputs, measure: Measure = F.mse_loss
) -> tuple[Tensor, Tensor]:
    """The losses of the generator and of the discriminator. Each reaches only its own side.

    `measure` compares the discriminator's outputs with ones or zeros.
    """

    def judged(inputs: Inputs, label: float, learning: bool) -> Tensor:
        maps = [inputs] if isinstance(inputs, Tensor) else inputs
        maps = [x.contiguous(memory_format=torch.channels_last) for x in maps]
        if learning:
            scores = discriminator(*(x.detach() for x in maps))
        else:
            frozen = {name: x.detach() for name, x in discriminator.named_parameters()}
            scores = torch.func.functional_call(discriminator, frozen, tuple(maps))
        return measure(scores, torch.full_like(scores, label))

    return judged(fake, 1, False), judged(fake, 0, True) + judged(real, 1, True)


def r1_penalty(discriminator: nn.Module, real: Tensor) -> Tensor:
    """Half the squared gradient of a discriminator at real images, for each of its scores."""
    real = real.detach().requires_grad_()
    scores = discriminator(real)
    (slope,) = torch.autograd.grad(scores.sum(), real, create_graph=True)
    return slope.square().sum() / (2 * scores.numel())


class Realism(nn.Module):
    """The adversarial losses of the shipped networks. Without a ResNet's file, there are none."""

    def __init__(self, resnet: Path | None) -> None:
        super().__init__()
        self.discriminator = None if resnet is None else ProjectedDiscriminator(resnet)

    def forward(self, fake: Tensor, real: Tensor) -> dict[str, Tensor]:
        """For RGB images in -1..1, which need not show the same people."""
        if self.discriminator is None:
            return {}
        made, true = (self.discriminator.maps(x) for x in (fake, real.detach()))
        losses = adversarial(self.discriminator, made, true)
        return dict(zip(("adversarial", "discriminator"), losses, strict=True))


def nudged(image: Tensor, jitter: Tensor) -> Tensor:
    """Images moved by N x 2 x 3 changes to the identity matrix, in half frames."""
    y, x = (torch.linspace(-1, 1, side, device=image.device) for side in image.shape[2:])
    across, down, shift = (jitter + torch.eye(2, 3, device=image.device))[:, None, None].unbind(4)
    grid = across * x[:, None] + down * y[:, None, None] + shift
    return F.grid_sample(image, grid, "bilinear", "border", align_corners=True)


def read_both(
    recogniser: Frozen, face: Tensor, truth: Tensor
) -> tuple[list[tuple[Tensor, Tensor]], tuple[Tensor, Tensor]]:
    """The pairs of maps, and the pair of unit embeddings. Only `face` gets gradients."""
    with torch.no_grad():
        true_maps, true_embedding = recogniser.read(truth)
    maps, embedding = recogniser.read(face)
    return list(zip(maps, true_maps, strict=True)), (embedding, true_embedding)


class Compared(NamedTuple):
    """For each pair of faces."""

    embeddings: tuple[Tensor, Tensor]
    features: Tensor
    """The distance between the recogniser's inner maps."""


class Likeness(nn.Module):
    """Compares faces through a frozen recogniser."""

    def __init__(self, recogniser: str, given: Alignment) -> None:
        super().__init__()
        self.recogniser = Frozen(choose(recogniser), given)

    def forward(self, face: Tensor, truth: Tensor) -> Compared:
        """For pairs of RGB images in -1..1."""
        maps, embeddings = read_both(self.recogniser, face, truth)
        inner = [F.cosine_similarity(a.float(), b.float()).mean((1, 2)) for a, b in maps[_INNER]]
        return Compared(embeddings, 1 - torch.stack(inner).mean(0))
