"""Trains the vectors of the learned alignment."""

from itertools import chain

import numpy as np

from topomatch._kernels.full_training import Trainer
from topomatch.full import STYLES, SYMBOLS, VECTOR_ROWS, VECTOR_WIDTH, FullFeatures
from topomatch.recipe.examples import Examples

VECTOR_ONE = 32
FIRST_COST = 0.25 * 128
DECAY = 0.002
RENAMED = 0.12
NAMESAKES = 0.02
SOUND_GROUPS = ("aeiouyw", "bpfvw", "ckgqxh", "szcxj", "dt", "mn", "lr", "iyj")


def first_vectors(random: np.random.Generator) -> dict[str, np.ndarray]:
    """Vectors by which equal letters align well and similar sounds a little."""
    letters = random.normal(0, 0.12, (SYMBOLS, VECTOR_WIDTH))
    letters[:, 12:] *= 0.5
    for axis, group in enumerate(SOUND_GROUPS):
        letters[[ord(letter) - 96 for letter in group], axis] += 0.4
    letters *= VECTOR_ONE
    letters[:, -1] = FIRST_COST
    vectors = np.zeros((VECTOR_ROWS, VECTOR_WIDTH), np.int16)
    # The first rows are those for a letter and the one before it.
    vectors[: SYMBOLS**2] = np.tile(letters.round(), (SYMBOLS, 1))
    return {"vectors": vectors, "style_pairs": np.zeros(STYLES**2, np.int16)}


class AlignmentTrainer:
    """Changes the tables of `features` in place."""

    def __init__(self, features: FullFeatures) -> None:
        tables = features.tables
        self._trainer = Trainer(features.stage, tables["vectors"], tables["style_pairs"])

    def learn(self, examples: Examples, rate: float) -> float:
        """One pass; gives the mean log loss of each pair just before its step."""
        names = list(chain.from_iterable(zip(examples.a, examples.b, strict=True)))
        chars = np.frombuffer("".join([*names, " "]).encode("utf-32-le"), np.uint32)
        offsets = np.cumsum([0, *map(len, names)], dtype=np.int64)
        odds = self._trainer.learn(
            chars, offsets, examples.labels.view(np.uint8), rate, DECAY, RENAMED, NAMESAKES
        )
        is_known = ~np.isnan(odds)
        match = RENAMED + (1 - RENAMED - NAMESAKES) / (1 + np.exp(-odds[is_known]))
        return -float(np.log(np.where(examples.labels[is_known], match, 1 - match)).mean())
