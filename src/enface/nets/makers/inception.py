"""The two Inception networks: FaceNet's, and the one that FID is defined on."""

from collections.abc import Iterator

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.nets.makers.weights import Weights


def _chain(w: Weights, prefix: str, layers: str, x: Tensor) -> Tensor:
    """Convolution, normalisation and ReLU for each word. `name/2` is unpadded, with stride 2."""
    for word in layers.split():
        name, _, stride = word.partition("/")
        x = w.conv(f"{prefix}{name}.conv", x, int(stride or 1), padded=not stride)
        x = w.norm(f"{prefix}{name}.bn", x, 1e-3).relu()
    return x


def _branches(w: Weights, prefix: str, x: Tensor, *chains: str) -> Tensor:
    return torch.cat([_chain(w, prefix, chain, x) for chain in chains], 1)


def _reduce(w: Weights, prefix: str, x: Tensor, *chains: str) -> Tensor:
    return torch.cat([_branches(w, prefix, x, *chains), F.max_pool2d(x, 3, 2)], 1)


def facenet(w: Weights, x: Tensor) -> Iterator[Tensor]:
    """facenet-pytorch's Inception-ResNet-v1: four maps, then the embedding."""

    def block(at: str, x: Tensor, scale: float, *chains: str) -> Tensor:
        return x + scale * w.conv(f"{at}.conv2d", _branches(w, f"{at}.branch", x, *chains))

    def repeat(name: str, x: Tensor, scale: float, *chains: str) -> Tensor:
        for number in w.count(name + ".{}.conv2d"):
            x = block(f"{name}.{number}", x, scale, *chains).relu()
        return x

    yield (x := _chain(w, "conv2d_", "1a/2 2a/1 2b", x))
    yield (x := _chain(w, "conv2d_", "3b 4a/1", F.max_pool2d(x, 3, 2)))
    x = _chain(w, "conv2d_", "4b/2", x)
    yield (x := repeat("repeat_1", x, 0.17, "0", "1.0 1.1", "2.0 2.1 2.2"))
    x = _reduce(w, "mixed_6a.branch", x, "0/2", "1.0 1.1 1.2/2")
    yield (x := repeat("repeat_2", x, 0.1, "0", "1.0 1.1 1.2"))
    x = _reduce(w, "mixed_7a.branch", x, "0.0 0.1/2", "1.0 1.1/2", "2.0 2.1 2.2/2")
    x = repeat("repeat_3", x, 0.2, "0", "1.0 1.1 1.2")
    x = block("block8", x, 1, "0", "1.0 1.1 1.2")
    yield w.norm("last_bn", w.linear("last_linear", x.mean((2, 3))), 1e-3)


def fid_features(w: Weights, image: Tensor) -> Tensor:
    """The 2,048 pool3 values of pytorch-fid's `pt_inception-2015-12-05`, for RGB in -1..1."""

    def pooled(at: str, x: Tensor, largest: bool = False) -> Tensor:
        mean = F.avg_pool2d(x, 3, 1, 1, count_include_pad=False)
        return _chain(w, at, "_pool", F.max_pool2d(x, 3, 1, 1) if largest else mean)

    def block(name: str, x: Tensor, *chains: str) -> Tensor:
        at = f"Mixed_{name}.branch"
        return torch.cat([_branches(w, at, x, "1x1", *chains), pooled(at, x, name == "7c")], 1)

    x = F.interpolate(image, 299, mode="bilinear")
    for layers in ("1a_3x3/2 2a_3x3/1 2b_3x3", "3b_1x1 4a_3x3/1"):
        x = F.max_pool2d(_chain(w, "Conv2d_", layers, x), 3, 2)
    double = "3x3dbl_1 3x3dbl_2 3x3dbl_3"
    for name in ("5b", "5c", "5d"):
        x = block(name, x, "5x5_1 5x5_2", double)
    x = _reduce(w, "Mixed_6a.branch", x, "3x3/2", f"{double}/2")
    for name in ("6b", "6c", "6d", "6e"):
        x = block(name, x, "7x7_1 7x7_2 7x7_3", "7x7dbl_1 7x7dbl_2 7x7dbl_3 7x7dbl_4 7x7dbl_5")
    x = _reduce(w, "Mixed_7a.branch", x, "3x3_1 3x3_2/2", "7x7x3_1 7x7x3_2 7x7x3_3 7x7x3_4/2")
    for name in ("7b", "7c"):
        x = block(name, x, "3x3_1 3x3_2a", "3x3_1 3x3_2b", f"{double}a", f"{double}b")
    return x.mean((2, 3))
