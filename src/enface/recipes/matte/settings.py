"""The `matte` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=27_500,
    batch_size=16,
    rate=0.004,
    loss_weights={
        "person": 4,
        "edge": 6,
        "parts": 0.7,
    },
    shares={
        # Each is a chance of its own.
        "tight photo": 0.1,
        "new scene": 0.72,
        "bystander": 0.35,
        "ground like the hair": 0.2,
        "new clothes": 0.4,
        "cap": 0.08,
        "cropped": 0.17,
        "padded": 0.12,
    },
)
