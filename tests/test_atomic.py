import errno
import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from topomatch.atomic import whole_file


def write(path, text):
    with whole_file(path) as temporary:
        temporary.write_text(text)


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    return path


def test_replaces_the_target_only_at_the_end(old):
    with whole_file(old) as temporary:
        temporary.write_text("new")
        assert old.read_text() == "old"
    assert old.read_text() == "new"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("error", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_failure_leaves_the_old_file_and_nothing_else(old, error):
    with pytest.raises(type(error)), whole_file(old) as temporary:
        temporary.write_text("half")
        raise error
    assert old.read_text() == "old"
    assert list(old.parent.iterdir()) == [old]


def test_keeps_permissions_and_never_widens_them(old):
    old.chmod(0o640)
    with whole_file(old) as temporary:
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600
    assert stat.S_IMODE(old.stat().st_mode) == 0o640


def test_a_new_file_has_the_usual_permissions(old):
    new = old.with_name("n" * 255)
    write(new, "new")
    assert new.stat().st_mode == old.stat().st_mode


def test_writes_through_a_symbolic_link(old):
    link = old.with_name("link")
    link.symlink_to(old)
    write(link, "new")
    assert link.is_symlink()
    assert old.read_text() == "new"


def test_a_pipe_stays_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        received = pool.submit(pipe.read_text)
        write(pipe, "new")
    assert received.result() == "new"
    assert pipe.is_fifo()


def test_standard_output_is_appended_to_not_replaced(old):
    script = (
        "from topomatch.atomic import whole_file\n"
        "with whole_file('/dev/stdout') as path: path.write_text(' new')"
    )
    with old.open("a") as stdout:
        subprocess.run([sys.executable, "-c", script], stdout=stdout, check=True)
    assert old.read_text() == "old new"


@pytest.mark.parametrize(
    ("name", "error"), [("missing/out", FileNotFoundError), (".", IsADirectoryError)]
)
def test_errors_name_the_target(tmp_path, name, error):
    with pytest.raises(error) as caught:
        write(tmp_path / name, "new")
    assert caught.value.filename == str(tmp_path / name)
