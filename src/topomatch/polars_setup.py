"""Settings that Polars reads only as it is imported, for the processes that are ours to set up."""

import os


def prepare_polars(threads: int | None = None) -> None:
    # Polars 1 would warn of types such as GeoArrow's, and drop them from Parquet.
    os.environ.setdefault("POLARS_UNKNOWN_EXTENSION_TYPE_BEHAVIOR", "load_as_extension")
    if threads:
        os.environ.setdefault("POLARS_MAX_THREADS", str(threads))
