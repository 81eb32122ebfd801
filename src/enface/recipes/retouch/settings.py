"""The `retouch` preset."""

from enface.training.settings import Settings

SETTINGS = Settings(
    steps=20_000,
    batch_size=32,
    rate=0.0015,
    momentum=0.8,
    loss_weights={
        "pixel": 40,
        "perceptual": 4,
        "matte": 6,
        "drift": 6,
        "tone": 4,
        "flow": 10,
        "identity": 0.3,
        "features": 1,
        "unpaired": 0.8,
        "adversarial": 2,
        "discriminator": 1,
    },
    shares={
        "turned": 0.3,  # A frontal photo turned in 3D.
        "turned tight": 0.1,  # The same, from a photo that is cropped closely around the face.
        "pair": 0.1,  # A real side view and that person's frontal photo.
        "lone": 0.25,  # A real side view with no truth, beside a stranger's portrait.
        "lone tight": 0.25,
    },
)
