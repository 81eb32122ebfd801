"""The `likeness` preset."""

from enface.training.settings import Settings


class LikenessSettings(Settings):
    guided: bool = False
    """Whether each block is given the teacher's map, and so learns alone."""


SETTINGS = LikenessSettings(
    steps=7000,
    batch_size=8,
    rate=0.0012,
    momentum=0.85,
    loss_weights={"maps": 2, "embedding": 1},
    shares={"photo": 0.5, "morph": 0.2, "side morph": 0.2, "turned": 0.1},
)
