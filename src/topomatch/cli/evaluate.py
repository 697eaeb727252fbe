"""Compare the metrics, learners and models on your own data, as the two papers did.

topomatch evaluate pairs labelled.csv --columns a b --label same --report study
topomatch evaluate retrieval CY.zip
"""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from topomatch.cli import options
from topomatch.cli.progress import progress

if TYPE_CHECKING:
    from topomatch.evaluation.study import Study

REPORT_NAME = "report.html"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    studies = parser.add_subparsers(title="studies", metavar="STUDY", required=True)
    summary = "thresholds, learners and models on labelled pairs (Santos et al.)"
    _add_pair_arguments(studies.add_parser("pairs", help=summary, description=summary))
    summary = "how well each measure finds a place's other names (Kılınç)"
    _add_retrieval_arguments(studies.add_parser("retrieval", help=summary, description=summary))


def _add_pair_arguments(parser: argparse.ArgumentParser) -> None:
    from topomatch.training import LEARNERS

    parser.set_defaults(study=_pairs)
    parser.add_argument("file", metavar="FILE", help=options.FILE_HELP)
    options.add_pair_columns(parser, with_label=True)
    parser.add_argument(
        "--country-column", metavar="COLUMN", help="(default: country, or country_a and country_b)"
    )
    parser.add_argument("--test", metavar="FILE", help="also test on these pairs, trained on FILE")
    parser.add_argument(
        "--metrics", nargs="+", default=["all"], metavar="NAME", help="`all`, `paper` or names"
    )
    parser.add_argument("--learners", nargs="+", choices=[*LEARNERS, "none"], help="(default: all)")
    parser.add_argument(
        "--paper-sizes",
        action="store_true",
        help="600 trees a forest and 3,000 boosted, on every training pair (default: 200, 1,000)",
    )
    parser.add_argument(
        "--train-rows",
        type=options.positive,
        metavar="N",
        help="the most pairs that a learner trains on (default: 50,000)",
    )
    _add_common_arguments(parser)


def _add_retrieval_arguments(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(study=_retrieval, test=None)
    parser.add_argument("file", metavar="GAZETTEER", help="a GeoNames or GNS file, or any table")
    parser.add_argument("--name-column", metavar="COLUMN", help="of a table (default: name)")
    parser.add_argument(
        "--id-column", metavar="COLUMN", help="rows that share it are one place (default: id)"
    )
    parser.add_argument(
        "--queries",
        type=options.positive,
        metavar="N",
        help="to draw for the hard protocol (default: from 100 to 1,000, by the file's size)",
    )
    parser.add_argument(
        "--cutoff",
        type=options.positive,
        metavar="RANK",
        help="for CRTN (default: 1 in the paper's protocol, 10 in the hard one)",
    )
    _add_common_arguments(parser)


def _add_common_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", metavar="FILE", help="a saved model, beside the bundled one")
    parser.add_argument("--json", action="store_true", help="print JSON in place of tables")
    parser.add_argument("--report", metavar="DIR", help=f"write DIR/{REPORT_NAME}, with plots")
    options.add_seed(parser)
    options.add_threads(parser)
    options.add_input(parser)


def run(args: argparse.Namespace) -> None:
    import logging

    from topomatch import files
    from topomatch.extras import require
    from topomatch.model import Model, default_model

    models = {"bundled": default_model()}
    if args.model:
        models["model"] = Model.load(args.model)
    if args.report:
        require("matplotlib", "plot")
        page = Path(args.report, REPORT_NAME)
        page.parent.mkdir(parents=True, exist_ok=True)
        files.check_output(str(page), [args.file, args.test, args.model])
    with progress("Evaluating") as update:
        study = args.study(
            args, models=models, seed=args.seed, threads=args.threads, progress=update
        )
    if args.report:
        study.write_report(page, f"Evaluation of {Path(args.file).name}")
        logging.getLogger("topomatch").warning(f"wrote {page}")
    print(json.dumps(study.to_dict(), indent=1) if args.json else study)


def _pairs(args: argparse.Namespace, **common: Any) -> Study:
    from topomatch.evaluation import evaluate_pairs
    from topomatch.evaluation.methods import LEARNERS

    metrics = options.metric_names(args.metrics)
    *pairs, countries = _read_pairs(args, args.file, args.country_column)
    return evaluate_pairs(
        *pairs,
        countries=countries,
        test=_read_pairs(args, args.test, None)[:3] if args.test else None,
        metrics=metrics,
        learners=[name for name in args.learners or LEARNERS if name != "none"],
        paper_sizes=args.paper_sizes,
        train_rows=args.train_rows,
        **common,
    )


def _read_pairs(
    args: argparse.Namespace, path: str, country_column: str | None
) -> tuple[Any, Any, Any, Any]:
    """Names, labels, and the country of each pair that lies within one."""
    from topomatch import files

    pairs = files.read_labelled_pairs(path, args.columns, args.label, options.read_options(args))
    frame, countries = pairs.frame, None
    for names in (
        [[country_column]] if country_column else [["country_a", "country_b"], ["country"]]
    ):
        try:
            sides = [files.text(frame[files.find_column(frame.columns, name)]) for name in names]
        except files.TableError:
            if country_column:
                raise
            continue
        sides = [side.str.to_uppercase() for side in sides]
        countries = sides[0].set(sides[0].ne_missing(sides[-1]), None)
        break
    return pairs.a, pairs.b, pairs.labels, countries


def _retrieval(args: argparse.Namespace, **common: Any) -> Study:
    from topomatch.evaluation import evaluate_retrieval
    from topomatch.gazetteers import read_gazetteer

    places = read_gazetteer(args.file, args.name_column, args.id_column, options.read_options(args))
    return evaluate_retrieval(
        places["name"], places["id"], queries=args.queries, cutoff=args.cutoff, **common
    )
