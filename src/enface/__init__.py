"""Turn a photo of a person, from frontal to full profile, into a frontal portrait."""

from enface.errors import EnfaceError, ImageError, ModelError, NoFaceError, OutputError
from enface.portrait.frontalizer import Frontalizer, frontalize
from enface.portrait.result import Box, Portrait, Pose

__version__ = "0.1.0"
__all__ = [
    "Box",
    "EnfaceError",
    "Frontalizer",
    "ImageError",
    "ModelError",
    "NoFaceError",
    "OutputError",
    "Portrait",
    "Pose",
    "frontalize",
]
