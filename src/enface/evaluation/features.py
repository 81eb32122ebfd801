"""The features that Fréchet distances are measured on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from enface.arrays import Floats, Pixels
from enface.errors import ModelError
from enface.nets.layers import from_bytes
from enface.nets.makers.inception import fid_features
from enface.nets.makers.weights import Weights
from enface.zoo.hub import DINO_FILES

_MEAN, _SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Features:
    """A network that gives N x D features of N RGB images."""

    name: str
    """What a distance on these features is called. Only Inception's is the standard FID."""
    network: Callable[[Tensor], Tensor]
    device: str

    def __call__(self, images: Sequence[Pixels]) -> Floats:
        batches = torch.tensor(np.stack(images)).split(16)
        with torch.no_grad():
            read = [self.network(from_bytes(x.to(self.device))).cpu() for x in batches]
        return torch.cat(read).numpy()


def open_features(spec: str, device: str) -> Features:
    """`dinov2`, or the path of pytorch-fid's Inception weights."""
    if spec != "dinov2":
        weights = Weights(Path(spec)).to(device)
        features = Features("FID (Inception)", partial(fid_features, weights), device)
        try:
            features([np.zeros((8, 8, 3), np.uint8)])
        except RuntimeError as error:
            raise ModelError(f"{spec}: not FID's Inception weights: {error}") from error
        return features
    config, _ = (file.fetch() for file in DINO_FILES)
    import transformers

    transformers.utils.logging.disable_progress_bar()
    model = transformers.Dinov2Model.from_pretrained(config.parent, local_files_only=True)
    torch.nn.Module.to(model, device)
    mean, spread = (torch.tensor(x, device=device)[:, None, None] for x in (_MEAN, _SPREAD))

    def network(image: Tensor) -> Tensor:
        pixels = (F.interpolate(image, 224, mode="bicubic") / 2 + 0.5 - mean) / spread
        return model(pixel_values=pixels).pooler_output

    return Features("Fréchet distance (DINOv2-small)", network, device)
