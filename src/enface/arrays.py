"""Names for the two kinds of array that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[Any]
"""An image: height x width x channels, RGB uint8 unless its docstring says otherwise."""

Floats = NDArray[np.floating[Any]]
"""Points, matrices and maps."""
