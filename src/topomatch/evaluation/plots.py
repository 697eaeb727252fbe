"""The papers' figures, drawn from a study's results."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from topomatch.evaluation.methods import LEARNERS
from topomatch.evaluation.quality import MEASURES
from topomatch.evaluation.render import HEADINGS, printable
from topomatch.extras import require

if TYPE_CHECKING:
    from topomatch.evaluation import PairStudy, RetrievalStudy

matplotlib = require("matplotlib", "plot")
Figure = require("matplotlib.figure", "plot").Figure

WIDTH = 11
GROUPS = 10
# The palette of Okabe and Ito, which stays distinct to colour-blind readers.
COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#999999"]
STYLE = {
    "axes.prop_cycle": matplotlib.cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",  # the viewer's fonts cover more scripts than Matplotlib's
    "svg.hashsalt": "topomatch",
    "text.parse_math": False,
}


def as_svg(figure: Any) -> bytes:
    buffer = io.BytesIO()
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


@matplotlib.rc_context(STYLE)
def pair_figures(study: PairStudy) -> dict[str, list[Any]]:
    figures = {"Results": [_sweeps(study.sweep)], "The data": [_lengths(study.distributions)]}
    importances = study.importances.filter(pl.col("method").is_in(LEARNERS))
    if importances.height:
        figures["Feature importances"] = [_importances(importances)]
    parts = study.breakdown.partition_by("by", as_dict=True)
    for (by,), rows in parts.items():
        measures = ["accuracy", "f1"] if by == "edit similarity" else ["accuracy"]
        figures[f"Accuracy by {by}"] = [_breakdown(by, rows, measures)]
    figures["The data"].append(_group_sizes(study.breakdown))
    return figures


@matplotlib.rc_context(STYLE)
def retrieval_figures(study: RetrievalStudy, titles: Mapping[str, str]) -> dict[str, list[Any]]:
    figures = {}
    for protocol, title in titles.items():
        figure, (axes,) = _panels(f"Precision and recall: {title.lower()}", 1, 1, 4, width=8)
        curves = study.curves.filter(protocol=protocol)
        for (method,), rows in curves.group_by("method", maintain_order=True):
            axes.plot(rows["recall"], rows["precision"], marker=".", label=method)
        axes.set(xlabel="recall", ylabel="interpolated precision")
        axes.grid(alpha=0.3)
        figure.legend(loc="outside right center")
        figures[title] = [figure]

    figure, panels = _panels("MAP of DAS in the grid search", 2, 2, 3.2)
    parameters = study.grid.group_by("parameter", maintain_order=True)
    for axes, ((parameter,), rows) in zip(panels, parameters, strict=True):
        points = rows.sort("value")
        axes.plot(points["value"], points["map"], marker=".")
        axes.axvline(study.best[parameter], color="grey", linestyle=":")
        axes.set(xlabel=parameter, ylabel="MAP")
        axes.ticklabel_format(useOffset=False)
    return figures | {"Grid search for DAS": [figure]}


def _panels(
    title: str, count: int, across: int, height: float, width: float = WIDTH, **sharing: bool
) -> tuple[Any, list[Any]]:
    across = min(across, count)
    down = math.ceil(count / across)
    figure = Figure((width, height * down + 0.4), layout="constrained")
    figure.suptitle(title, fontweight="bold")
    panels = list(figure.subplots(down, across, squeeze=False, **sharing).flat)
    for unused in panels[count:]:
        unused.remove()
    return figure, panels[:count]


def _legend(figure: Any, axes: Any) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=8)


def _sweeps(sweep: pl.DataFrame) -> Any:
    curves = sweep.partition_by("method")
    figure, panels = _panels("Each metric by threshold", len(curves), 5, 1.9, sharey=True)
    for axes, rows in zip(panels, curves, strict=True):
        # Precision means nothing where no match is found.
        rows = rows.with_columns(pl.when(pl.col("recall") > 0).then("precision"))
        for measure in MEASURES:
            axes.plot(rows["threshold"], rows[measure], label=HEADINGS.get(measure, measure))
        axes.axvline(
            rows["threshold"][int(rows["accuracy"].to_numpy().argmax())],
            color="grey",
            linestyle=":",
        )
        axes.set(title=rows["method"][0], xticks=[0, 0.5, 1], ylim=(0, 1.02))
    _legend(figure, panels[0])
    return figure


def _importances(importances: pl.DataFrame) -> Any:
    learners = importances.partition_by("method")
    figure, panels = _panels("Feature importances", len(learners), 4, 3.2, sharey=True)
    for axes, rows in zip(panels, learners, strict=True):
        axes.barh(rows["feature"], rows["importance"])
        axes.set_title(rows["method"][0])
    panels[0].invert_yaxis()
    return figure


def _breakdown(by: str, rows: pl.DataFrame, measures: list[str]) -> Any:
    words = " and ".join(HEADINGS.get(measure, measure) for measure in measures)
    figure, panels = _panels(f"{words.replace('a', 'A', 1)} by {by}", len(measures), 2, 3)
    methods = [part.head(GROUPS) for part in rows.partition_by("method")]
    places, width = np.arange(methods[0].height), 0.8 / len(methods)
    for axes, measure in zip(panels, measures, strict=True):
        for at, part in enumerate(methods):
            offset = (at + 0.5) * width - 0.4
            axes.bar(places + offset, part[measure], width, label=part["method"][0])
        axes.set_xticks(places, _labels(methods[0]["group"]))
        axes.set(ylabel=HEADINGS.get(measure, measure), ylim=(0, 1), axisbelow=True)
        axes.grid(axis="y", alpha=0.3)
    _legend(figure, panels[0])
    return figure


def _lengths(distributions: pl.DataFrame) -> Any:
    measures = distributions.partition_by("measure")
    figure, panels = _panels("Lengths of names, to the 99.5th percentile", len(measures), 3, 2.8)
    for axes, rows in zip(panels, measures, strict=True):
        counts = (rows["matches"] + rows["non_matches"]).to_numpy()
        rows = rows.head(int(np.searchsorted(counts.cumsum(), 0.995 * counts.sum())) + 1)
        axes.bar(rows["value"] - 0.2, rows["matches"], 0.4, label="matches")
        axes.bar(rows["value"] + 0.2, rows["non_matches"], 0.4, label="non-matches")
        measure = rows["measure"][0]
        axes.set(xlabel=measure, ylabel="pairs" if "difference" in measure else "names")
        axes.locator_params(integer=True)
    _legend(figure, panels[0])
    return figure


def _group_sizes(breakdown: pl.DataFrame) -> Any:
    sizes = breakdown.filter(pl.col("by") != "script of both names", method=breakdown["method"][0])
    kinds = [part.head(GROUPS) for part in sizes.partition_by("by")]
    figure, panels = _panels("Pairs in each group", len(kinds), 3, 3)
    for axes, rows in zip(panels, kinds, strict=True):
        places, matches = np.arange(rows.height), rows["matches"]
        axes.barh(places, matches, label="matches")
        bars = axes.barh(places, rows["pairs"] - matches, left=matches, label="non-matches")
        shares = [f" {share:.0%}" for share in matches / rows["pairs"]]
        axes.bar_label(bars, shares, fontsize=8)
        axes.set_yticks(places, _labels(rows["group"]))
        axes.set(title=f"by {rows['by'][0]}", xlabel="pairs, and the share that match")
        axes.set_xlim(0, 1.2 * rows["pairs"].to_numpy().max())
        axes.locator_params("x", nbins=4)
        axes.invert_yaxis()
    _legend(figure, panels[0])
    return figure


def _labels(groups: pl.Series) -> list[str]:
    return [printable(group if len(group) <= 16 else group[:15] + "…") for group in groups]
