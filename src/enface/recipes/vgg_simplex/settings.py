"""The `vgg-simplex` preset."""

from pydantic import Field

from enface.training.settings import PaperSettings


class SimplexSettings(PaperSettings):
    """The embedding's length, and the radius of the simplex in it."""

    features: int = Field(default=512, ge=1)
    """At least one less than the number of people."""
    radius: float = Field(default=64, gt=0)


SETTINGS = SimplexSettings(steps=50_000, batch_size=64, rate=0.002)
