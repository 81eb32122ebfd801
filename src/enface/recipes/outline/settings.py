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
        "flow": 22,
    },
    shares={
        "pair": 0.2,  # A real side view, with that person's frontal photo as the truth.
        "turned": 0.24,  # A frontal photo turned in 3D.
        "profile pair": 0.05,  # The same two, past 60 degrees.
        "turned profile": 0.07,
        "spoilt": 0.44,  # The truth itself, with faults made at random.
    },
)
