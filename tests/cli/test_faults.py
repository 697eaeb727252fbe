"""Kills, full disks and closed pipes, met by real processes."""

import os
import pty
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "topomatch"]
HEADER, ROW = b"name_a,name_b\n", b"Newcastle upon Tyne,Newcastle-under-Lyme\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_bytes(HEADER + ROW * 20_000)


def hear_ctrl_c():
    """A shell starts background jobs with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def partial_files():
    return list(Path().glob(".*.partial"))


@pytest.mark.parametrize(
    ("stop", "output", "status"),
    [
        (signal.SIGKILL, "out.csv", -9),
        (signal.SIGTERM, "out.csv", 143),
        (signal.SIGINT, "out.csv", 130),
        (signal.SIGINT, "out.parquet", 130),
    ],
)
def test_stopped_halfway(stop, output, status):
    Path(output).write_text("earlier")
    with subprocess.Popen(
        [*COMMAND, "score", "-", "-o", output],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=hear_ctrl_c,
    ) as process:
        # The input never ends, so the command is sure to be halfway.
        process.stdin.write(HEADER)
        while not partial_files():
            process.stdin.write(ROW * 10_000)
        time.sleep(0.2)
        process.send_signal(stop)
        assert process.wait(20) == status
        assert b"Traceback" not in process.stderr.read()
        with suppress(BrokenPipeError):
            process.stdin.close()
    assert Path(output).read_text() == "earlier"
    assert stop == signal.SIGKILL or not partial_files()


def write_labelled_pairs():
    rows = [f"Town {n},Town {n if n % 2 else n + 1},{n % 2}\n" for n in range(60)]
    Path("labelled.csv").write_text("name_a,name_b,label\n" + "".join(rows))


SAVING = [
    "train labelled.csv --features paper --learner svm --holdout 0 -o out.model",
    "index labelled.csv --name-column name_a -o out.index",
]
# The command, but it stops itself after a write to the unfinished file, until it is let go on.
PAUSING_COMMAND = """
import os, signal, sys
from topomatch.cli import program

def pause(frame, event, function):
    if event == "c_return" and function.__name__ == "write":
        file = getattr(function, "__self__", None)
        if str(getattr(file, "name", "")).endswith(".partial"):
            sys.setprofile(None)
            file.flush()
            os.kill(os.getpid(), signal.SIGSTOP)

def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".partial"):
        sys.setprofile(pause)

sys.addaudithook(watch)
sys.exit(program())
"""


@pytest.mark.parametrize("arguments", SAVING)
@pytest.mark.parametrize(
    ("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)]
)
def test_stopped_while_saving(arguments, stop, status):
    write_labelled_pairs()
    output = Path(arguments.split()[-1])
    output.write_text("earlier")
    before = set(Path().iterdir())
    with subprocess.Popen(
        [sys.executable, "-c", PAUSING_COMMAND, *arguments.split()],
        stderr=subprocess.PIPE,
        preexec_fn=hear_ctrl_c,
    ) as process:
        assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
        written = [path.stat().st_size for path in partial_files()]
        process.send_signal(stop)
        process.send_signal(signal.SIGCONT)
        assert process.wait(20) == status
        assert b"Traceback" not in process.stderr.read()
    assert len(written) == 1 and written[0] > 0
    assert output.read_text() == "earlier"
    assert stop == signal.SIGKILL or set(Path().iterdir()) == before


@pytest.mark.parametrize(
    "arguments",
    [
        "score in.csv -o out.csv",
        "score in.csv -o out.parquet",
        "score labelled.csv -o out.xlsx",
        *SAVING,
    ],
)
def test_a_full_disk(arguments):
    """A limit on file size fails a write in the same way."""
    resource = pytest.importorskip("resource")
    write_labelled_pairs()
    output = Path(arguments.split()[-1])
    output.write_text("earlier")
    result = subprocess.run(
        [*COMMAND, *arguments.split()],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr == f"topomatch: error: {output}: File too large\n"
    assert output.read_text() == "earlier"
    assert not partial_files()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output():
    with open("/dev/full", "wb") as full:
        result = subprocess.run([*COMMAND, "score", "in.csv"], stdout=full, stderr=subprocess.PIPE)
    assert result.returncode == 1
    assert result.stderr == b"topomatch: error: No space left on device\n"


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_a_closed_pipe_ends_quietly(format):
    reading, writing = os.pipe()
    os.close(reading)
    arguments = [*COMMAND, "score", "in.csv", "--format", format]
    result = subprocess.run(arguments, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (result.returncode, result.stderr) == (141, b"")


def test_progress_shows_on_a_terminal():
    screen, terminal = pty.openpty()
    arguments = [*COMMAND, "score", "in.csv", "-o", "out.csv"]
    shown = b""
    with subprocess.Popen(arguments, stderr=terminal, env=os.environ | {"TERM": "xterm"}):
        os.close(terminal)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert b"Scoring" in shown
    assert b"20,000 rows" in shown


def test_help_imports_nothing_heavy():
    script = (
        "import atexit, sys; from topomatch.cli import main\n"
        "atexit.register(lambda: print({'polars', 'rich', 'sklearn'} & set(sys.modules)))\n"
        "main(['score', '--help'])"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.endswith("\nset()\n")
