"""Labelled pairs as a frame, and what Santos et al. report about their data set."""

import logging
from typing import Any

import numpy as np
import polars as pl

import topomatch
from topomatch.evaluation.thresholds import check_lengths
from topomatch.labels import parse_labels
from topomatch.pairs import main_script

INTERVALS = ("0.0-0.2", "0.2-0.4", "0.4-0.6", "0.6-0.8", "0.8-1.0")
SIDES = ("name_a", "name_b")


def as_names(values: Any) -> pl.Series:
    """Any column as Polars strings. Its types and lengths are checked as in every other call."""
    if isinstance(values, pl.Series) and values.dtype == pl.String:
        return values
    present = ~np.isnan(np.atleast_1d(topomatch.similarity(values, "", "jaro")))
    items = values.to_pylist() if hasattr(values, "to_pylist") else values
    names = [name if keep else None for name, keep in zip(items, present, strict=True)]
    return pl.Series(names, dtype=pl.String)


def has_name(column: str) -> pl.Expr:
    return pl.col(column).str.contains(r"[\p{L}\p{N}]")


def labelled_frame(a: Any, b: Any, labels: Any, countries: Any = None) -> pl.DataFrame:
    """The columns name_a, name_b, label and country, less the pairs that lack a name."""
    a, b, labels = as_names(a), as_names(b), parse_labels(labels)
    check_lengths(a, b, labels)
    frame = pl.DataFrame({"name_a": a, "name_b": b, "label": labels})
    if countries is not None and len(countries) != frame.height:
        raise ValueError(f"there are {frame.height:,} pairs but {len(countries):,} countries")
    country = pl.lit(None, pl.String) if countries is None else as_names(countries)
    kept = frame.with_columns(country=country.str.to_uppercase()).filter(*map(has_name, SIDES))
    if kept.height < frame.height:
        logging.getLogger("topomatch").warning(
            f"left out {frame.height - kept.height:,} of {frame.height:,} pairs, "
            "as a name is missing"
        )
    if not kept.height:
        raise ValueError("there is no pair with two names")
    return kept


def first_copies(a: pl.Series, b: pl.Series) -> np.ndarray:
    """For each pair, the first row that has the same two names, in either order."""
    key = pl.struct(low=pl.min_horizontal("a", "b"), high=pl.max_horizontal("a", "b")).hash()
    rows = pl.DataFrame({"a": a, "b": b}).with_row_index()
    return rows.select(pl.col("index").min().over(key)).to_series().to_numpy()


def annotate(pairs: pl.DataFrame, threads: int | None) -> pl.DataFrame:
    """Adds each name's script, and the pair's edit similarity with its interval."""
    a, b = pairs[SIDES]
    edit = topomatch.similarity(a, b, "damerau_levenshtein", threads=threads)
    interval = np.searchsorted(np.arange(1, 5) / 5, edit, "right")
    return pairs.with_columns(
        script_a=_scripts(a),
        script_b=_scripts(b),
        edit_similarity=edit,
        interval=pl.Series(INTERVALS, dtype=pl.Enum(INTERVALS)).gather(interval),
    )


def _scripts(names: pl.Series) -> pl.Series:
    others = names.filter(names.str.contains(r"[\p{L}--\p{Latin}]")).unique()
    scripts = pl.Series(map(main_script, others), dtype=pl.String)
    return names.replace_strict(others, scripts, default="LATIN", return_dtype=pl.Categorical)


def groups(pairs: pl.DataFrame) -> pl.DataFrame:
    """The `rows` of each `group` of pairs, for each way of grouping them (`by`)."""
    rows = pairs.lazy().with_row_index("rows")
    script_a, script_b = pl.col("script_a"), pl.col("script_b")
    same, mixed = rows.filter(script_a == script_b), rows.filter(script_a != script_b)
    members = {
        "edit similarity": [rows.select("rows", group="interval")],
        "script of either name": [
            rows.select("rows", group=script_a),
            mixed.select("rows", group=script_b),
        ],
        "script of both names": [
            same.select("rows", group=script_a),
            mixed.select("rows", group=pl.lit("two scripts", pl.Categorical)),
        ],
        "country": [rows.select("rows", group="country").drop_nulls()],
    }
    return pl.concat(
        pl.concat(parts)
        .group_by("group")
        .agg("rows")
        .select(pl.lit(by).alias("by"), pl.col("group").cast(pl.String), "rows")
        .sort(-pl.col("rows").list.len().cast(pl.Int64) * (by != "edit similarity"), "group")
        .collect()
        for by, parts in members.items()
    )


def statistics(pairs: pl.DataFrame) -> dict[str, float]:
    """The paper's Table 1, for an annotated frame."""
    label, dissimilar = pl.col("label"), pl.col("edit_similarity") == 0
    plain_a, plain_b = (
        pl.col(side).str.to_lowercase().str.normalize("NFD").str.replace_all(r"\p{Mn}", "")
        for side in SIDES
    )
    measures = _measures(pairs)
    summary = (
        pairs.lazy()
        .with_columns(equal=plain_a == plain_b)
        .select(
            pairs=pl.len(),
            matches=label.sum(),
            pairs_within_one_country=pl.col("country").count(),
            pairs_equal_but_for_case_and_accents=pl.col("equal").sum(),
            matches_equal_but_for_case_and_accents=(pl.col("equal") & label).sum(),
            matches_with_edit_similarity_0=(dissimilar & label).sum(),
            non_matches_with_edit_similarity_0=(dissimilar & ~label).sum(),
            pairs_in_latin_script=pl.all_horizontal(pl.col("^script_.$") == "LATIN").sum(),
            pairs_in_two_scripts=(pl.col("script_a") != pl.col("script_b")).sum(),
        )
        .collect(engine="streaming")
        .row(0, named=True)
    )
    if not summary["pairs_within_one_country"]:
        del summary["pairs_within_one_country"]
    return summary | {
        "mean_difference_in_characters": float(measures["difference in characters"].mean()),
        "mean_characters_in_a_name": float(measures["characters"].mean()),
        "mean_tokens_in_a_name": float(measures["tokens"].mean()),
        "characters_in_the_longest_name": int(measures["characters"].max()),
    }


def distributions(pairs: pl.DataFrame) -> pl.DataFrame:
    """The paper's Figures 1 and 2: names by length, and pairs by their difference in length."""
    label = pairs["label"].to_numpy()
    frames = []
    for measure, values in _measures(pairs).items():
        matches, others = (
            np.bincount(values[rows].ravel(), minlength=values.max() + 1)
            for rows in (label, ~label)
        )
        counts = {"value": np.arange(len(matches)), "matches": matches, "non_matches": others}
        frames.append(pl.DataFrame({"measure": measure, **counts}))
    return pl.concat(frames)


def _measures(pairs: pl.DataFrame) -> dict[str, np.ndarray]:
    names = pl.col(*SIDES)
    characters = pairs.select(names.str.len_chars().cast(pl.Int16)).to_numpy()
    return {
        "characters": characters,
        "tokens": pairs.select(names.str.count_matches(r"\S+").cast(pl.Int16)).to_numpy(),
        "difference in characters": np.abs(characters[:, 0] - characters[:, 1]),
    }
