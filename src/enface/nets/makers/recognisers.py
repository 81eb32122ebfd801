"""The papers' recognisers. Each yields maps at about 64, 32, 16 and 8 px, then its embedding."""

from collections.abc import Callable, Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.nets.makers.inception import facenet
from enface.nets.makers.weights import Weights


def iresnet(w: Weights, x: Tensor) -> Iterator[Tensor]:
    """InsightFace's `arcface_torch` backbones, of any depth."""
    x = w.prelu("prelu", w.norm("bn1", w.conv("conv1", x)))
    for stage in range(1, 5):
        for number in w.count(f"layer{stage}.{{}}.conv1"):
            at, stride = f"layer{stage}.{number}.", 1 if number else 2
            y = w.norm(at + "bn2", w.conv(at + "conv1", w.norm(at + "bn1", x)))
            y = w.norm(at + "bn3", w.conv(at + "conv2", w.prelu(at + "prelu", y), stride))
            if not number:
                x = w.norm(at + "downsample.1", w.conv(at + "downsample.0", x, stride))
            x = x + y
        yield x
    yield w.norm("features", w.linear("fc", w.norm("bn2", x)))


def lightcnn(w: Weights, x: Tensor) -> Iterator[Tensor]:
    """LightCNN-9, LightCNN-29 and LightCNN-29 v2."""
    nine, second_version = "features.0.filter" in w, "fc" in w

    def unit(layer: str, x: Tensor) -> Tensor:
        return torch.maximum(*w.conv(f"{layer}.filter", x).chunk(2, 1))

    def pool(x: Tensor) -> Tensor:
        return F.max_pool2d(x, 2) + F.avg_pool2d(x, 2) if second_version else F.max_pool2d(x, 2)

    x = pool(unit("features.0" if nine else "conv1", x))
    for stage, position in enumerate((2, 4, 6, 7), 1):
        for number in () if nine else w.count(f"block{stage}.{{}}.conv1.filter"):
            at = f"block{stage}.{number}."
            x = x + unit(at + "conv2", unit(at + "conv1", x))
        group = f"features.{position}" if nine else f"group{stage}"
        x = unit(f"{group}.conv", unit(f"{group}.conv_a", x))
        if stage != 3:
            yield x
            x = pool(x)
    yield x
    if second_version:
        yield w.linear("fc", x)
    else:
        yield torch.maximum(*w.linear("fc1.filter" if nine else "fc.filter", x).chunk(2, 1))


def vggface(w: Weights, x: Tensor) -> Iterator[Tensor]:
    """Oxford's `vgg_face_dag.pth`."""
    for stage in range(1, 6):
        for number in w.count(f"conv{stage}_{{}}", 1):
            x = w.conv(f"conv{stage}_{number}", x).relu()
        if stage > 2:
            yield x
        x = F.max_pool2d(x, 2)
    yield x
    yield w.linear("fc7", w.linear("fc6", x).relu())


def vggface2(w: Weights, x: Tensor) -> Iterator[Tensor]:
    """Oxford's ResNet-50 and SE-ResNet-50, which stride in a block's first convolution."""

    def unit(layer: str, x: Tensor, stride: int = 1) -> Tensor:
        return w.norm(f"{layer}_bn", w.conv(layer, x, stride))

    x = F.max_pool2d(unit("conv1_7x7_s2", x, 2).relu(), 3, 2, ceil_mode=True)
    for stage in range(2, 6):
        for number in w.count(f"conv{stage}_{{}}_3x3", 1):
            at, stride = f"conv{stage}_{number}_", 2 if number == 1 and stage > 2 else 1
            y = unit(at + "3x3", unit(at + "1x1_reduce", x, stride).relu()).relu()
            y = unit(at + "1x1_increase", y)
            if at + "1x1_down" in w:
                squeezed = w.conv(at + "1x1_down", y.mean((2, 3), keepdim=True)).relu()
                y = y * w.conv(at + "1x1_up", squeezed).sigmoid()
            x = (y + (unit(at + "1x1_proj", x, stride) if number == 1 else x)).relu()
        yield x
    yield x.mean((2, 3))


def vgg19(w: Weights, x: Tensor) -> Iterator[Tensor]:
    """torchvision's ImageNet VGG-19."""
    position = 0
    for stage, depth in enumerate((2, 2, 4, 4, 4)):
        for _ in range(depth):
            x = w.conv(f"features.{position}", x).relu()
            position += 2
        if stage:
            yield x
        x = F.max_pool2d(x, 2)
        position += 1
    hidden = w.linear("classifier.0", F.adaptive_avg_pool2d(x, 7)).relu()
    yield w.linear("classifier.3", hidden)


ARCHITECTURES: dict[str, Callable[[Weights, Tensor], Iterator[Tensor]]] = {
    "arcface": iresnet,
    "lightcnn": lightcnn,
    "vggface": vggface,
    "vggface2": vggface2,
    "facenet": facenet,
    "vgg19": vgg19,
}
