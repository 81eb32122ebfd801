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
        "drift": 12,
        "tone": 4,
        "flow": 10,
        "steady": 4,
        "scraps": 8,
        "identity": 0.6,
        "features": 1,
        "unpaired": 1.6,
        "adversarial": 2,
        "discriminator": 1,
        "vit_perceptual": 2,
        "vit_adversarial": 1.5,
        "vit_discriminator": 1,
    },
    shares={
        "turned": 0.3,  # A frontal photo turned in 3D.
        "turned tight": 0.06,  # The same, from a photo that is cropped closely around the face.
        "set": 0.06,  # Several views, real or turned, and fused.
        "pair": 0.08,  # A real side view and that person's frontal photo.
        "lone": 0.25,  # A real side view with no truth, beside a stranger's portrait.
        "lone tight": 0.25,
    },
)
