"""The `fusion` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=1200,
    batch_size=8,
    rate=0.004,
    momentum=0.85,
    loss_weights={
        "pixel": 3,
        "tone": 3,
        "matte": 1,
        "identity": 5,
        "features": 4,
    },
    shares={
        # Each is a chance: of a real set, and that the views of each kind have their own faults.
        "real": 0.55,
        "spoilt real": 0.3,
        "spoilt turned": 0.8,
    },
)
