"""The metrics and the model as DuckDB functions."""

from collections.abc import Callable
from contextlib import suppress

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.func import FunctionNullHandling, PythonUDFType
from duckdb.sqltypes import DOUBLE, VARCHAR

import topomatch as tm
from topomatch.integrations.batches import Scorer, score_batch
from topomatch.model import Model

__all__ = ["register"]


def register(
    connection: duckdb.DuckDBPyConnection | None = None,
    *,
    model: Model | None = None,
    prefix: str = "tm_",
) -> duckdb.DuckDBPyConnection:
    """Adds `tm_score(a, b)`, and `tm_jaro_winkler(a, b)` and so on for each of `METRICS`.

    They go to `connection` or DuckDB's default one, which is returned, and replace any that were
    registered there before. Each gives a DOUBLE, or NULL where Python's gives NaN.
    """
    connection = duckdb.default_connection() if connection is None else connection
    scorers: dict[str, Scorer] = {name: getattr(tm.metrics, name) for name in tm.METRICS}
    scorers["score"] = tm.score if model is None else model.score
    for name, scorer in scorers.items():
        with suppress(duckdb.InvalidInputException):
            connection.remove_function(prefix + name)
        connection.create_function(
            prefix + name,
            _vectorised(scorer),
            [VARCHAR, VARCHAR],
            DOUBLE,
            type=PythonUDFType.ARROW,
            null_handling=FunctionNullHandling.SPECIAL,
        )
    return connection


def _vectorised(scorer: Scorer) -> Callable[[pa.ChunkedArray, pa.ChunkedArray], pa.Array]:
    def function(a: pa.ChunkedArray, b: pa.ChunkedArray) -> pa.Array:
        # DuckDB has threads of its own, and gives each 2,048 rows at a time.
        scores = score_batch(scorer, a, b, len(a), threads=1)
        valid = np.packbits(scores == scores, bitorder="little")
        return pa.Array.from_buffers(
            pa.float64(), len(scores), [pa.py_buffer(valid), pa.py_buffer(scores)]
        )

    return function
