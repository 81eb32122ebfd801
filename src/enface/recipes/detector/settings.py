"""The `detector` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=5000,
    batch_size=32,
    rate=0.004,
    loss_weights={
        "score": 8,
        "centre": 1,
        "scale": 2,
        "roll": 1,
    },
)
