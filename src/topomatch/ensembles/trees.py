"""A sum of decision trees, as it is stored and checked."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from topomatch._kernels.sliced_trees import SlicedTrees
from topomatch._kernels.trees import Walker, contributions, depths
from topomatch.ensembles import slicing
from topomatch.storage import Contents

LEAF = 255  # in place of a feature
LEAF_BITS = 24
MAX_NODES = 40_000_000
MAX_TREE_NODES = 1 << 24
MAX_DEPTH = 1_000
MAX_STEPS = 500_000  # the trees' depths together, which bound the time that a row can take
ARRAYS = {
    "sizes": np.int32,
    "features": np.uint8,
    "thresholds": np.float32,
    "shares": np.uint8,
    "leaves": np.uint32,
}


@dataclass(frozen=True, eq=False)
class Trees:
    """A row's margin is `bias + (the sum of the leaves that it reaches) / divisor`.

    Leaves are integers, so every kernel gets the same sum in any order. Each tree's nodes stand
    in breadth-first order, which gives its n-th split the children 2n + 1 and 2n + 2.
    """

    kind: ClassVar[str] = "trees"

    width: int
    sizes: np.ndarray  # the nodes in each tree
    features: np.ndarray  # of each node
    thresholds: np.ndarray  # of each split: a greater value goes right
    shares: np.ndarray  # of each split: the 255ths of its training rows that went right
    leaves: np.ndarray
    bias: float
    divisor: float
    logistic: bool  # whether the margin is log-odds, and not the probability itself

    def __post_init__(self) -> None:
        check_size(self.sizes)
        splits = np.count_nonzero(self.is_split)
        if self.sizes.min() < 1 or self.roots[-1] != len(self.features) or self.depths.min() < 0:
            raise ValueError("a child index is out of range")
        if (
            not len(self.thresholds)
            == len(self.shares)
            == splits
            == self.roots[-1] - len(self.leaves)
        ):
            raise ValueError("the thresholds and leaves do not fit the trees")
        if not 0 < self.width <= LEAF:
            raise ValueError(f"trees take from 1 to {LEAF} features, not {self.width}")
        if (self.is_split & (self.features >= self.width)).any():
            raise ValueError("a feature index is out of range")
        if self.depths.max() > MAX_DEPTH or np.maximum(self.depths, 1).sum() > MAX_STEPS:
            raise ValueError(
                f"the trees are too deep or too many: the limit is {MAX_DEPTH:,} levels in one "
                f"tree and {MAX_STEPS:,} in all"
            )
        if np.isnan(self.thresholds).any():
            raise ValueError("a threshold is not a number")
        highest = int(self.leaves.max())
        if highest >> LEAF_BITS or not (math.isfinite(self.bias) and 0 < self.divisor < math.inf):
            raise ValueError("a leaf value is out of range")
        if not self.logistic and (self.bias or highest * len(self.sizes) > self.divisor):
            raise ValueError("a leaf value is no probability")

    def __str__(self) -> str:
        return f"{len(self.sizes):,} trees of depth up to {self.depths.max()}"

    @cached_property
    def roots(self) -> np.ndarray:
        """The first node of each tree, and the end of the last."""
        return np.concatenate([[0], np.cumsum(self.sizes, dtype=np.int64)])

    @cached_property
    def depths(self) -> np.ndarray:
        return depths(self.sizes, self.features)

    @cached_property
    def is_split(self) -> np.ndarray:
        return self.features != LEAF

    @cached_property
    def ranks(self) -> np.ndarray:
        """Each node's place among the splits, or among the leaves."""
        splits_before = np.cumsum(self.is_split, dtype=np.int32) - self.is_split
        nodes = np.arange(len(self.features), dtype=np.int32)
        return np.where(self.is_split, splits_before, nodes - splits_before)

    def left_child(self, splits: np.ndarray, trees: np.ndarray) -> np.ndarray:
        # Before it come two children for each earlier split, and one root for each tree.
        return 2 * self.ranks[splits] + trees + 1

    def compile(self, *, margins: bool = False) -> Walker | SlicedTrees:
        link = {"bias": self.bias, "divisor": self.divisor, "logistic": self.logistic > margins}
        tables = slicing.lay_out(self)
        return Walker(self, link) if tables is None else SlicedTrees(tables, self.width, link)

    def contributions(self, row: np.ndarray) -> np.ndarray:
        """How far each feature moves this row's margin from the mean of the training rows.

        A split is credited with the change in the expected leaf that its answer brings.
        """
        return contributions(self, np.ascontiguousarray(row, np.float32)) / self.divisor

    def rounded(self) -> "Trees":
        """Boosted trees with leaves so coarse that most take one byte, which is faster.

        A leaf moves by at most 0.2% of a typical tree's range. Order among leaves is kept.
        """
        highest = np.maximum.reduceat(self.leaves, first_leaves(self.sizes))
        step = float(np.quantile(highest, 0.8)) / 255
        if not self.logistic or step <= 1:
            return self
        leaves = np.rint(self.leaves / step).astype(np.uint32)
        return replace(self, leaves=leaves, divisor=self.divisor / step)

    def followed_by(self, other: "Trees") -> "Trees":
        """Boosted trees whose margin is the sum of both margins."""
        parts = (self, other)
        return boosted(
            self.width,
            *(np.concatenate([getattr(part, name) for part in parts]) for name in list(ARRAYS)[:4]),
            values=np.concatenate([part.leaves / part.divisor for part in parts]),
            bias=self.bias + other.bias,
        )

    def pack(self) -> Contents:
        meta = {name: getattr(self, name) for name in ("kind", "width", "bias", "divisor")}
        arrays = {name: getattr(self, name) for name in ARRAYS}
        return Contents(meta | {"logistic": self.logistic}, arrays)

    @classmethod
    def unpack(cls, contents: Contents) -> "Trees":
        arrays = {name: contents.array(name, dtype) for name, dtype in ARRAYS.items()}
        width, logistic = contents.field("width", int), contents.field("logistic", bool)
        bias, divisor = contents.field("bias", float), contents.field("divisor", float)
        try:
            return cls(width, **arrays, bias=bias, divisor=divisor, logistic=logistic)
        except ValueError as error:
            raise contents.damaged(str(error)) from None


