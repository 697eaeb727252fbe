"""Write a file whole or not at all."""

import errno
import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

# These name a descriptor that is already open. The file behind it is not ours to replace.
DESCRIPTOR_PATHS = ("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty, seekable temporary file that becomes `path` if the block succeeds.

    Close the file before the block ends. After an error, a kill or a power cut, `path` holds
    either all of its old content or all of the new. A symbolic link is followed, and an existing
    file keeps its permissions. A device or a pipe receives a copy of the finished file.
    """
    path = Path(path)
    temporary = None
    try:
        with _copied_to(path) if is_stream(path) else _renamed_to(path) as temporary:
            yield temporary
    except OSError as error:
        # A failed write has no file name, and the temporary one would mean nothing to the user.
        if error.errno and (temporary is None or str(error.filename) in ("None", str(temporary))):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


@contextmanager
def whole_folder(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary folder that becomes `path`, new or empty, if the block succeeds."""
    check_replaceable_folder(path)
    target = Path(os.path.realpath(path))
    temporary = _beside(target)
    try:
        temporary.mkdir()
        if target.exists():
            _copy_permissions(target.stat(), temporary)
        yield temporary
        # What writers that were killed, and replaced by others, have left.
        for abandoned in temporary.rglob(".*.partial"):
            abandoned.unlink(missing_ok=True)
        os.replace(temporary, target)
    finally:
        # Moved first, so that writers still at work cannot add to it.
        with suppress(OSError):
            shutil.rmtree(temporary.rename(_beside(target)))
    with suppress(OSError):
        _sync(target.parent, os.O_RDONLY)


def check_replaceable_folder(path: str | os.PathLike[str]) -> None:
    """A folder with files in it is never replaced: they may be anything."""
    target = Path(os.path.realpath(path))
    if target.exists() and any(target.iterdir()):
        raise OSError(errno.ENOTEMPTY, "the folder is not empty; name a new one", os.fspath(path))
    if not os.access(target.parent, os.W_OK):
        code = errno.EACCES if target.parent.exists() else errno.ENOENT
        raise OSError(code, os.strerror(code), os.fspath(path))


def write_through(file: IO[bytes], data: memoryview) -> None:
    """Write, and start the data on its way to the disk, so that the last sync is short."""
    file.write(data)
    if hasattr(os, "posix_fadvise") and file.seekable():
        with suppress(OSError):
            start = file.tell() - len(data)
            os.posix_fadvise(file.fileno(), start, len(data), os.POSIX_FADV_DONTNEED)


def is_stream(path: Path) -> bool:
    """Whether `path` is a device, a pipe or an open descriptor, which cannot be replaced."""
    if os.path.abspath(path).startswith(DESCRIPTOR_PATHS):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise the OSError that writing `path` would meet. Call it before a long computation."""
    if is_stream(Path(path)):
        return
    target = Path(os.path.realpath(path))
    if target.is_dir():
        code = errno.EISDIR
    elif not target.parent.is_dir():
        code = errno.ENOENT
    elif not all(os.access(each, os.W_OK) for each in (target.parent, target) if each.exists()):
        # A rename would override a read-only file.
        code = errno.EACCES
    else:
        return
    raise OSError(code, os.strerror(code), os.fspath(path))


@contextmanager
def _renamed_to(path: Path) -> Iterator[Path]:
    check_writable(path)
    target = Path(os.path.realpath(path))
    temporary = _beside(target)
    old = target.stat() if target.exists() else None
    try:
        # Until it takes the old file's permissions, the replacement is private.
        temporary.touch(0o600 if old else 0o666, exist_ok=False)
        yield temporary
        _sync(temporary, os.O_RDWR)
        if old:
            _copy_permissions(old, temporary)
        os.replace(temporary, target)
    finally:
        temporary.unlink(missing_ok=True)
    with suppress(OSError):  # Not every file system can sync a folder.
        _sync(target.parent, os.O_RDONLY)


@contextmanager
def _copied_to(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="topomatch-") as folder:
        temporary = Path(folder, "output")
        temporary.touch()
        yield temporary
        with temporary.open("rb") as source, path.open("ab") as target:
            shutil.copyfileobj(source, target)


def _beside(target: Path) -> Path:
    return target.with_name(f".{target.name[:40]}.{os.urandom(6).hex()}.partial")


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    if hasattr(os, "chown"):
        # Only root may give a file away, but anyone may keep a group of their own.
        for owner, group in ((-1, old.st_gid), (old.st_uid, -1)):
            with suppress(OSError):
                os.chown(path, owner, group)
    with suppress(PermissionError):  # FAT and some network shares have no modes.
        path.chmod(stat.S_IMODE(old.st_mode))


def _sync(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
