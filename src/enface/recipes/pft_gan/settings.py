"""The `pft-gan` preset."""

from typing import Literal

from pydantic import Field

from enface.faces.recogniser_records import BUILTIN
from enface.training.settings import Names, PairSettings, Weight


class PftSettings(PairSettings):
    """`reconstruction`, `identity` and `adversarial` are the weights of eq. 6."""

    encoder: Names = Field(default=[BUILTIN], min_length=1)
    loss_network: str | None = None
    """For eq. 5, in place of the encoders."""
    fat: bool = True
    seed_size: Literal[8, 16, 32] = 32
    reconstruction: Weight = 1
    identity: Weight = 1
    adversarial: Weight = 0.1
    r1: Weight = 1


SETTINGS = PftSettings(steps=200_000, batch_size=8, optimiser="adam", rate=1e-4, momentum=0.5)
