"""Fit a model to labelled pairs, and save it for `score --model`.

A first fit leaves out a fifth of the pairs and reports its accuracy on them. The model that is
saved is then fitted to all of the pairs.

  topomatch train labelled.csv --columns a b --label same -o towns.model
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from topomatch.cli import options
from topomatch.cli.progress import progress

if TYPE_CHECKING:
    import numpy as np

    from topomatch.files import LabelledPairs
    from topomatch.model import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from topomatch.training import LEARNERS

    parser.add_argument("file", metavar="FILE", help=options.FILE_HELP)
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    options.add_pair_columns(parser, with_label=True)
    parser.add_argument("--learner", choices=LEARNERS, default="xgboost", help="(default: xgboost)")
    parser.add_argument(
        "--features",
        nargs="+",
        default=["full"],
        metavar="NAME",
        help="`full`, `paper`, `all` or names of metrics (default: full)",
    )
    parser.add_argument(
        "--holdout",
        type=options.probability,
        default=0.2,
        metavar="SHARE",
        help="the share of pairs to test on; 0 skips the test (default: 0.2)",
    )
    options.add_seed(parser)
    options.add_threads(parser)
    options.add_input(parser)


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from topomatch import files
    from topomatch.model import default_model
    from topomatch.training import check_classes

    if args.output == "-":
        raise ValueError("a model is not text; give -o FILE")
    if args.holdout == 1:
        raise ValueError("--holdout must be under 1, to leave some pairs to train on")
    files.check_output(args.output, [args.file])
    pairs = files.read_labelled_pairs(
        args.file, args.columns, args.label, options.read_options(args)
    )
    check_classes(pairs.labels)
    lines = [f"{len(pairs.labels):,} pairs, of which {pairs.labels.sum():,} match"]
    is_held = _held_out(pairs, args.holdout, args.seed)
    if is_held.any() and _can_train(pairs.labels[~is_held]):
        trial = _fit(args, pairs, ~is_held, "Testing")
        lines.append(f"On {is_held.sum():,} held-out pairs:")
        lines.append(f"  this model     {_quality(args, trial, pairs, is_held)}")
        lines.append(f"  bundled model  {_quality(args, default_model(), pairs, is_held)}")
    elif args.holdout:
        lines.append("There are too few to hold some out, so the accuracy is unknown")
    _fit(args, pairs, np.ones_like(pairs.labels), "Training").save(args.output)
    print(*lines, f"Saved {args.output}, fitted to all the pairs", sep="\n")


def _held_out(pairs: LabelledPairs, share: float, seed: int) -> np.ndarray:
    """Copies of a pair, in either order, go to the same side, or the test would flatter."""
    import numpy as np

    from topomatch.evaluation.dataset import first_copies
    from topomatch.training import held_out

    originals = first_copies(pairs.a, pairs.b)
    distinct = np.unique(originals)
    return np.isin(originals, distinct[held_out(pairs.labels[distinct], share, seed)])


def _can_train(labels: np.ndarray) -> bool:
    from topomatch.training import check_classes

    try:
        check_classes(labels)
    except ValueError:
        return False
    return True


def _fit(args: argparse.Namespace, pairs: LabelledPairs, rows: np.ndarray, doing: str) -> Model:
    from topomatch.training import train

    is_named_set = args.features in (["full"], ["paper"])
    with progress(doing) as update:
        return train(
            pairs.a.filter(rows),
            pairs.b.filter(rows),
            pairs.labels[rows],
            args.learner,
            args.features[0] if is_named_set else options.metric_names(args.features),
            seed=args.seed,
            threads=args.threads,
            progress=lambda done, total: update(done / total, ""),
        )


def _quality(args: argparse.Namespace, model: Model, pairs: LabelledPairs, rows: np.ndarray) -> str:
    from sklearn.metrics import precision_recall_fscore_support

    truth = pairs.labels[rows]
    found = model.score(pairs.a.filter(rows), pairs.b.filter(rows), threads=args.threads) >= 0.5
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, found, average="binary", zero_division=0
    )
    accuracy = (truth == found).mean()
    return f"accuracy {accuracy:.1%}, precision {precision:.1%}, recall {recall:.1%}, F1 {f1:.1%}"
