"""The `iris` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=4000,
    batch_size=32,
    rate=0.004,
    momentum=0.85,
    loss_weights={
        "pixel": 4,
        "slope": 2,
        "adversarial": 0.8,
        "discriminator": 1,
    },
    shares={
        "london": 0.15,
        "portraits": 0.5,
        "fairface": 0.35,
    },
)