def check_size(sizes: np.ndarray) -> None:
    if not 0 < len(sizes) <= MAX_STEPS:
        raise ValueError(f"a model has from 1 to {MAX_STEPS:,} trees, not {len(sizes):,}")
    if sizes.sum(dtype=np.int64) > MAX_NODES or sizes.max() > MAX_TREE_NODES:
        raise ValueError(
            f"the trees have {sizes.sum(dtype=np.int64):,} nodes, and the limit is {MAX_NODES:,} "
            f"({MAX_TREE_NODES:,} in one tree): use fewer trees or larger leaves"
        )


def first_leaves(sizes: np.ndarray) -> np.ndarray:
    counts = (sizes + 1) // 2
    return np.cumsum(counts) - counts


def boosted(
    width: int, sizes: np.ndarray, *splits: np.ndarray, values: np.ndarray, bias: float
) -> Trees:
    """Trees whose leaf `values` are log-odds that add up."""
    if not np.isfinite(values).all():
        raise ValueError("a leaf value is not a finite number")
    lowest = np.minimum.reduceat(values, first_leaves(sizes))
    values = values - np.repeat(lowest, (sizes + 1) // 2)
    divisor = ((1 << LEAF_BITS) - 1) / max(float(values.max()), 1e-9)
    leaves = np.rint(values * divisor).astype(np.uint32)
    features, thresholds, shares = splits
    bias += float(lowest.sum())
    return Trees(width, sizes, features, thresholds, shares, leaves, bias, divisor, True)


def averaged(width: int, sizes: np.ndarray, *splits: np.ndarray, values: np.ndarray) -> Trees:
    """Trees whose leaf `values` are probabilities to take the mean of."""
    one = 1 << (LEAF_BITS - 1)
    leaves = np.rint(values * one).astype(np.uint32)
    features, thresholds, shares = splits
    divisor = float(one * len(sizes))
    return Trees(width, sizes, features, thresholds, shares, leaves, 0.0, divisor, False)
