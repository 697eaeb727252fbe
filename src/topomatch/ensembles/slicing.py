"""Lays out shallow trees for the bit-sliced kernel, whose source explains the tables."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from topomatch._kernels.sliced_trees import CAN_SHUFFLE, GROUP_TREES

if TYPE_CHECKING:
    from topomatch.ensembles.trees import Trees

MIN_DEPTH, MAX_DEPTH = 3, 12
MAX_TESTS = 65_535
# Past this depth a tree reads so many masks that they must fit in the cache.
SHALLOW_DEPTH, MAX_DEEP_TESTS = 8, 16_384
MAX_PADDED_LEAVES = 1 << 22
MAX_SHUFFLES = 12  # for one tree; beyond it, plain look-ups are faster
LADDER_SIZE = 255
SHORT_LADDER = 16  # trying every threshold is faster than a search
LADDER = np.dtype(
    [(name, np.int32) for name in ("feature", "size", "thresholds", "cells", "last_cell", "steps")]
    + [("low", np.float32), ("scale", np.float32)]
)


@dataclass(frozen=True)
class Tables:
    ladders: np.ndarray
    thresholds: np.ndarray
    cells: np.ndarray
    groups: np.ndarray
    tests: np.ndarray
    leaves: np.ndarray
    shuffles: np.ndarray


def lay_out(trees: "Trees") -> Tables | None:
    """None where the trees are too deep, or too varied in their tests, to gain from slicing."""
    depths = np.maximum(trees.depths, MIN_DEPTH)
    if depths.max() > MAX_DEPTH or (1 << depths).sum() > MAX_PADDED_LEAVES:
        return None
    split_features = trees.features[trees.is_split]
    masks = np.zeros(len(split_features), np.uint16)
    columns, first_mask = {}, 1
    for feature in np.flatnonzero(np.bincount(split_features)).tolist():
        splits = np.flatnonzero(split_features == feature)
        columns[feature], rungs = np.unique(trees.thresholds[splits], return_inverse=True)
        masks[splits] = first_mask + rungs
        first_mask += len(columns[feature])
        if first_mask > (MAX_DEEP_TESTS if depths.max() > SHALLOW_DEPTH else MAX_TESTS):
            return None
    return Tables(*_ladders(columns), *_groups(trees, depths, masks)) if columns else None


def _ladders(columns: dict[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    ladders, all_thresholds, all_cells = [], [], []
    threshold_count = cell_count = 0
    for feature, column in columns.items():
        for start in range(0, len(column), LADDER_SIZE):
            thresholds = column[start : start + LADDER_SIZE]
            cells, steps, low, scale = _cells(thresholds)
            size, last_cell = len(thresholds), len(cells) - 1
            ladders.append(
                (feature, size, threshold_count, cell_count, last_cell, steps, low, scale)
            )
            all_thresholds += [thresholds, np.full(4 << steps, np.inf, np.float32)]
            all_cells.append(cells)
            threshold_count += size + (4 << steps)
            cell_count += len(cells)
    return np.array(ladders, LADDER), np.concatenate(all_thresholds), np.concatenate(all_cells)


def _cells(thresholds: np.ndarray) -> tuple[np.ndarray, int, float, float]:
    """Cuts the feature's range into equal cells, so that few thresholds share one.

    The kernel finds a value's cell by the same float32 arithmetic, which keeps order.
    """
    low, span = thresholds[0], float(thresholds[-1]) - float(thresholds[0])
    if len(thresholds) <= SHORT_LADDER or not 1e-30 < span < 1e30:
        return np.zeros(1, np.uint8), 0, 0, 0
    choices = []
    for count in (256, 1024, 4096):
        scale = np.float32(count / span)
        cells = np.minimum((thresholds - low) * scale, count - 1).astype(np.intp)
        crowds = np.bincount(cells, minlength=count)
        choices.append((crowds, int(crowds.max()).bit_length(), float(scale)))
    crowds, steps, best_scale = min(choices, key=lambda choice: choice[1])
    return (np.cumsum(crowds) - crowds).astype(np.uint8), steps, low, best_scale


def _groups(trees: "Trees", depths: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, ...]:
    groups, all_tests, all_leaves, all_shuffles = [], [], [], []
    test_count = shuffle_count = 0
    for depth in np.flatnonzero(np.bincount(depths)).tolist():
        levels, leaves = _padded(trees, np.flatnonzero(depths == depth), depth, masks)
        highest = leaves.max(axis=1)
        leaf_bytes = 1 + (highest >= 1 << 8).astype(int) + (highest >= 1 << 16)
        leaf_bytes *= CAN_SHUFFLE & (leaf_bytes << depth <= 16 * MAX_SHUFFLES)
        for size in range(4):
            alike = np.flatnonzero(leaf_bytes == size)
            for start in range(0, len(alike), GROUP_TREES):
                members = alike[start : start + GROUP_TREES]
                groups.append((len(members), depth, size, test_count, shuffle_count))
                all_tests.append(np.concatenate([level[members].ravel() for level in levels]))
                all_leaves.append(leaves[members].ravel())
                all_shuffles.append(_shuffle_tables(leaves[members], size))
                test_count += len(all_tests[-1])
                shuffle_count += len(all_shuffles[-1])
    return np.array(groups, np.int32), *map(np.concatenate, (all_tests, all_leaves, all_shuffles))


def _padded(
    trees: "Trees", chosen: np.ndarray, depth: int, masks: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """The masks by level, and leaves, of full trees. Under an early leaf, every row goes left."""
    nodes = trees.roots[chosen, None]
    levels = [np.zeros_like(nodes, np.uint16)]  # the numbers below the first root go unused
    for _ in range(depth):
        is_split = trees.is_split[nodes]
        levels.append(masks[trees.ranks[nodes] * is_split] * is_split)
        left = np.where(is_split, trees.left_child(nodes, chosen[:, None]), nodes)
        nodes = np.stack([left, left + is_split], axis=2).reshape(len(chosen), -1)
    return levels, trees.leaves[trees.ranks[nodes]]


def _shuffle_tables(leaves: np.ndarray, leaf_bytes: int) -> np.ndarray:
    if leaf_bytes == 0:
        return np.empty(0, np.uint8)
    blocks = np.tile(leaves, 2) if leaves.shape[1] < 16 else leaves.copy()
    blocks[:, 16:] ^= leaves[:, :-16]
    return np.stack([blocks >> 8 * byte for byte in range(leaf_bytes)]).astype(np.uint8).ravel()
