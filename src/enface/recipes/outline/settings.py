"""The `outline` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=4000,
    batch_size=16,
    rate=0.003,
    loss_weights={
        "distance": 3,
        "matte": 10,
        "curve": 6,
        "colour": 5,
        "rim": 0.8,
        "paint": 1,
        "filled": 0.5,
        "lost": 1.5,
        "ripples": 3,
        "shift": 0.05,
        "shade": 4,
        "flow": 22,
        "adversarial": 1,
        "discriminator": 1,
    },
    shares={
        "pair": 0.14,  # A real side view, with that person's frontal photo as the truth.
        "turned": 0.12,  # A frontal photo turned in 3D.
        "profile pair": 0.04,  # The same two, past 60 degrees.
        "turned profile": 0.05,
        "spoilt": 0.25,  # The truth itself, with faults made at random.
        "lone": 0.36,  # A real side view with no truth, beside a stranger's frontal photo.
        "lone profile": 0.04,
    },
)
