"""Names for the two kinds of array that pass between modules."""

from typing import Any

from numpy.typing import NDArray

Pixels = NDArray[Any]
"""An image: height x width x channels, RGB uint8 unless its docstring says otherwise."""

Floats = NDArray[Any]
"""Points, matrices and maps. OpenCV's annotations rule out a narrower type."""
