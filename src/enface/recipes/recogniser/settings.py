"""The `recogniser` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=7000,
    batch_size=48,
    rate=0.004,
    loss_weights={
        "same": 1,
        "relations": 6,
        "turned": 0.25,
        "hints": 1,
    },
    shares={
        # In a pair, the teacher reads the photo and the student its turned head.
        "photo": 0.22,
        "morph": 0.26,
        "side morph": 0.24,
        "turned": 0.12,
        "pair": 0.16,
    },
)
