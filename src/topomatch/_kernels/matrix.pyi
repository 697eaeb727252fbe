from collections.abc import Callable

import numpy as np

from topomatch._kernels.columns import Column
from topomatch._kernels.forms import FormStage

def fill(
    out: np.ndarray,
    a: Column,
    b: Column,
    form: FormStage,
    missing: float | None,
    count_threads: Callable[[], int] | None,
) -> None: ...
