from collections.abc import Callable, Sequence

import numpy as np

from topomatch._kernels.columns import Column
from topomatch.engine import Predictor, Stage

def run(
    a: Column,
    b: Column,
    stages: Sequence[Stage],
    predictor: Predictor | None,
    is_double: bool,
    count_threads: Callable[[], int] | None,
) -> np.ndarray: ...
def run_one(
    a: Column,
    b: Column,
    stage: Stage,
    dtype: np.dtype,
    missing: float | None,
    count_threads: Callable[[], int] | None,
) -> np.ndarray: ...
def predict(
    features: np.ndarray, predictor: Predictor, count_threads: Callable[[], int] | None
) -> np.ndarray: ...
