"""Type aliases shared by the whole package."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Codes = NDArray[np.int32]
type Indices = NDArray[np.int64]
type Mask = NDArray[np.bool_]
type Dates = NDArray[np.datetime64]

# These come from libraries that are not dependencies, so they are checked at run time.
type ColumnLike = Any
"""An array, a list, a pandas, polars or Arrow column, or the name of a column of ``data``."""
type TableLike = Any
"""A two-dimensional array, a dict of columns, or a pandas, polars or Arrow frame."""
type Seed = int | np.random.Generator | None
