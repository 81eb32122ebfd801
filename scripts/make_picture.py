"""Make the README's picture: every second of the generated portraits that training leaves out.

python scripts/make_picture.py DATA
"""

import sys
from pathlib import Path

from PIL import Image, ImageOps

import enface
from enface.data.sources import SHOWN
from enface.media.write import write_image

SIZE, COLUMNS = 224, 6


def main(folder):
    names = SHOWN[::2]
    sheet = Image.new("RGB", (SIZE * COLUMNS, 2 * SIZE * len(names) // COLUMNS))
    for number, name in enumerate(names):
        (path,) = folder.glob(f"{name}.*")
        x, y = SIZE * (number % COLUMNS), 2 * SIZE * (number // COLUMNS)
        sheet.paste(ImageOps.fit(Image.open(path), (SIZE, SIZE)), (x, y))
        sheet.paste(enface.frontalize(path, size=SIZE).image, (x, y + SIZE))
    write_image(sheet, Path(__file__).parents[1] / "docs" / "before-after.jpg")


if __name__ == "__main__":
    main(Path(sys.argv[1]) / "portraits" / "images")
