"""What `score` and `match` share: a job from table to table, here or on a cluster."""

from __future__ import annotations

import argparse
import sys
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from topomatch.cli import options
from topomatch.cli.progress import progress

if TYPE_CHECKING:
    from topomatch.files.jobs import Job, Transfer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """The input file, and the options for reading, writing, threads and a cluster."""
    parser.add_argument("file", metavar="FILE", help=f"{options.FILE_HELP}; or a folder of parts")
    options.add_threads(parser)
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="run on this Dask cluster, such as tcp://host:8786"
    )
    options.add_input(parser)
    options.add_output(parser)


def transfer(args: argparse.Namespace, *other_inputs: str | None) -> Transfer:
    """Call it before the work: it refuses an output that is unwritable or one of the inputs."""
    from topomatch.files import WriteOptions, check_output
    from topomatch.files.jobs import Transfer, is_folder

    if args.output and is_folder(args.output, args.file):
        writing = WriteOptions(args.format, not args.no_escape)
    else:
        writing = options.write_options(args, args.file)
        check_output(args.output, other_inputs)
    return Transfer(args.file, args.output, options.read_options(args), writing)


def run(args: argparse.Namespace, transfer: Transfer, job: Job, tool: Any, doing: str) -> int:
    """`tool` is the model or the gazetteer. Returns the number of rows written."""
    from topomatch.files.jobs import InProcess, Runner

    # A bar would garble rows that go to the same terminal.
    show = args.output not in (None, "-") or not sys.stdout.isatty()
    with ExitStack() as stack:
        update = stack.enter_context(progress(doing, show=show))
        runner: Runner = InProcess(tool, args.threads)
        if args.scheduler:
            from topomatch.cluster import workers

            runner = stack.enter_context(workers(args.scheduler, tool, args.threads))
        return transfer.run(job, runner, update)
