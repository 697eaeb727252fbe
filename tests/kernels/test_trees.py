"""The tree kernels against a walk in Python."""

from dataclasses import replace

import numpy as np
import pytest

from topomatch import engine
from topomatch._kernels.sliced_trees import SlicedTrees
from topomatch._kernels.trees import Walker
from topomatch.ensembles import trees as module
from topomatch.ensembles.trees import LEAF, Trees

WIDTH = 6
EXTREMES = np.array([-np.inf, -3e38, -1, -1e-45, -0.0, 0, 1e-45, 1, 3e38, np.inf], np.float32)


def random_values(random, count):
    """A column each for few, many, crowded, extreme, whole and tiny values."""
    columns = [
        random.integers(3, size=count),
        random.normal(size=count),
        random.random(count) ** 12,
        random.choice(EXTREMES, count),
        random.integers(100, size=count),
        np.where(random.random(count) < 0.1, random.choice(EXTREMES, count), random.random(count)),
    ]
    return np.column_stack(columns).astype(np.float32)


def random_trees(random, count, depth, fullness=0.9):
    sizes, features, leaves = [], [], []
    for _ in range(count):
        nodes, level, bits = 0, 1, random.choice([3, 8, 9, 16, 24])
        for remaining in range(random.choice([depth, depth, random.integers(depth + 1)]), -1, -1):
            splits = (random.random(level) < fullness) & (remaining > 0)
            features += np.where(splits, random.integers(WIDTH, size=level), LEAF).tolist()
            leaves += random.integers(1 << bits, size=level - splits.sum()).tolist()
            nodes, level = nodes + level, 2 * splits.sum()
        sizes.append(nodes)
    features = np.array(features, np.uint8)
    used = features[features != LEAF]
    thresholds = random_values(random, len(used))[np.arange(len(used)), used]
    shares = random.integers(256, size=len(used), dtype=np.uint8)
    sizes, leaves = np.array(sizes, np.int32), np.array(leaves, np.uint32)
    return Trees(WIDTH, sizes, features, thresholds, shares, leaves, 0.0, 1.0, True)


def slow_sums(trees, matrix):
    thresholds, leaves = iter(trees.thresholds), iter(trees.leaves)
    sums = np.zeros(len(matrix))
    for features in np.split(trees.features, trees.roots[1:-1]):
        queue = [np.arange(len(matrix))]
        for feature in features:
            rows = queue.pop(0)
            if feature == LEAF:
                sums[rows] += next(leaves)
            else:
                right = matrix[rows, feature] > next(thresholds)
                queue += [rows[~right], rows[right]]
    return sums


@pytest.mark.parametrize(
    ("count", "depth", "fullness"),
    [
        *((40, depth, 0.9) for depth in range(11)),
        *[(1, 6, 1), (700, 4, 0.9), (300, 6, 0.8), (30, 40, 0.55), (3, 13, 1)],
        *[(2, 12, 1), (40, 11, 0.8), (40, 12, 0.75), (300, 10, 0.6)],
    ],
)
def test_sums_are_exact_in_batches_of_any_size(count, depth, fullness):
    random = np.random.default_rng(count + depth)
    trees = random_trees(random, count, depth, fullness)
    matrix = random_values(random, 1100)
    for feature, threshold in zip(trees.features[trees.is_split], trees.thresholds, strict=True):
        matrix[random.integers(len(matrix)), feature] = threshold
    predictor, expected = trees.compile(margins=True), slow_sums(trees, matrix)
    assert isinstance(predictor, SlicedTrees if 0 < trees.depths.max() <= 12 else Walker)
    for rows in (0, 1, 7, 16, 17, 127, 129, 256, 257, 512, 1100):
        np.testing.assert_array_equal(engine.predict(matrix[:rows], predictor), expected[:rows])


@pytest.mark.parametrize("leaf", [255, 2**16 - 1, 2**24 - 1])
def test_the_largest_leaves_do_not_overflow(leaf):
    random = np.random.default_rng(0)
    trees = random_trees(random, 1000, 3)
    trees = replace(trees, leaves=np.full_like(trees.leaves, leaf))
    sums = engine.predict(random_values(random, 100), trees.compile(margins=True))
    assert (sums == 1000 * leaf).all()


@pytest.mark.parametrize("depth", [4, 12])
def test_a_nan_spoils_only_its_own_row(depth):
    random = np.random.default_rng(1)
    trees, matrix = random_trees(random, 20, depth), random_values(random, 100)
    expected = slow_sums(trees, matrix)
    matrix[np.arange(WIDTH), np.arange(WIDTH)] = expected[:WIDTH] = np.nan
    np.testing.assert_array_equal(engine.predict(matrix, trees.compile(margins=True)), expected)


def test_contributions_add_up_to_the_margin():
    random = np.random.default_rng(2)
    trees, matrix = random_trees(random, 30, 7), random_values(random, 20)
    rest = slow_sums(trees, matrix) - [trees.contributions(row).sum() for row in matrix]
    np.testing.assert_allclose(rest, rest[0])


def test_joined_trees_add_their_margins():
    random = np.random.default_rng(3)
    first = replace(random_trees(random, 9, 5), bias=0.25, divisor=2.0**24)
    second = replace(random_trees(random, 7, 3), bias=-2.0, divisor=3e7)
    matrix = random_values(random, 50)
    x, y, both = (
        engine.predict(matrix, trees.compile(margins=True))
        for trees in (first, second, first.followed_by(second))
    )
    np.testing.assert_allclose(both, x + y, atol=1e-6)


def test_limits(monkeypatch):
    trees = random_trees(np.random.default_rng(4), 10, 5, fullness=1)
    for limit, value, message in [
        ("MAX_NODES", 20, "nodes, and the limit is 20"),
        ("MAX_DEPTH", 4, "too deep"),
        ("MAX_STEPS", 11, "too deep or too many"),
    ]:
        with monkeypatch.context() as patch, pytest.raises(ValueError, match=message):
            patch.setattr(module, limit, value)
            replace(trees)
