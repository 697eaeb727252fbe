from collections.abc import Callable
from typing import Any, TypeVar

from topomatch.engine import Stage

_Function = TypeVar("_Function", bound=Callable[..., Any])

def metric_function(
    make_stage: Callable[[], Stage], in_general: Callable[..., Any]
) -> Callable[..., Any]: ...
def similarity_function(make_stage: Callable[[str], Stage], in_general: _Function) -> _Function: ...
