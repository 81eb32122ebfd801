"""The `geometry` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=3500,
    batch_size=32,
    rate=0.003,
    loss_weights={
        "points": 1,
        "heat": 0.3,
        "rotation": 12,
        "shape": 6,
        "score": 4,
    },
)
