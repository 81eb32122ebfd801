"""The `portrait` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=15_000,
    batch_size=12,
    rate=0.002,
    momentum=0.85,
    loss_weights={
        "unpaired": 14,
        "leak": 3,
        "pixel": 4,
        "tone": 3,
        "drift": 3,
        "forehead": 1.5,
        "texture": 12,
        "matte": 2,
        "fill": 1,
        "identity": 3,
        "triplet": 2,
        "features": 2.5,
        "adversarial": 1.5,
        "discriminator": 1,
        "hidden": 0.5,
        "avoided": 20,
        "kept": 12,
        "mended": 60,
        "flow": 400,
    },
    shares={
        "pair": 0.14,  # A real side view and that person's frontal photo.
        "blend": 0.14,  # Two real profile pairs mixed, so that no one can be learnt by heart.
        "turned": 0.2,  # A frontal photo turned in 3D.
        "side": 0.28,  # A real side view with no truth, beside a stranger's portrait.
        "casual": 0.24,  # The same for a photo turned as everyday photos are.
    },
)
