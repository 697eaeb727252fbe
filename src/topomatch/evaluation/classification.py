"""The study of Santos et al. (2018): which method best tells matching pairs from others."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl

import topomatch
from topomatch import training
from topomatch.evaluation import dataset, methods, thresholds
from topomatch.evaluation.methods import FOLDS, LEARNERS, Bench, Trial
from topomatch.evaluation.quality import MEASURES, Outcomes
from topomatch.evaluation.study import Progress, Study, Table
from topomatch.model import Model, default_model

TRAIN_ROWS = 50_000
EXAMPLES = 5  # of each kind of decision
SHOWN_GROUPS = 12
MAX_GROUPS = 300  # of one kind, which covers every country

BUNDLED_NOTE = (
    "The bundled model was trained on the GeoNames cities whose id is not divisible by 10, "
    "so names of those places flatter it"
)


@dataclass(frozen=True)
class PairStudy(Study):
    """What `evaluate_pairs` found. Accuracy, precision, recall and F1 are fractions."""

    results: pl.DataFrame  # a row for each method, at its best threshold
    test_results: pl.DataFrame | None  # the same on the test pairs
    sweep: pl.DataFrame  # a row for each metric and threshold
    importances: pl.DataFrame  # a row for each learner and feature
    breakdown: pl.DataFrame  # a row for each group of pairs and main method
    statistics: dict[str, float]
    distributions: pl.DataFrame
    examples: pl.DataFrame
    train_rows: int  # the most pairs that a learner saw in cross-validation

    def tables(self) -> list[Table]:
        return list(_tables(self))

    def figures(self) -> dict[str, list[Any]]:
        from topomatch.evaluation.plots import pair_figures

        return pair_figures(self)


def evaluate_pairs(
    a: Any,
    b: Any,
    labels: Any,
    *,
    countries: Any = None,
    test: tuple[Any, Any, Any] | None = None,
    metrics: Sequence[str] = topomatch.METRICS,
    learners: Sequence[str] = LEARNERS,
    models: Mapping[str, Model] | None = None,
    paper_sizes: bool = False,
    train_rows: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    progress: Progress | None = None,
) -> PairStudy:
    """Compares metrics, learners and ready models (by default, the bundled one) on these pairs.

    `test` is another (a, b, labels), decided by thresholds and learners fitted on the first.
    A learner trains on at most `train_rows` pairs: 50,000, or all with `paper_sizes`.
    """
    report = progress or (lambda fraction, step: None)
    metrics, learners = _distinct(metrics), _distinct(learners)
    for learner in learners:
        training.check_learner(learner)
    training.check_seed(seed)
    if train_rows is not None and train_rows < training.MIN_ROWS:
        raise ValueError(f"a learner needs {training.MIN_ROWS} rows to train on, not {train_rows}")
    pairs = dataset.labelled_frame(a, b, labels, countries)
    labels = pairs["label"].to_numpy()
    if learners or labels.all() or not labels.any():
        training.check_classes(labels, FOLDS)
    test_pairs = None if test is None else dataset.labelled_frame(*test)
    train_rows = train_rows or (pairs.height if paper_sizes else TRAIN_ROWS)
    bench = Bench(pairs, test_pairs, train_rows, seed, threads)
    models = {"bundled": default_model()} if models is None else models
    jobs = {
        recipe.name: partial(bench.cross_validate, recipe)
        for recipe in methods.recipes(learners, paper_sizes)
    }
    if taken := set(models) & {*jobs, *metrics}:
        raise ValueError(f"a model may not be called {taken.pop()!r}, as another method is")
    jobs |= {name: partial(bench.apply, model) for name, model in models.items()}

    report(0, "thresholds")
    curves = thresholds.sweep(pairs["name_a"], pairs["name_b"], labels, metrics, threads=threads)
    best = thresholds.best(curves)
    seconds = [bench.seconds(partial(topomatch.similarity, metric=name)) for name in metrics]
    rows = [best.with_columns(seconds_per_50k=pl.Series(seconds))]
    test_rows = []
    if test_pairs is not None:
        test_a, test_b, test_labels = test_pairs["name_a", "name_b", "label"]
        tested = thresholds.sweep(test_a, test_b, test_labels, metrics, threads=threads)
        test_rows = [tested.join(best, ["method", "threshold"], "semi", maintain_order="left")]

    top, threshold = best.sort("accuracy", descending=True, maintain_order=True).row(0)[:2]
    scores = topomatch.similarity(pairs["name_a"], pairs["name_b"], top, threads=threads)
    decisions = {top: scores >= threshold}
    shown = top, scores  # the method whose decisions serve as examples
    importances = []
    for done, (name, job) in enumerate(jobs.items(), 1):
        report(done / (len(jobs) + 2), name)
        trial: Trial = job()
        rows.append(_row(name, labels, trial.scores).with_columns(seconds_per_50k=trial.seconds))
        if test_pairs is not None and trial.test_scores is not None:
            test_rows.append(_row(name, test_pairs["label"].to_numpy(), trial.test_scores))
        if not name.endswith("_no_permuted"):
            decisions[name] = trial.scores >= 0.5
            importances += [(name, *item) for item in (trial.importances or {}).items()]
            if shown[0] != "random_forest":
                shown = name, trial.scores

    report(1 - 1 / (len(jobs) + 2), "statistics")
    pairs = dataset.annotate(pairs, threads)
    return PairStudy(
        results=pl.concat(rows),
        test_results=pl.concat(test_rows) if test_rows else None,
        sweep=curves,
        importances=pl.DataFrame(
            importances, {"method": str, "feature": str, "importance": float}, orient="row"
        ),
        breakdown=_breakdown(pairs, Outcomes(labels, decisions)),
        statistics=dataset.statistics(pairs),
        distributions=dataset.distributions(pairs),
        examples=_examples(pairs, *shown, decisions[shown[0]], seed),
        train_rows=min(train_rows, -(-pairs.height // FOLDS)) if learners else 0,
    )


def _distinct(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(dict.fromkeys(names))


def _row(name: str, labels: np.ndarray, scores: np.ndarray) -> pl.DataFrame:
    quality = Outcomes(labels, {name: scores >= 0.5}).quality()
    return quality.select("method", pl.lit(0.5).alias("threshold"), *MEASURES)


def _breakdown(pairs: pl.DataFrame, outcomes: Outcomes) -> pl.DataFrame:
    groups = dataset.groups(pairs).filter(pl.int_range(pl.len()).over("by") < MAX_GROUPS)
    return pl.concat(
        outcomes.quality(rows.to_numpy()).select(
            pl.lit(by).alias("by"), pl.lit(group).alias("group"), pl.all()
        )
        for by, group, rows in zip(*groups, strict=True)
    )


def _examples(
    pairs: pl.DataFrame, method: str, scores: np.ndarray, decided: np.ndarray, seed: int
) -> pl.DataFrame:
    random, labels = np.random.default_rng(seed), pairs["label"].to_numpy()
    kinds = {
        "match, found": labels & decided,
        "match, missed": labels & ~decided,
        "non-match, rejected": ~labels & ~decided,
        "non-match, accepted": ~labels & decided,
    }
    frames = []
    for kind, mask in kinds.items():
        rows = random.choice(np.flatnonzero(mask), min(EXAMPLES, int(mask.sum())), replace=False)
        frames.append(
            pairs[rows]
            .select("name_a", "name_b")
            .with_columns(method=pl.lit(method), decision=pl.lit(kind), score=scores[rows])
        )
    return pl.concat(frames).select("method", "decision", "name_a", "name_b", "score")


def _tables(study: PairStudy) -> Iterator[Table]:
    note = "Each metric is at the threshold that gives its best accuracy on these same pairs."
    if study.train_rows:
        note += (
            f" Learners are under two-fold cross-validation, each trained on {study.train_rows:,}"
            " pairs with the paper's 13 metrics, with 12 (no_permuted), or with the full features."
        )
    if {"bundled", "xgboost_full"} & set(study.results["method"]):
        note += f" {BUNDLED_NOTE}, and the full features too."
    yield Table("Results", study.results, note)
    if study.test_results is not None:
        note = "Thresholds and learners are fitted on the first set of pairs alone."
        yield Table("Results on the test pairs", study.test_results, note)

    importances = study.importances.filter(pl.col("method").is_in(LEARNERS))
    if importances.height:
        note = "Each feature's share of the trees' gain, or of the SVM's standardised weights."
        yield Table("Feature importances", importances.pivot("method", values="importance"), note)
    for (by,), rows in study.breakdown.group_by("by", maintain_order=True):
        wide = rows.pivot("method", index=["group", "pairs", "matches"], values="accuracy")
        cut = wide.height > SHOWN_GROUPS
        note = f"The {SHOWN_GROUPS} largest groups of {wide.height}." if cut else ""
        yield Table(f"Accuracy by {by}", wide.head(SHOWN_GROUPS), note)

    values = [f"{x:,.2f}" if isinstance(x, float) else f"{x:,}" for x in study.statistics.values()]
    names = [name.replace("non_", "non-").replace("_", " ") for name in study.statistics]
    yield Table("The data", pl.DataFrame({"statistic": names, "value": values}))
    note = f"Decisions of {study.examples['method'][0]}, drawn at random."
    yield Table("Examples", study.examples.drop("method"), note)
