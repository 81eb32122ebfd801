"""The first blocks of an ImageNet vision transformer, whose maps a discriminator judges."""

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.nets.makers.weights import Weights

BLOCKS = 6
_PATCH, _HEAD = 16, 64


def vit_maps(w: Weights, image: Tensor) -> list[Tensor]:
    """Every second block's map, at 14 x 14, of RGB images of 224 px in -1..1."""

    def normed(layer: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, x.shape[2:], w[f"{layer}.weight"], w[f"{layer}.bias"], 1e-12)

    def dense(layer: str, x: Tensor) -> Tensor:
        return F.linear(x, w[f"{layer}.weight"], w[f"{layer}.bias"])

    patches = w.conv("vit.embeddings.patch_embeddings.projection", image, _PATCH, padded=False)
    first = w["vit.embeddings.cls_token"].expand(len(image), -1, -1)
    x = torch.cat([first, patches.flatten(2).mT], 1) + w["vit.embeddings.position_embeddings"]
    maps = []
    for number in range(BLOCKS):
        at = f"vit.encoder.layer.{number}."
        y = normed(at + "layernorm_before", x)
        q, k, v = (
            dense(f"{at}attention.attention.{part}", y).unflatten(2, (-1, _HEAD)).transpose(1, 2)
            for part in ("query", "key", "value")
        )
        y = F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)
        x = x + dense(at + "attention.output.dense", y)
        y = F.gelu(dense(at + "intermediate.dense", normed(at + "layernorm_after", x)))
        x = x + dense(at + "output.dense", y)
        maps.append(x[:, 1:].mT.unflatten(2, patches.shape[2:]))
    return maps[1::2]
