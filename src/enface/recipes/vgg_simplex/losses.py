"""The loss by which the set paper's loss network learns."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from enface.data.faces import Faces
from enface.data.synthesis.sets import PersonSamples
from enface.errors import DataError
from enface.nets.layers import from_bytes
from enface.recipes.vgg_simplex.net import SimplexVgg
from enface.recipes.vgg_simplex.settings import SimplexSettings
from enface.training.task import Batch, Task


def simplex(people: int, features: int) -> Tensor:
    """Unit vertices of a regular simplex, one a person, from the Deep Simplex classifier."""
    k = features
    corners = -(1 + math.sqrt(k + 1)) / k**1.5 + math.sqrt((k + 1) / k) * torch.eye(people - 1, k)
    return torch.cat([torch.full((1, k), k**-0.5), corners])


class SimplexTask(Task):
    """Draw each person's embeddings to their own vertex of a regular simplex."""

    net: SimplexVgg
    centres: Tensor

    def __init__(self, net: SimplexVgg, data: Faces, settings: SimplexSettings) -> None:
        super().__init__()
        self.net = net
        self.samples = samples = PersonSamples(data)
        people = len(samples.people)
        if settings.features < people - 1:
            raise DataError(f"{people} people need --features {people - 1} or more")
        centres = settings.radius * simplex(people, settings.features)
        self.register_buffer("centres", centres, persistent=False)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        features = self.net(from_bytes(batch["image"])).float()
        return {"simplex": F.mse_loss(features, self.centres[batch["person"].long()])}
