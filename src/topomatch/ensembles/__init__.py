"""The compiled form of a fitted learner: features in, probability out."""

from topomatch.ensembles.linear import Linear
from topomatch.ensembles.trees import Trees
from topomatch.storage import Contents

Ensemble = Trees | Linear

__all__ = ["Ensemble", "Linear", "Trees", "unpack"]


def unpack(contents: Contents) -> Ensemble:
    kind = contents.field("kind", str)
    if kind == Trees.kind:
        return Trees.unpack(contents)
    if kind == Linear.kind:
        return Linear.unpack(contents)
    raise contents.damaged(f"it holds an unknown kind of ensemble, {kind!r}")
