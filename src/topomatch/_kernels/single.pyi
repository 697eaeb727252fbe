from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from topomatch.engine import Predictor, Stage

_Function = TypeVar("_Function", bound=Callable[..., Any])

class PairScorer:
    def __init__(self, stages: Sequence[Stage], predictor: Predictor | None = None) -> None: ...
    def score(self, a: object, b: object) -> float | None: ...
    def features(self, a: object, b: object, is_double: bool) -> np.ndarray | None: ...

def similarity_function(
    make_stage: Callable[[tuple[str]], Stage],
    on_columns: Callable[[Any, Any, Stage, int | None], Any],
    with_options: _Function,
) -> _Function: ...
def metric_function(name: str, similarity: Callable[..., Any]) -> Callable[..., Any]: ...
