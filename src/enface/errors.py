"""The errors that enface raises on purpose. Each message names the input and the cause."""

NO_MEMORY = "there is not enough memory for it"


class EnfaceError(Exception):
    """The base of every error below."""


class ImageError(EnfaceError):
    """An input is not a usable image or video."""


class NoFaceError(EnfaceError):
    """A photo has no face, or not the one asked for."""


class UnusableFaceError(NoFaceError):
    """A face is too small, blurred, hidden or turned away to give a likeness."""


class MixedPeopleError(EnfaceError):
    """A set shows several people, and none of them has a majority."""


class GalleryError(EnfaceError):
    """A gallery file cannot be used, or lacks the person asked for."""


class ModelError(EnfaceError):
    """A model file is missing, damaged or of another format."""


class OutputError(EnfaceError):
    """A result cannot be written where it was asked for."""


class DataError(EnfaceError):
    """Training data or a training run cannot be used."""


def is_out_of_memory(error: BaseException) -> bool:
    """Each library says so in its own way. A thread that cannot start lacks room for its stack."""
    signs = "Insufficient memory", "bad_alloc", "Failed to allocate", "can't start new thread"
    kinds = MemoryError, BlockingIOError  # The second is FFmpeg's for a thread.
    return isinstance(error, kinds) or any(sign in str(error) for sign in signs)
