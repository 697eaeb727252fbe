"""Times each kind of work through each interface, beside that interface's quickest peer.

    python bench/sweep.py [--sizes 1 100] [--work score] [--interfaces list DuckDB]

The peer computes the same metric where it has it. Otherwise it computes Jaro-Winkler alone, or in
Polars bigram Dice for a gram metric. TOPOMATCH_ISA chooses the build. All sizes take half an hour.
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from collections import deque
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from peers import PEERS, POLARS_DS, RAPIDFUZZ, Inputs, peer_call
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
WORK = {name: getattr(tm.metrics, name) for name in tm.METRICS}
WORK |= {"features": tm.features, "score": tm.score}
# One for each family of kernels.
USUAL_WORK = ["damerau_levenshtein", "jaro_winkler", "dice_bigrams", "das", "features", "score"]
SIZES = [1, 100, 10_000, 5_000_000]
POLARS_DS_SCRIPT = """
import sys, polars as pl, polars_ds
pairs = pl.scan_csv(sys.argv[1], infer_schema=False)
pairs.with_columns(score=getattr(polars_ds, sys.argv[3])("a", "b")).sink_csv(sys.argv[2])
"""


def peer_metric(work, offered):
    metric = "dice_bigrams" if work.endswith("grams") else work
    return metric if metric in offered else "jaro_winkler"


def draw(names, count):
    """Names against others near them in the gazetteer, so that some pairs are alike."""
    random = np.random.default_rng(3)
    rows = random.integers(len(names), size=count)
    others = (rows + random.geometric(0.05, size=count)) % len(names)
    return Inputs(pl.DataFrame({"a": names.gather(rows), "b": names.gather(others)}))


# Each interface takes the pairs, and gives a function from the work to our call and the peers'.
# A peer's call has a name, so that it is timed once however much work it stands beside.


def scalar(inputs):
    a, b = inputs.lists

    def each_pair(function):
        return lambda: deque(map(function, a, b), maxlen=0)

    def calls(work):
        metric = peer_metric(work, RAPIDFUZZ)
        return each_pair(WORK[work]), {metric: each_pair(RAPIDFUZZ[metric])}

    return calls


def converted(convert, inputs):
    a, b = (convert(inputs.frame[side]) for side in "ab")
    workers = -1 if len(a) > 1000 else 1  # RapidFuzz's threads cost more than they save below this

    def calls(work):
        metric = peer_metric(work, RAPIDFUZZ)
        peer = partial(process.cpdist, a, b, scorer=RAPIDFUZZ[metric], workers=workers)
        return partial(WORK[work], a, b), {metric: peer}

    return calls


def arrow(inputs):
    table = inputs.frame.to_arrow()

    def calls(work):
        metric = peer_metric(work, POLARS_DS)
        expression = POLARS_DS[metric]("a", "b", parallel=True)
        peers = {metric: lambda: pl.from_arrow(table).select(expression)}
        return partial(WORK[work], *inputs.arrow), peers

    return calls


def polars(inputs):
    def calls(work):
        metric = peer_metric(work, POLARS_DS)
        peers = {
            (peer, metric): peer_call(peer, metric, inputs)
            for peer in ("polars-ds", "polars-strsim")
            if metric in PEERS[peer]
        }
        if work == "features":
            return partial(tm.features, *inputs.frame), peers
        ours = in_polars.score if work == "score" else partial(in_polars.similarity, metric=work)
        expression = ours("a", "b")
        return lambda: inputs.frame.select(expression).to_series().to_numpy(), peers

    return calls


def duckdb(inputs):
    database = in_duckdb.register(inputs.database)

    def calls(work):
        metric = peer_metric(work, PEERS["DuckDB"])
        names = tm.PAPER_METRICS if work == "features" else [work]
        query = f"SELECT {', '.join(f'tm_{name}(a, b)' for name in names)} FROM pairs"
        peers = {metric: peer_call("DuckDB", metric, inputs)}
        return lambda: database.sql(query).fetchnumpy(), peers

    return calls


def command(inputs):
    folder = tempfile.TemporaryDirectory()
    source, target = Path(folder.name, "in.csv"), Path(folder.name, "out.csv")
    inputs.frame.write_csv(source)

    def python(*arguments):
        subprocess.run([sys.executable, *arguments], cwd=folder.name, check=True)

    def calls(work):
        # The command always runs the model; metrics are added to that.
        added = [] if work == "score" else ["--metrics", "paper" if work == "features" else work]
        ours = ["-m", "topomatch", "score", source, "-c", "a", "b", "-o", target, *added]
        function = POLARS_DS[peer_metric(work, POLARS_DS)].__name__
        peer = partial(python, "-c", POLARS_DS_SCRIPT, source, target, function)
        return partial(python, *ours), {function: peer}

    return calls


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


def measure(args):
    """Rows of work, interface, pairs, names, our seconds and the quickest peer's."""
    cities = world_cities()
    for size, kind in itertools.product(args.sizes, args.names):
        inputs = draw(cities.filter(NAMES[kind])["name"], size)
        for interface in args.interfaces:
            calls, seconds = INTERFACES[interface](inputs), {}
            for work in args.work:
                ours, peers = calls(work)
                seconds |= {name: best_seconds(peers[name]) for name in peers.keys() - seconds}
                row = work, interface, size, kind, best_seconds(ours), min(map(seconds.get, peers))
                print(*row, file=sys.stderr)
                yield row


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES)
    parser.add_argument("--work", nargs="+", choices=WORK, default=USUAL_WORK)
    parser.add_argument("--names", nargs="+", choices=NAMES, default=list(NAMES))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=list(INTERFACES))
    rows = list(measure(parser.parse_args()))
    times = pl.DataFrame(
        rows, ["work", "interface", "pairs", "names", "ours", "peer"], orient="row"
    )
    ratio = (pl.col("peer") / pl.col("ours")).round_sig_figs(2)
    ranges = times.group_by("work", "interface", "pairs", maintain_order=True).agg(
        ratio=pl.format("{}–{}", ratio.min(), ratio.max())
    )
    print(f"{tm.info()}\nThe peer's time over ours: the lowest and highest over the kinds of name")
    with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_formatting="MARKDOWN", tbl_width_chars=200):
        print(ranges.pivot("pairs", values="ratio").sort("work", maintain_order=True))


if __name__ == "__main__":
    main()
