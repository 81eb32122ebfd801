"""Everything that a training can be told: a preset's values, then a TOML file's, then flags."""

import json
import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from enface.data.layouts.multipie import NORMAL_LIGHT
from enface.errors import DataError

Weight = Annotated[float, Field(ge=0)]
Names = Annotated[list[str], BeforeValidator(lambda x: [x] if isinstance(x, str) else x)]


class Settings(BaseModel):
    """What every preset takes. docs/training.md explains each."""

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
    echo: int = Field(default=1, ge=1)
    """How often a batch is used, on average, so that a GPU need not wait for the workers."""
    save_steps: int = Field(default=500, ge=1)
    minutes: float | None = Field(default=None, gt=0)
    """Save and stop after this long. The same command goes on from there."""
    finish: bool = False
    """Whether the rate also falls by the clock, so that the run is complete after `minutes`."""
    cuda_graph: bool = False
    """On a GPU, whether one step is recorded and replayed, with no Python between its kernels."""
    keep_out: float | None = Field(default=None, ge=0, lt=1)
    """The share of people kept out for evaluation, where the data has no split of its own."""
    validate_on: str | None = None
    """A data set of other people, on which each saved network is scored."""
    critic: str | None = None
    """The recogniser that scores it."""
    loss_weights: dict[str, Weight] = {}
    shares: dict[str, Weight] = {}
    """Of the kinds of sample. A change to either table needs only the entries that differ."""

    def rate_at(self, step: int, seconds: float = 0) -> float:
        """Adam's is constant. Muon's warms up, holds, and falls over the last 60% of the run."""
        if self.optimiser == "adam":
            return self.rate
        warm_up = min(100, self.steps // 10) + 1
        done = step / self.steps
        if self.finish and self.minutes:
            done = max(done, min(seconds / (60 * self.minutes), 1))
        return self.rate * min((step + 1) / warm_up, 1, (1 - done) / 0.6 + 0.02)

    def changed(self, changes: Mapping[str, Any], origin: str = "") -> Self:
        """A copy with these values, checked. `origin` names them in a message."""
        renamed = {name.replace("-", "_"): value for name, value in changes.items()}
        for table in ("loss_weights", "shares"):
            known, given = getattr(self, table), renamed.get(table)
            if isinstance(given, Mapping):
                if unknown := given.keys() - known.keys():
                    takes = ", ".join(known) or "none"
                    raise DataError(
                        f"{origin}{min(unknown)} is not one of this preset's {table}: {takes}"
                    )
                renamed[table] = known | given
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

    def as_toml(self) -> str:
        """What `with_file` reads. JSON's strings, numbers and lists are TOML's too."""
        text, lines, tables = partial(json.dumps, ensure_ascii=False), [], []
        for name, value in self.model_dump(mode="json", exclude_none=True).items():
            if not isinstance(value, dict):
                lines.append(f"{name.replace('_', '-')} = {text(value)}")
            elif value:
                entries = (f"{text(key)} = {text(entry)}" for key, entry in value.items())
                tables += ["", f"[{name.replace('_', '-')}]", *entries]
        return "\n".join([*lines, *tables, ""])

    def with_file(self, path: Path) -> Self:
        """A copy with a TOML file's values."""
        try:
            return self.changed(tomllib.loads(path.read_text("utf-8-sig")), f"{path}: ")
        except (OSError, ValueError) as error:
            raise DataError(f"{path}: cannot be read as TOML in UTF-8: {error}") from error


class PaperSettings(Settings):
    """For the papers' networks, which can be made narrower."""

    width: float = Field(default=1, gt=0, le=4)
    """A share of every layer's channels."""


class PairSettings(PaperSettings):
    """For those that learn from views and a frontal target."""

    batch_size: int = Field(ge=1)
    synthetic: float | None = Field(default=None, ge=0, le=1)
    """The share of synthetic samples. By default, that of the people with only one photo."""
