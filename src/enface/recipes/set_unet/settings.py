"""The `set-unet` preset."""

import re
from typing import Annotated

from pydantic import BeforeValidator, field_validator

from enface.faces.recogniser_records import BUILTIN
from enface.training.settings import PairSettings, Weight

MAX_VIEWS = 64


class SetSettings(PairSettings):
    """The four weights are those of eq. 11, and `margin` is eq. 10's."""

    views: Annotated[str, BeforeValidator(str)] = "16"
    attention: bool = True
    cut_out: bool = False
    """Whether the views' backgrounds are taken away, in training and in use."""
    loss_network: str = BUILTIN
    reconstruction: Weight = 100
    feature_matching: Weight = 1
    triplet: Weight = 1
    adversarial: Weight = 0.01
    margin: Weight = 1

    @field_validator("views")
    @classmethod
    def _check_views(cls, views: str) -> str:
        counts = [int(n) for n in views.split("-")] if re.fullmatch(r"\d+(-\d+)?", views) else [0]
        if not 1 <= counts[0] <= counts[-1] <= MAX_VIEWS:
            raise ValueError(f"give a count such as 16, or a range such as 7-12, up to {MAX_VIEWS}")
        return views


SETTINGS = SetSettings(steps=200_000, batch_size=8, optimiser="adam", rate=1e-4, momentum=0.5)
