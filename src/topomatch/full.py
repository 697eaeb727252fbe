"""features="full": what the bundled model computes from a pair of names."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from topomatch import engine
from topomatch._kernels.full import FullStage
from topomatch.folding import Folder
from topomatch.full_names import FEATURES, METRICS
from topomatch.storage import Contents
from topomatch.tables import Tables, checked, require

# Sizes that full_words.pxd and full_alignment.pxd fix.
SYMBOLS = 32
WORD_BITS = 15
WORD_PROBES = 4
LATIN_STYLES = 16
STYLES = 32
ROLES = ("plain", "kind", "quality", "number", "particle")
VECTOR_WIDTH = 16
VECTOR_ROWS = 5 * 1024 + 2 * 4096


class FullFeatures:
    """Features of folded names, from tables learned on a gazetteer."""

    kind = "full"
    names = tuple(FEATURES)

    def __init__(self, tables: Tables) -> None:
        self.folder = Folder(tables)
        learned = _checked(tables)
        self.tables = {**self.folder.tables, **learned}
        self.stage = FullStage(self.folder, engine.metric_stage(METRICS), **learned)

    def __reduce__(self) -> tuple[Any, ...]:
        return FullFeatures, (self.tables,)

    def stages(self) -> Sequence[engine.Stage]:
        return [self.stage]

    def pack(self) -> Contents:
        return Contents({"names": list(self.names)}, self.tables)

    @property
    def monotone(self) -> Mapping[str, int]:
        # Only conflicts stay constrained: the new trees must be free to temper the bundled ones.
        return {name: -1 for name in FEATURES if name.endswith("_conflict")}

    @classmethod
    def unpack(cls, contents: Contents) -> "FullFeatures":
        if contents.field("names", list) != list(cls.names):
            raise contents.damaged("it lists features that this release does not compute")
        try:
            return cls(contents.arrays)
        except ValueError as error:
            raise contents.damaged(str(error)) from None


def bundled_features() -> FullFeatures:
    from topomatch.model import default_model

    features = default_model().features
    assert isinstance(features, FullFeatures)
    return features


def _checked(tables: Tables) -> dict[str, np.ndarray]:
    senses = checked(tables, "senses", np.uint64, None, 2)
    require((senses[:, 1] >> 48).max() < len(ROLES), "senses")
    slots = checked(tables, "word_slots", np.uint32, (1 << WORD_BITS) + WORD_PROBES, 2)
    require((slots[:, 1] & 0xFFFF).max() < len(senses), "word_slots")
    affixes = checked(tables, "affixes", np.uint16, None, SYMBOLS)
    require(affixes[:, 0].max() <= len(senses) and affixes[:, 1:].max() < len(affixes), "affixes")
    return {
        "senses": senses,
        "word_slots": slots,
        "affixes": affixes,
        "affix_roots": checked(tables, "affix_roots", np.uint16, STYLES, 2, below=len(affixes)),
        "style_weights": checked(tables, "style_weights", np.int16, SYMBOLS**2, LATIN_STYLES),
        "kanji": checked(tables, "kanji", np.uint64, None, 2),
        "vectors": checked(tables, "vectors", np.int16, VECTOR_ROWS, VECTOR_WIDTH),
        "style_pairs": checked(tables, "style_pairs", np.int16, STYLES**2),
    }
