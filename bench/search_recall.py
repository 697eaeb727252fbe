"""Prints the recall and acceptance figures of docs/search.md.

    python bench/search_recall.py [--validation] [--peers]

`--validation` uses other places, and is for choosing settings. The tables on data in ../shared
are left out if that folder is absent.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from search_task import Exhaustive, Task, Trigrams, make_task, with_folded

import topomatch as tm
from topomatch import gazetteers
from topomatch._kernels import index_build, index_search
from topomatch.model import default_model
from topomatch.search import cascade, settings

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CURVE = [{"confidence": least} for least in (0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95)]
CURVE += [{"trust_exact": True}]
PEER_NAMES = 200  # Enough to hold ten distinct places.


def table(*header: str) -> None:
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")


def row(*cells: object) -> None:
    texts = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("| " + " | ".join(texts) + " |", flush=True)


def stages(task: Task, with_peers: bool) -> None:
    gazetteer, queries = task.gazetteer(), task.queries["name"].to_list()
    index = gazetteer._index
    batch = index_search.Queries(index_build.encode(queries), index.folder.fold_all(queries))
    places, starts = gazetteer._ids[index.places], index.arrays["spelling_starts"]

    def listed(size: int, for_each_place: int) -> list[np.ndarray]:
        lists = index.searcher.shortlist(batch, cascade.ALIGNED_KEYS, size, for_each_place, 1)
        lists = lists[0][:, :, 0]
        return [
            np.concatenate([places[starts[s] : starts[s + 1]] for s in r[r >= 0]]) for r in lists
        ]

    def share(lists: list[np.ndarray]) -> float:
        return 100 * np.mean(
            [own in ids for own, ids in zip(task.queries["id"], lists, strict=True)]
        )

    size = settings.MODEL_CANDIDATES
    table("Stage", "Names kept", "Right place still there")
    row("Shared features", cascade.ALIGNED_KEYS, share(listed(10_000, 10_000)))
    row("Alignment", size, share(listed(size, size // settings.USUAL_K)))
    results = {
        "topomatch": gazetteer.search(queries).ids,
        "weights=population": task.gazetteer(weights=task.names["population"]).search(queries).ids,
        "the model alone": gazetteer.search(queries, model=default_model()).ids,
        "candidates=200": gazetteer.search(queries, candidates=200).ids,
        'metric="das"': gazetteer.search(queries, metric="das").ids,
    }
    for peer in (Exhaustive, Trigrams) if with_peers else ():
        results[peer.__name__] = peer(task).search(task.queries["folded"].to_list(), PEER_NAMES)
    table("Method", "Recall@1", "Recall@10")
    for method, ids in results.items():
        row(method, task.recall(ids, 1), task.recall(ids, 10))


def acceptance(task: Task, found: tm.search.Matches) -> tuple[float, float]:
    """Of the accepted rows, those that are right; of the listed queries, those accepted."""
    is_accepted = found.status == "accepted"
    is_right = found.ids[:, 0] == task.queries["id"].to_numpy()
    return (
        100 * is_right[is_accepted].mean(),
        100 * is_accepted[task.queries["is_listed"].to_numpy()].mean(),
    )


def wrong_accepts(task: Task, found: tm.search.Matches) -> str:
    """Their number, and how many no name could reveal: namesakes, and places within 3 km."""
    is_wrong = (found.status == "accepted") & (found.ids[:, 0] != task.queries["id"].to_numpy())
    meant, given = task.queries.filter(is_wrong), task.names[found.rows[is_wrong, 0]]
    north = meant["latitude"] - given["latitude"]
    east = (meant["longitude"] - given["longitude"]) * meant["latitude"].radians().cos()
    is_namesake = meant["folded"] == given["folded"]
    is_beside = ~is_namesake & (111.2 * (north**2 + east**2).sqrt() < 3)
    return f"{len(meant)}: {is_namesake.sum()} namesakes, {is_beside.sum()} within 3 km"


def curve(task: Task) -> None:
    gazetteer = task.gazetteer(columns=task.names.select("country"))
    table("Options", "Accepted rows that are right", "Listed queries accepted")
    for options in [{}, *CURVE]:
        found = gazetteer.search(task.queries["name"], 1, **options)
        row(options or "defaults", *acceptance(task, found))
    found = gazetteer.search(task.queries["name"], 1, where={"country": task.queries["country"]})
    row(f"filtered by country; wrong are {wrong_accepts(task, found)}", *acceptance(task, found))
    found = task.gazetteer(weights=task.names["population"]).search(task.queries["name"], 1)
    row("defaults, with weights", *acceptance(task, found))


def clean_names(names: pl.DataFrame, remainder: int) -> None:
    """Each query is a place's main name, which stays in the gazetteer unless the place goes."""
    queries = names.filter("is_main", pl.col("id") % 20 == remainder).sample(4500, seed=3)
    queries = queries.with_columns(is_listed=pl.int_range(pl.len()) % 3 > 0)
    absent = queries.filter(~pl.col("is_listed"))
    task = Task(names.join(absent, "id", "anti", maintain_order="left"), queries)
    gazetteer = task.gazetteer(columns=task.names.select("country"))
    table("Clean names", "Accepted rows that are right", "Listed queries accepted")
    for label, options in {
        "defaults": {},
        "trust_exact=True": {"trust_exact": True},
        "filtered by country": {"where": {"country": queries["country"]}},
    }.items():
        row(label, *acceptance(task, gazetteer.search(queries["name"], 1, **options)))


