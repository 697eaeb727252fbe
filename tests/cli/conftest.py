import sys
from dataclasses import dataclass

import pytest

from topomatch.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str


@pytest.fixture
def command(tmp_path, monkeypatch, capfd):
    """Runs `topomatch` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code
        sys.stdout.flush()
        return Outcome(status, *capfd.readouterr())

    return run
