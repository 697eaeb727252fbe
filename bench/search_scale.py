"""Time and peak memory of an index of the world's city names, and of ten times as many.

    python bench/search_scale.py

The extra names are the real ones with a letter added, which keeps the share of repeated names;
or the first half of one name joined to the second half of another, so that nearly all differ.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl

import topomatch as tm
from topomatch.gazetteers import world_cities

QUERIES = 2000


def enlarged(names: pl.DataFrame, times: int, *, mixed: bool) -> pl.DataFrame:
    half = pl.col("name").str.len_chars() // 2
    start, end = pl.col("name").str.head(half), pl.col("name").str.slice(half)
    copies = [
        names.select(
            pl.col("id") + copy * 10**8,
            start + (end.shuffle(copy) if mixed else end + "bdgkmprst"[copy - 1]),
        )
        for copy in range(1, times)
    ]
    return pl.concat([names, *copies])


def measure(path: str) -> None:
    names = pl.read_parquet(path)
    start = time.perf_counter()
    gazetteer = tm.Gazetteer(names["name"], names["id"])
    build = time.perf_counter() - start
    # Unlike getrusage, this does not count the memory of the parent process.
    peak = Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]
    queries = (names["name"].head(10**6).sample(QUERIES, seed=0) + "a").to_list()
    start = time.perf_counter()
    gazetteer.search(queries)
    rate = QUERIES / (time.perf_counter() - start)
    print(
        f"{len(names):,} names: {build:.2f} s, {int(peak) >> 10:,} MB, {rate:,.0f} queries a second"
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        measure(sys.argv[1])
    else:
        cities = world_cities().select("id", "name")
        with tempfile.TemporaryDirectory() as folder:
            for times, mixed in (1, False), (10, False), (10, True):
                enlarged(cities, times, mixed=mixed).write_parquet(f"{folder}/names.parquet")
                subprocess.run([sys.executable, __file__, f"{folder}/names.parquet"], check=True)
