"""Turn a photo, several photos or a video of a person into one frontal portrait."""

from enface.errors import (
    EnfaceError,
    GalleryError,
    ImageError,
    MixedPeopleError,
    ModelError,
    NoFaceError,
    OutputError,
    UnusableFaceError,
)
from enface.frontalizer import Frontalizer
from enface.gallery.gallery import Candidate, Gallery, Match
from enface.portrait.found import Box, DetectedFace, Pose
from enface.portrait.provenance import Provenance
from enface.portrait.result import Dropped, FusedPortrait, Portrait, UsedView
from enface.shortcuts import frontalize, fuse

__version__ = "0.14.0"
__all__ = [
    "Box",
    "Candidate",
    "DetectedFace",
    "Dropped",
    "EnfaceError",
    "Frontalizer",
    "FusedPortrait",
    "Gallery",
    "GalleryError",
    "ImageError",
    "Match",
    "MixedPeopleError",
    "ModelError",
    "NoFaceError",
    "OutputError",
    "Portrait",
    "Pose",
    "Provenance",
    "UnusableFaceError",
    "UsedView",
    "frontalize",
    "fuse",
]
