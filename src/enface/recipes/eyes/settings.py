"""The `eyes` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=3000,
    batch_size=64,
    rate=0.004,
    loss_weights={
        "lids": 1,
        "iris": 1,
    },
    shares={
        "london": 0.07,
        "portraits": 0.43,
        "fairface": 0.5,
    },
)
