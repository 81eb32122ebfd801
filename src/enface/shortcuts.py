"""One call for one portrait, with the shipped networks kept loaded between calls."""

from functools import lru_cache

from numpy.typing import ArrayLike

from enface.frontalizer import SIZE, Frontalizer, Model
from enface.media.read import ImageSource
from enface.portrait.drawing import USUAL
from enface.portrait.result import FusedPortrait, Portrait
from enface.sets.survey import Sources

_shared = lru_cache(maxsize=2)(Frontalizer)


def _loaded(model: Model, size: int, device: str) -> Frontalizer:
    return _shared(None, size, device) if model is None else Frontalizer(model, size, device)


def frontalize(
    image: ImageSource,
    face: int = 1,
    *,
    model: Model = None,
    size: int = SIZE,
    device: str = "cpu",
    framing: str = USUAL.framing,
    gaze: str = USUAL.gaze,
    keep_pose: bool = False,
    retouch: bool = USUAL.retouch,
    box: ArrayLike | None = None,
    landmarks: ArrayLike | None = None,
) -> Portrait:
    """The frontal portrait of the largest face in a photo, or of face number `face`.

    `image` is a path, the bytes of a file, an open file, a Pillow image or an array. The other
    arguments and the errors are those of `Frontalizer`. The shipped networks stay loaded.

    Example:
        >>> frontalize("photo.jpg").save("front.png")
    """
    frontalizer = _loaded(model, size, device).styled(framing, gaze, keep_pose, retouch)
    return frontalizer.frontalize(image, face, box, landmarks)


def fuse(
    images: Sources,
    like: ImageSource | None = None,
    *,
    model: Model = None,
    size: int = SIZE,
    device: str = "cpu",
    framing: str = USUAL.framing,
    gaze: str = USUAL.gaze,
    retouch: bool = USUAL.retouch,
    same_person: bool = False,
) -> FusedPortrait:
    """One frontal portrait from photos, videos and folders of a person. See `Frontalizer.fuse`.

    Example:
        >>> fuse(["left.jpg", "right.jpg", "clip.mp4"]).save("front.png")
    """
    frontalizer = _loaded(model, size, device).styled(framing, gaze, retouch=retouch)
    return frontalizer.fuse(images, like, same_person)
