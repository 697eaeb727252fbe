"""The `topomatch` command.

Each command is a module here with `add_arguments(parser)` and `run(args)`, and its docstring is
its help. Only the chosen one is imported, and it imports heavy libraries inside `run`.
"""

import argparse
import gc
import importlib
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType

from topomatch._version import __version__
from topomatch.extras import MissingExtraError
from topomatch.polars_setup import prepare_polars

COMMANDS = {
    "score": "add a match probability to each pair of names in a table",
    "match": "find each name of a table in a gazetteer",
    "index": "index a gazetteer and save it for `match`",
    "pairs": "draw labelled pairs from a gazetteer",
    "train": "fit a model to labelled pairs",
    "explain": "show why a pair scores as it does",
    "evaluate": "compare metrics, learners and models on your own data",
    "info": "show the version, instruction set and threads in use",
}

FAILED = 1
# A shell reports death by a signal as 128 plus its number.
INTERRUPTED, PIPE_CLOSED = 128 + 2, 128 + 13


def program() -> int:
    """`main`, with settings that suit only a process of its own."""
    # Collections during the imports and at exit find nothing, and take much of a short run.
    gc.set_threshold(200_000)
    prepare_polars()
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    args = _parse(list(sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, io.TextIOWrapper):  # Like tables, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    if sys.stdin is None:  # Closed, so that `-` reads as an empty file.
        sys.stdin = open(os.devnull)  # noqa: SIM115
    notes = _Notes()
    logging.getLogger("topomatch").addHandler(notes)
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is ignored, as under nohup, stays so.
    stops = [stop for stop in stops if signal.getsignal(stop) == signal.SIG_DFL]
    for stop in stops:
        signal.signal(stop, _exit_tidily)
    try:
        return _run(args)
    finally:
        logging.getLogger("topomatch").removeHandler(notes)
        for stop in stops:
            signal.signal(stop, signal.SIG_DFL)


def _parse(argv: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="topomatch",
        description="Decide whether two place names mean the same place.",
        epilog="`topomatch COMMAND --help` describes a command.",
    )
    parser.add_argument("--version", action="version", version=f"topomatch {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(
            name, help=summary, formatter_class=argparse.RawDescriptionHelpFormatter
        )
        if argv[:1] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            command.description = module.__doc__
            command.set_defaults(run=module.run)
            module.add_arguments(command)
    return parser.parse_args(argv or ["--help"])


def _run(args: argparse.Namespace) -> int:
    try:
        args.run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", INTERRUPTED)
    except BrokenPipeError:
        _discard_output()
        return PIPE_CLOSED
    except OSError as error:
        if error.filename is None:
            _discard_output()
            return _fail(f"error: {error.strerror or error}")
        return _fail(f"error: {error.filename}: {error.strerror}")
    except MemoryError:
        return _fail("error: out of memory")
    except (ValueError, MissingExtraError) as error:
        return _fail(f"error: {error}")
    return 0


def _fail(message: str, status: int = FAILED) -> int:
    print(f"topomatch: {message}", file=sys.stderr)
    return status


def _discard_output() -> None:
    """Python flushes standard output on exit, and would complain of it a second time."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _exit_tidily(number: int, _: FrameType | None) -> None:
    """Unwinding removes half-written files."""
    raise SystemExit(128 + number)


class _Notes(logging.Handler):
    """Prints each note once, to standard error as it now is: a progress bar redirects it."""

    def __init__(self) -> None:
        super().__init__()
        self.shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self.shown:
            self.shown.add(note)
            print(f"topomatch: {note}", file=sys.stderr)
