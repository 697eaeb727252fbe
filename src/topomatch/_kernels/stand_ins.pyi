from collections.abc import Callable
from typing import Any

import numpy as np

def stand_in(
    original: Callable[..., Any],
    scorers: dict[Any, Any],
    make_plan: Callable[..., Any],
    as_column: Callable[[Any], Any],
    process: Callable[..., Any],
    run: Callable[..., np.ndarray | None],
    is_matrix: bool,
) -> Callable[..., np.ndarray]: ...
def map_texts(values: list[Any], function: Callable[[str], Any]) -> list[str | None] | None: ...
