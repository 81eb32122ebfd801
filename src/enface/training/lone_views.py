"""The identity loss for a side view that has no frontal photo.

Left alone, a recogniser would pull the portrait back towards the photo's pose, and paint colours
and marks on the forehead. Turns are N radians, and portraits have their near side on the left.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

_PROFILE = (0.87, 1.2)
"""Where a view starts to count as a profile, and the usual profile's turn."""


def usual_side(embeddings: Tensor) -> Tensor:
    """What side views have in common. It is shrunk where few faces would show in it."""
    return embeddings.sum(0) / (len(embeddings) + 8)


def less_usual(embeddings: Tensor, turn: Tensor, usual: Tensor) -> Tensor:
    """Side views' embeddings without `usual_side`."""
    return embeddings - (turn[:, None] / _PROFILE[1]).clamp(max=1) ** 2 * usual


def in_grey(figure: Tensor, top: int) -> Tensor:
    """The same colours, with a gradient that reaches only their grey, from row `top` down."""
    grey = figure[..., top:, :].mean(1, keepdim=True)
    return figure.detach() + F.pad(grey - grey.detach(), (0, 0, top, 0))


def without_pose(portrait: Tensor, turn: Tensor) -> Tensor:
    """Every second portrait mirrored, and of a profile's, the near half beside its mirror image."""
    side = portrait.shape[3]
    left = torch.sigmoid((side - 1) / 2 - torch.arange(side, device=portrait.device))
    odd = torch.arange(len(portrait), device=portrait.device)[:, None, None, None] % 2
    own = torch.where(turn[:, None, None, None] < _PROFILE[0], odd.float(), left)
    return torch.lerp(portrait.flip(3), portrait, own)
