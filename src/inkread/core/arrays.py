"""Names for the kinds of array that pass between stages."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rgb = NDArray[np.uint8]  # (height, width, 3)
