"""The `light` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=5000,
    batch_size=16,
    rate=0.004,
    loss_weights={
        "gain": 20,
        "tint": 8,
        "slope": 3,
    },
    shares={
        "studio": 0.15,  # A real side view, at any turn.
        "casual": 0.5,  # A real photo, turned so little that its two sides' light can be compared.
        "turned": 0.35,  # A frontal photo turned in 3D.
    },
)
