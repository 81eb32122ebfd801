"""The first three stages of an ImageNet ResNet-18, whose maps a discriminator judges."""

import torch.nn.functional as F
from torch import Tensor

from enface.nets.makers.weights import Weights


def resnet_maps(w: Weights, image: Tensor) -> list[Tensor]:
    """Maps at a quarter, an eighth and a sixteenth of the size of RGB images in -1..1."""
    x = w.norm("bn1", w.conv("conv1", (image + 0.1) / 0.45, 2)).relu()
    maps = [F.max_pool2d(x, 3, 2, 1)]
    for stage in (1, 2, 3):
        x = maps[-1]
        for number in w.count(f"layer{stage}.{{}}.conv1"):
            at, stride = f"layer{stage}.{number}.", 2 if stage > 1 and not number else 1
            y = w.norm(at + "bn1", w.conv(at + "conv1", x, stride)).relu()
            y = w.norm(at + "bn2", w.conv(at + "conv2", y))
            if stride > 1:
                x = w.norm(at + "downsample.1", w.conv(at + "downsample.0", x, stride))
            x = (x + y).relu()
        maps.append(x)
    return maps[1:]
