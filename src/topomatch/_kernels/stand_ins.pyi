from collections.abc import Callable
from typing import Any

import numpy as np

class StandIn:
    def __init__(
        self,
        original: Callable[..., Any],
        scorers: dict[Any, Any],
        make_plan: Callable[..., Any],
        process: Callable[..., Any],
        mend: Callable[..., None],
        run: Callable[..., np.ndarray | None],
        is_matrix: bool,
    ) -> None: ...
    def __call__(self, *sides: Any, **options: Any) -> np.ndarray: ...

def map_texts(values: list[Any], function: Callable[[str], Any]) -> list[str | None] | None: ...
