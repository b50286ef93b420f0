"""One fitted distribution per column: a quantile grid joined to the five-threshold tail."""

from typing import Any, Self

import numpy as np

from tailcausal._core import tail_model
from tailcausal._stored import Stored, damaged
from tailcausal._types import Floats

_GRID, _RUNGS = 256, 5
RECORD = np.dtype(
    [
        ("values", float, _GRID),
        ("above", float, _GRID),
        ("reaching", float, _GRID),
        (
            "rungs",
            [(field, float) for field in ("threshold", "mass", "count", "scale", "shape")],
            _RUNGS,
        ),
        ("covariance", float, (3 * _RUNGS, 3 * _RUNGS)),
        ("limit", float),
        ("count", float),
    ]
)
"""The layout of one column's numbers, in the core and in model files."""


class Marginals:
    """The fits as a matrix with one `RECORD` per row, and the core's copy of them."""

    def __init__(self, records: Floats) -> None:
        records.setflags(write=False)
        self.records = records
        self.core = tail_model.Marginals(records)

    def __reduce__(self) -> tuple[type[Self], tuple[Floats]]:
        return type(self), (self.records,)

    def __getitem__(self, field: str) -> Any:
        return self.records.view(RECORD)[:, 0][field]

    @classmethod
    def from_stored(cls, stored: Stored, name: str, width: int) -> Self:
        """Read the array of this name from a model file, which must hold ``width`` fits."""
        records = stored.array(name, (width, RECORD.itemsize // 8), finite=False)
        fits = records.view(RECORD)[:, 0]
        values, rungs = fits["values"], fits["rungs"]
        falling = np.stack([fits["reaching"], fits["above"]], axis=-1).reshape(width, 2 * _GRID)
        with np.errstate(all="ignore"):
            is_sound = (
                np.isfinite(np.delete(records, -2, axis=1)).all()
                and np.isfinite(values[:, -1] - values[:, 0]).all()
                and (np.diff(values) >= 0).all()
                and (np.diff(falling, prepend=1, append=0) <= 0).all()
                and (rungs["threshold"][:, 0] == values[:, -1]).all()
                and (np.diff(rungs["threshold"]) <= 0).all()
                and ((rungs["mass"] > 0) & (rungs["mass"] <= 1)).all()
                and ((rungs["scale"] > 0) & (rungs["shape"] >= -1)).all()
                and np.isfinite(rungs["shape"] / rungs["scale"]).all()
                and ((fits["limit"] > values[:, -1]) & (fits["count"] >= 1)).all()
                and (fits["count"] < 2**53).all()
            )
        if not is_sound:
            raise damaged(f"{name!r} holds no valid distributions")
        return cls(records)
