"""Everything that a training can be told: a preset's values, then a TOML file's, then flags."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator

from enface.data.layouts.multipie import NORMAL_LIGHT
from enface.errors import DataError
from enface.faces.recogniser_records import BUILTIN

Weight = Annotated[float, Field(ge=0)]
Names = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)]
MAX_VIEWS = 64


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    data: Names = []
    out: Path | None = None
    init: str | None = None
    detector: str | None = None
    normal_light: int = NORMAL_LIGHT
    steps: int = Field(ge=1)
    batch_size: int = Field(ge=2)
    """For each process."""
    rate: Weight
    momentum: float = Field(default=0.9, ge=0, lt=1)
    optimiser: Literal["muon", "adam"] = "muon"
    seed: int = Field(default=0, ge=0)
    precision: Literal["auto", "bf16", "fp32"] = "auto"
    device: Literal["cpu", "cuda"] = "cpu"
    workers: int = Field(default=0, ge=0)
    save_steps: int = Field(default=500, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    """Save and stop after this long. The same command goes on from there."""

    def rate_at(self, step: int) -> float:
        """Adam's is constant. Muon's warms up, holds, and falls over the last 60% of the run."""
        if self.optimiser == "adam":
            return self.rate
        warm_up = min(100, self.steps // 10) + 1
        return self.rate * min((step + 1) / warm_up, 1, (1 - step / self.steps) / 0.6 + 0.02)

    def changed(self, changes: Mapping[str, Any], origin: str = "") -> Self:
        """A copy with these values, checked. `origin` names them in a message."""
        renamed = {name.replace("-", "_"): value for name, value in changes.items()}
        try:
            return self.model_validate(self.model_dump() | renamed)
        except ValidationError as error:
            fault = error.errors()[0]
            name = str(fault["loc"][0]).replace("_", "-")
            if fault["type"] == "extra_forbidden":
                known = ", ".join(type(self).model_fields).replace("_", "-")
                raise DataError(
                    f"{origin}{name} is not for this preset, which takes {known}"
                ) from error
            raise DataError(f"{origin}{name} {fault['input']!r}: {fault['msg']}") from error

    def with_file(self, path: Path) -> Self:
        try:
            return self.changed(tomllib.loads(path.read_text("utf-8-sig")), f"{path}: ")
        except (OSError, ValueError) as error:
            raise DataError(f"{path}: cannot be read as TOML in UTF-8: {error}") from error


class PaperSettings(Settings):
    width: float = Field(default=1, gt=0, le=4)
    """A share of every layer's channels."""


class PairSettings(PaperSettings):
    batch_size: int = Field(ge=1)
    synthetic: float | None = Field(default=None, ge=0, le=1)
    """The share of synthetic samples. By default, that of the people with only one photo."""


class PftSettings(PairSettings):
    encoder: Names = Field(default=[BUILTIN], min_length=1)
    fat: bool = True
    seed_size: Literal[8, 16, 32] = 32
    reconstruction: Weight = 1
    identity: Weight = 1
    adversarial: Weight = 0.1
    r1: Weight = 1


class SetSettings(PairSettings):
    views: Annotated[str, BeforeValidator(str)] = "16"
    attention: bool = True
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


class SimplexSettings(PaperSettings):
    features: int = Field(default=512, ge=1)
    """At least one less than the number of people."""
    radius: float = Field(default=64, gt=0)