def other_data(label: str, task: Task, with_peers: bool) -> None:
    listed = Task(task.names, task.queries.filter("is_listed"))
    gazetteer = task.gazetteer()
    ids = gazetteer.search(listed.queries["name"]).ids
    cells = [listed.recall(ids, 1), listed.recall(ids, 10)]
    if with_peers:
        ids = Exhaustive(task).search(listed.queries["folded"].to_list(), PEER_NAMES)
        cells += [listed.recall(ids, 1), listed.recall(ids, 10)]
    found = gazetteer.search(task.queries["name"], 1)
    cells += [*acceptance(task, found), wrong_accepts(task, found)]
    row(label, len(task.names), len(task.queries), *cells)


def across_scripts(names: pl.DataFrame, remainder: int) -> Task:
    """Arabic-script queries in a gazetteer that has only the Hebrew-script names."""
    hebrew = names.filter(pl.col("name").str.contains(r"\p{Hebrew}"))
    arabic = names.filter(
        pl.col("name").str.contains(r"\p{Arabic}"), pl.col("id") % 20 == remainder
    )
    queries = arabic.unique("id", keep="first", maintain_order=True)
    queries = queries.join(hebrew, "id", "semi", maintain_order="left")
    queries = queries.with_columns(is_listed=pl.int_range(pl.len()) % 3 > 0)
    return Task(hebrew.join(queries.filter(~pl.col("is_listed")), "id", "anti"), queries)


def small(names: pl.DataFrame, remainder: int) -> Task:
    """The main names of 300 places, and an alternate name of each and of 150 others."""
    task = make_task(names, 450, remainder=remainder, absent=1 / 3, seed=2)
    return Task(task.names.filter("is_main").join(task.queries, "id", "semi"), task.queries)


def admin_names() -> None:
    import yaml

    fixture = yaml.safe_load((DATA / "hdx/adminlevel.yaml").read_text("utf-8"))
    units = pl.DataFrame(fixture["admin_info"])
    countries = dict(units["P-Code", "Location"].rows())
    names, codes = zip(*fixture["admin_name_mappings"].items(), strict=True)
    letters = {code[:2]: country for code, country in countries.items()}
    where = {"Location": [countries.get(code) or letters[code[:2]] for code in codes]}
    found = tm.Gazetteer.from_frame(units, "Name", "P-Code").search(names, where=where)
    is_right, is_accepted = found.ids == np.array(codes)[:, None], found.status == "accepted"
    table("Admin names", "Listed", "Right at 1", "Right in 10", "Accepted", "Wrongly accepted")
    counts = is_right[:, 0], is_right, is_accepted, is_accepted & ~is_right[:, 0]
    row(len(names), sum(code in countries for code in codes), *map(np.count_nonzero, counts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--validation", action="store_true")
    parser.add_argument("--peers", action="store_true")
    args = parser.parse_args()
    remainder = 10 if args.validation else 0
    world = with_folded(gazetteers.world_cities())
    stages(make_task(world, 3000, remainder=remainder), args.peers)
    curve(make_task(world, 6000, remainder=remainder, absent=1 / 3, seed=1))
    clean_names(world, remainder)
    peer = ["RapidFuzz @1", "RapidFuzz @10"] if args.peers else []
    accepted = "Accepted right", "Listed accepted", "Wrong accepts"
    table("Data", "Names", "Queries", "@1", "@10", *peer, *accepted)
    other_data("300 towns", small(world, remainder), args.peers)
    other_data("Arabic against Hebrew", across_scripts(world, remainder), args.peers)
    if DATA.is_dir():
        for label, file in ("Great Britain", "geonames/GB.zip"), ("Ireland", "gns/ei.zip"):
            names = with_folded(gazetteers.read_gazetteer(DATA / file))
            other_data(label, make_task(names, 1500, remainder=remainder, absent=1 / 3), args.peers)
        admin_names()


if __name__ == "__main__":
    main()
