"""Make the manual's pictures, from evenly spaced generated portraits that training leaves out.

python scripts/make_picture.py DATA
"""

import sys
from pathlib import Path

from PIL import Image, ImageOps

import enface
from enface.data.sources import SHOWN
from enface.media.write import write_image
from enface.zoo.models import PAINTERS

SIZE, COLUMNS = 224, 6
DOCS = Path(__file__).parents[1] / "docs"


def sheet(folder, names, models):
    """Each photo above its portrait by each model."""
    height = SIZE * (1 + len(models))
    picture = Image.new("RGB", (SIZE * COLUMNS, height * len(names) // COLUMNS))
    for number, name in enumerate(names):
        (path,) = folder.glob(f"{name}.*")
        x, y = SIZE * (number % COLUMNS), height * (number // COLUMNS)
        picture.paste(ImageOps.fit(Image.open(path), (SIZE, SIZE)), (x, y))
        for row, model in enumerate(models, 1):
            picture.paste(
                enface.frontalize(path, model=model, size=SIZE).image, (x, y + row * SIZE)
            )
    return picture


if __name__ == "__main__":
    images = Path(sys.argv[1]) / "portraits" / "images"
    write_image(sheet(images, SHOWN[::2], [None]), DOCS / "before-after.jpg")
    write_image(sheet(images, SHOWN[::4], [None, *PAINTERS]), DOCS / "papers.jpg")
