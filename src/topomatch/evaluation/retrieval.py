"""The study of Kılınç (2016): which measure best finds a place's other names."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from topomatch import engine, training
from topomatch.columns import as_column
from topomatch.evaluation.classification import BUNDLED_NOTE
from topomatch.evaluation.dataset import as_names, has_name
from topomatch.evaluation.ranking import RECALLS, Ranking, count_ahead
from topomatch.evaluation.study import Progress, Study, Table
from topomatch.model import Model, default_model

METRICS = (
    *("das", "levenshtein", "permuted_jaro_winkler"),
    *("monge_elkan", "dice_bigrams", "jaccard_tokens"),
)
IRRELEVANT = 5
CUTOFFS = {"paper": 1, "hard": 10}
PAPER_VALUES = {"t": 0.202, "k": 0.8}
GRID_STEPS = (25, 5, 2)  # in hundredths, as in the paper's three runs
HARD_PAIRS = 20_000_000  # the comparisons that the default number of queries aims at
PROTOCOLS = {
    "paper": "Five irrelevant names a query",
    "hard": "The whole gazetteer as the collection",
}


@dataclass(frozen=True)
class RetrievalStudy(Study):
    """What `evaluate_retrieval` found."""

    results: pl.DataFrame  # a row for each protocol and method
    curves: pl.DataFrame  # the same, at eleven levels of recall
    grid: pl.DataFrame  # a row for each value that the search for DAS's t and k tried
    best: dict[str, float]  # the t and k that it ended on
    statistics: dict[str, int]

    def tables(self) -> list[Table]:
        return list(_tables(self))

    def figures(self) -> dict[str, list[Any]]:
        from topomatch.evaluation.plots import retrieval_figures

        return retrieval_figures(self, PROTOCOLS)


class Collection:
    """A gazetteer's names. A query is a place's first name, and the rest of its names follow it."""

    def __init__(self, names: Any, ids: Any) -> None:
        names = as_names(names)
        if len(names) != len(ids):
            raise ValueError(f"there are {len(names):,} names but {len(ids):,} ids")
        frame = (
            pl.DataFrame({"name": names, "id": pl.Series(ids, nan_to_null=True)})
            .with_row_index()
            .filter(has_name("name"), pl.col("id").is_not_null())
            .unique(["id", "name"], keep="first", maintain_order=True)
            .sort(pl.col("index").min().over("id"), "index")
        )
        self.places = np.flatnonzero(frame["id"].is_first_distinct().to_numpy())
        others = np.diff(self.places, append=frame.height) - 1
        self.queries, self.sizes = self.places[others > 0], others[others > 0]
        if not len(self.queries) or len(self.places) < 2:
            raise ValueError(
                "the gazetteer needs two or more places, and one with an alternate name: "
                "rows that share an id are one place"
            )
        # These two are the letters that Polars lowers otherwise than DAS does.
        lower = frame["name"].str.replace_many(["İ", "Σ"], ["i", "σ"]).str.to_lowercase()
        self.initials = lower.str.extract(r"([\p{L}\p{N}])").rank("dense").to_numpy()
        self.names, self.lower = as_column(frame["name"]), as_column(lower)

    def irrelevant(self, random: np.random.Generator) -> np.ndarray:
        """For each query, other places' names whose initials differ from its own and each other."""
        pool = self.places[np.argsort(self.initials[self.places], kind="stable")]
        counts = np.bincount(self.initials[pool])
        starts = np.cumsum(counts) - counts
        rows = self.queries[:, None]
        for _ in range(min(IRRELEVANT, int(np.count_nonzero(counts)) - 1)):
            used = np.sort(self.initials[rows], axis=1)
            # Draw among the names that are left, then step over each initial that is taken.
            at = random.integers(len(pool) - counts[used].sum(axis=1))
            for initial in used.T:
                at += counts[initial] * (at >= starts[initial])
            rows = np.column_stack([rows, pool[at]])
        return rows[:, 1:]


