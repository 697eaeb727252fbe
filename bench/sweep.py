"""Times each kind of work through each interface, beside that interface's quickest peer.

    python bench/sweep.py [--sizes 1 100] [--work score] [--interfaces list DuckDB]

The peer computes Jaro-Winkler whatever we compute, as none has our features or model.
TOPOMATCH_ISA chooses the build.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import polars_ds
from peers import RAPIDFUZZ, Inputs, peer_call
from rapidfuzz import process

import topomatch as tm
from topomatch.gazetteers import world_cities
from topomatch.integrations import duckdb as in_duckdb
from topomatch.integrations import polars as in_polars

NAMES = {
    "Latin": pl.col("name").str.contains(r"^[\p{Latin} '.-]+$"),
    "Cyrillic": pl.col("name").str.contains(r"^[\p{Cyrillic} -]+$"),
    "CJK": pl.col("name").str.contains(r"^[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]+$"),
    "long": pl.col("name").str.contains(r"\S+ \S+ \S+") & (pl.col("name").str.len_chars() > 24),
}
WORK = {
    "jaro_winkler": tm.metrics.jaro_winkler,
    "das": tm.metrics.das,
    "features": tm.features,
    "score": tm.score,
}
SIZES = [1, 100, 10_000, 5_000_000]
MOST_SCALAR_CALLS = 10_000
POLARS_DS_SCRIPT = """
import sys, polars as pl, polars_ds
pairs = pl.scan_csv(sys.argv[1], infer_schema=False)
pairs.with_columns(score=polars_ds.str_jw("a", "b")).sink_csv(sys.argv[2])
"""
cpdist = partial(process.cpdist, scorer=RAPIDFUZZ["jaro_winkler"])


def draw(names, count):
    """Names against others near them in the gazetteer, so that some pairs are alike."""
    random = np.random.default_rng(3)
    rows = random.integers(len(names), size=count)
    others = (rows + random.geometric(0.05, size=count)) % len(names)
    return Inputs(pl.DataFrame({"a": names.gather(rows), "b": names.gather(others)}))


# Each interface gives our call and the peers' calls, or None if it does not offer the work.


def scalar(work, inputs):
    if inputs.frame.height > MOST_SCALAR_CALLS:
        return None
    a, b = inputs.lists
    return lambda: list(map(WORK[work], a, b)), [lambda: list(map(RAPIDFUZZ["jaro_winkler"], a, b))]


def converted(convert, work, inputs):
    a, b = (convert(inputs.frame[side]) for side in "ab")
    workers = -1 if len(a) > 1000 else 1  # RapidFuzz's threads cost more than they save below this
    return partial(WORK[work], a, b), [partial(cpdist, a, b, workers=workers)]


def arrow(work, inputs):
    expression = polars_ds.str_jw("a", "b", parallel=True)
    table = inputs.frame.to_arrow()
    return partial(WORK[work], *inputs.arrow), [lambda: pl.from_arrow(table).select(expression)]


def polars(work, inputs):
    peers = [peer_call(peer, "jaro_winkler", inputs) for peer in ("polars-ds", "polars-strsim")]
    if work == "features":
        return partial(tm.features, *inputs.frame), peers
    ours = in_polars.score("a", "b") if work == "score" else in_polars.similarity("a", "b", work)
    return lambda: inputs.frame.select(ours).to_series().to_numpy(), peers


def duckdb(work, inputs):
    if work == "features":
        return None
    database, query = in_duckdb.register(inputs.database), f"SELECT tm_{work}(a, b) FROM pairs"
    return lambda: database.sql(query).fetchnumpy(), [peer_call("DuckDB", "jaro_winkler", inputs)]


def command(work, inputs):
    if work != "score":
        return None
    folder = tempfile.TemporaryDirectory()
    source, target = Path(folder.name, "in.csv"), Path(folder.name, "out.csv")
    inputs.frame.write_csv(source)

    def python(*arguments):
        subprocess.run([sys.executable, *arguments], cwd=folder.name, check=True)

    ours = partial(python, "-m", "topomatch", "score", source, "-c", "a", "b", "-o", target)
    return ours, [partial(python, "-c", POLARS_DS_SCRIPT, source, target)]


INTERFACES = {
    "scalar": scalar,
    "list": partial(converted, pl.Series.to_list),
    "NumPy": partial(converted, pl.Series.to_numpy),
    "Arrow": arrow,
    "pandas": partial(converted, lambda series: series.to_pandas().astype("str")),
    "Polars": polars,
    "DuckDB": duckdb,
    "command": command,
}


def best_seconds(call):
    """The best of as many calls as fit in 30 ms, after a first that counts only if it is long."""
    times = []
    while len(times) < 2 or sum(times[1:]) < 0.03:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
        if times[0] > 0.2:
            break
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--work", nargs="+", choices=WORK, default=list(WORK))
    parser.add_argument("--names", nargs="+", choices=NAMES, default=list(NAMES))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    args = parser.parse_args()
    cities, rows = world_cities(), []
    for kind in args.names:
        for size in args.sizes:
            inputs = draw(cities.filter(NAMES[kind])["name"], size)
            for interface in args.interfaces:
                peer = None
                for work in args.work:
                    if calls := INTERFACES[interface](work, inputs):
                        peer = peer or min(map(best_seconds, calls[1]))
                        ours = best_seconds(calls[0])
                        rows.append((work, interface, size, kind, ours * 1e6, peer * 1e6))
    times = pl.DataFrame(
        rows, ["work", "interface", "pairs", "names", "ours", "peer"], orient="row"
    )
    ratios = times.with_columns(ratio=(pl.col("peer") / pl.col("ours")).round_sig_figs(2))
    ratios = ratios.with_columns(pl.col("ours", "peer").mean().over("work", "interface", "pairs"))
    print(f"{tm.info()}\nMean microseconds a call, then the peer's time over ours for each kind")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_formatting="MARKDOWN", tbl_width_chars=200):
        table = ratios.pivot("names", values="ratio").sort("work", "interface", "pairs")
        print(table.with_columns(pl.col("ours", "peer").round(1)))


if __name__ == "__main__":
    main()
