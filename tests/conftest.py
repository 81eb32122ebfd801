from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

import enface
from enface.cli.run import SAMPLE

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")

DATA = Path(__file__).parent / "data"
FRONT, PROFILE = DATA / "front.jpg", DATA / "profile.jpg"


def difference(a, b):
    """The mean difference between two images, in 8-bit levels."""
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def face_difference(a, b):
    """The same between the faces of two portraits."""
    return difference(*(portrait.image.crop((80, 96, 176, 208)) for portrait in (a, b)))


@pytest.fixture(scope="session")
def frontalizer():
    return enface.Frontalizer()


@pytest.fixture(scope="session")
def photo():
    return Image.open(SAMPLE).convert("RGB")


@pytest.fixture(scope="session")
def clean(frontalizer, photo):
    return frontalizer.frontalize(photo)


@pytest.fixture(scope="session")
def two_people(photo):
    """The sample on the right, and a smaller, frontal face on the left."""
    canvas = Image.new("RGB", (900, 512), "white")
    canvas.paste(Image.open(FRONT).resize((320, 320)), (20, 100))
    canvas.paste(photo, (388, 0))
    return canvas