def evaluate_retrieval(
    names: Any,
    ids: Any,
    *,
    models: Mapping[str, Model] | None = None,
    queries: int | None = None,
    cutoff: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> RetrievalStudy:
    """Compares DAS, its five baselines and models (by default, the bundled one) on a gazetteer.

    Rows that share an id are one place. Its first name is a query, and its others are relevant.
    `queries` is how many are drawn for the hard protocol: by default from 100 to 1,000, by size.
    `cutoff` is the rank within which CRTN counts a query: by default 1, and 10 when hard.
    """
    report = progress or (lambda fraction, step: None)
    training.check_seed(seed)
    for name, value in (("queries", queries), ("cutoff", cutoff)):
        if value is not None and value < 1:
            raise ValueError(f"{name} must be at least 1, not {value}")
    collection, random = Collection(names, ids), np.random.default_rng(seed)
    models = {"bundled": default_model()} if models is None else models
    stages = [engine.metric_stage(METRICS)]

    def score(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        lower, typed = collection.lower, collection.names
        columns = [engine.run(lower.take(a), lower.take(b), stages, threads=threads).T]
        columns += [
            each.score(typed.take(a), typed.take(b), threads=threads) for each in models.values()
        ]
        return np.nan_to_num(np.vstack(columns), copy=False, nan=-1)

    report(0, "the paper's protocol")
    irrelevant = collection.irrelevant(random)
    rankings = {"paper": _paper_rankings(collection, irrelevant, score)}

    def das_map(**parameters: float) -> float:
        das, lower = [engine.metric_stage(["das"], **parameters)], collection.lower
        (ranking,) = _paper_rankings(
            collection,
            irrelevant,
            lambda a, b: engine.run(lower.take(a), lower.take(b), das, threads=threads).T,
        )
        return float(ranking.average_precisions().mean())

    report(0.05, "grid search")
    grid = pl.concat(grid_search(parameter, das_map) for parameter in PAPER_VALUES)

    count = queries or int(np.clip(HARD_PAIRS // len(collection.names), 100, 1000))
    chosen = np.sort(random.permutation(len(collection.queries))[:count])
    rankings["hard"] = _hard_rankings(collection, chosen, score, report)

    results, curves = [], []
    for protocol, found in rankings.items():
        for method, ranking in zip([*METRICS, *models], found, strict=True):
            key, within = {"protocol": protocol, "method": method}, cutoff or CUTOFFS[protocol]
            precisions = ranking.average_precisions()
            results.append(
                {
                    **key,
                    "map": precisions.mean(),
                    "standard_error": precisions.std() / np.sqrt(len(precisions)),
                    "crtn": ranking.retrieved(within),
                    "cutoff": within,
                    "queries": len(precisions),
                }
            )
            curves.append(pl.DataFrame({**key, "recall": RECALLS, "precision": ranking.curve()}))
    return RetrievalStudy(
        results=pl.DataFrame(results),
        curves=pl.concat(curves),
        grid=grid,
        best=dict(grid.filter("best", run=len(GRID_STEPS))["parameter", "value"].iter_rows()),
        statistics={
            "places": len(collection.places),
            "names": len(collection.names),
            "queries": len(collection.queries),
            "alternate_names": int(collection.sizes.sum()),
            "irrelevant_names_a_query": irrelevant.shape[1],
        },
    )


# From two arrays of rows to their scores, a row for each method.
Scorer = Callable[[np.ndarray, np.ndarray], np.ndarray]


def _paper_rankings(collection: Collection, irrelevant: np.ndarray, score: Scorer) -> list[Ranking]:
    queries, sizes = collection.queries, collection.sizes
    owner = np.repeat(np.arange(len(queries)), sizes)
    alternates = np.setdiff1d(np.arange(len(collection.names)), collection.places, True)
    relevant = score(queries[owner], alternates)
    ahead = np.zeros(relevant.shape, np.int64)
    for column in irrelevant.T:
        ahead += score(queries, np.ascontiguousarray(column))[:, owner] >= relevant
    return [Ranking(sizes, counts) for counts in ahead]


def _hard_rankings(
    collection: Collection, chosen: np.ndarray, score: Scorer, report: Progress
) -> list[Ranking]:
    everything, ahead = np.arange(len(collection.names)), []
    sizes = collection.sizes[chosen]
    for done, (query, size) in enumerate(zip(collection.queries[chosen], sizes, strict=True)):
        report(0.1 + 0.9 * done / len(chosen), "the hard protocol")
        scores = score(np.full(len(everything), query), everything)
        relevant = scores[:, query + 1 : query + 1 + size].copy()
        scores[:, query : query + 1 + size] = -np.inf
        ahead.append(list(map(count_ahead, relevant, scores)))
    return [Ranking(sizes, counts) for counts in np.hstack(ahead)]


def grid_search(parameter: str, measure: Callable[..., float]) -> pl.DataFrame:
    """Three runs of five points, each finer than the last and around its best point.

    A tie goes to the point nearest the paper's value.
    """
    rows, centre = [], 50
    for run, step in enumerate(GRID_STEPS, 1):
        first = min(max(centre - 2 * step, 0), 100 - 4 * step)
        found = {
            at: measure(**{parameter: at / 100}) for at in range(first, first + 5 * step, step)
        }
        centre = max(found, key=lambda at: (found[at], -abs(at / 100 - PAPER_VALUES[parameter])))
        rows += [(parameter, run, at / 100, value, at == centre) for at, value in found.items()]
    return pl.DataFrame(rows, ["parameter", "run", "value", "map", "best"], orient="row")


def _tables(study: RetrievalStudy) -> Iterator[Table]:
    for protocol, title in PROTOCOLS.items():
        rows = study.results.filter(protocol=protocol)
        note = (
            f"{rows['queries'][0]:,} queries. CRTN counts those with an alternate name in the top "
            f"{rows['cutoff'][0]}. Metrics see lower-cased names, and irrelevant names win ties."
        )
        if protocol == "hard":
            note += " Another place with the same name is irrelevant."
        elif (fewer := study.statistics["irrelevant_names_a_query"]) < IRRELEVANT:
            note += f" The names have so few initials that a query gets only {fewer}."
        if protocol == "paper" and "bundled" in rows["method"]:
            note += f" {BUNDLED_NOTE}."
        yield Table(title, rows.select("method", "map", "standard_error", "crtn"), note)
    note = (
        f"With five irrelevant names a query, the search ends on t = {study.best['t']:g} (the "
        f"paper has 0.202) and k = {study.best['k']:g} (0.8). The other parameter is the paper's."
    )
    runs = study.grid.group_by("parameter", "run", maintain_order=True).agg(
        pl.col("value").cast(pl.String).str.join(", ").alias("tried"),
        pl.col("value", "map").filter("best").first(),
    )
    yield Table("Grid search for DAS", runs.rename({"value": "best"}), note)
    names = [name.replace("_", " ") for name in study.statistics]
    yield Table("The data", pl.DataFrame({"statistic": names, "value": study.statistics.values()}))
