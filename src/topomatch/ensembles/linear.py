"""A linear model under a logistic curve."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from topomatch._kernels.linear import WeightedSum
from topomatch.storage import Contents


@dataclass(frozen=True, eq=False)
class Linear:
    kind: ClassVar[str] = "linear"
    logistic: ClassVar[bool] = True

    weights: np.ndarray
    bias: float
    centre: np.ndarray  # a typical row, from which `contributions` measures

    def __post_init__(self) -> None:
        if not self.width or self.centre.shape != self.weights.shape:
            raise ValueError("the weights do not fit the features")
        if not np.isfinite([*self.weights, *self.centre, self.bias]).all():
            raise ValueError("a weight is not a finite number")

    @property
    def width(self) -> int:
        return len(self.weights)

    def __str__(self) -> str:
        return "a linear model"

    def compile(self, *, margins: bool = False) -> WeightedSum:
        return WeightedSum(self.weights, {"bias": self.bias, "divisor": 1, "logistic": not margins})

    def contributions(self, row: np.ndarray) -> np.ndarray:
        """How far each feature moves this row's margin from that of a typical row."""
        return self.weights * (row - self.centre)

    def pack(self) -> Contents:
        meta = {"kind": self.kind, "bias": self.bias}
        return Contents(meta, {"weights": self.weights, "centre": self.centre})

    @classmethod
    def unpack(cls, contents: Contents) -> "Linear":
        weights, centre = (contents.array(name, np.float64) for name in ("weights", "centre"))
        bias = contents.field("bias", float)
        try:
            return cls(weights, bias, centre)
        except ValueError as error:
            raise contents.damaged(str(error)) from None
