from collections.abc import Callable
from typing import Any, TypeVar

from topomatch.engine import Stage

_Function = TypeVar("_Function", bound=Callable[..., Any])

def similarity_function(
    make_stage: Callable[[tuple[str]], Stage],
    on_columns: Callable[[Any, Any, Stage, int | None], Any],
    with_options: _Function,
) -> _Function: ...
def metric_function(name: str, similarity: Callable[..., Any]) -> Callable[..., Any]: ...
