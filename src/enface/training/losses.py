"""Losses on images, for any generator."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from enface.faces.align import Alignment
from enface.faces.recogniser_records import choose
from enface.nets.frozen import Frozen

Measure = Callable[[Tensor, Tensor], Tensor]
Inputs = Tensor | Sequence[Tensor]
"""What a discriminator takes: images, or several maps of them."""
INNER = slice(1, 3)
"""The maps of a recogniser that are compared."""


def weighted(loss: Tensor, weight: Tensor) -> Tensor:
    """The mean of `loss` where `weight` is."""
    return (loss * weight).mean() / (weight.mean() + 1e-3)


def face_of(image: Tensor) -> Tensor:
    """The part of the frontal frame at 160 px that matches the `TIGHT` alignment."""
    return image[..., 30:126, 32:128]


def detail(image: Tensor) -> Tensor:
    """How much fine texture each 8 px cell has. It does not ask the texture to line up."""
    grey = image.mean(1, keepdim=True)
    across = (grey - grey.roll(1, 3)).abs()
    down = (grey - grey.roll(1, 2)).abs()
    return F.avg_pool2d(torch.cat([across, down], 1), 8)


def adversarial(
    critic: nn.Module, fake: Inputs, real: Inputs, measure: Measure = F.mse_loss
) -> tuple[Tensor, Tensor]:
    """The losses of the generator and of the critic. Each reaches only its own side.

    `measure` compares the critic's outputs with ones or zeros.
    """

    def judged(inputs: Inputs, label: float, detach: bool = False) -> Tensor:
        maps = (
            x.detach() if detach else x
            for x in ([inputs] if isinstance(inputs, Tensor) else inputs)
        )
        scores = critic(*(x.contiguous(memory_format=torch.channels_last) for x in maps))
        return measure(scores, torch.full_like(scores, label))

    critic.requires_grad_(False)
    generator_loss = judged(fake, 1)
    critic.requires_grad_(True)
    return generator_loss, judged(fake, 0, detach=True) + judged(real, 1)


def read_both(
    recogniser: Frozen, face: Tensor, truth: Tensor
) -> tuple[list[tuple[Tensor, Tensor]], tuple[Tensor, Tensor]]:
    """The pairs of maps, and the pair of unit embeddings. Only `face` gets gradients."""
    with torch.no_grad():
        true_maps, true_embedding = recogniser.read(truth)
    maps, embedding = recogniser.read(face)
    return list(zip(maps, true_maps, strict=True)), (embedding, true_embedding)


class Compared(NamedTuple):
    embeddings: tuple[Tensor, Tensor]
    features: Tensor
    """The distance between each pair's inner maps."""
    maps: Sequence[Tensor]
    true_maps: Sequence[Tensor]


class Likeness(nn.Module):
    """Compares faces through a frozen recogniser."""

    def __init__(self, recogniser: str, given: Alignment) -> None:
        super().__init__()
        self.recogniser = Frozen(choose(recogniser), given)

    def forward(self, face: Tensor, truth: Tensor) -> Compared:
        """For pairs of RGB images in -1..1."""
        maps, embeddings = read_both(self.recogniser, face, truth)
        inner = [F.cosine_similarity(a.float(), b.float()).mean((1, 2)) for a, b in maps[INNER]]
        drawn, true = zip(*maps[INNER], strict=True)
        return Compared(embeddings, 1 - torch.stack(inner).mean(0), drawn, true)
