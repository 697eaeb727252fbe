"""How many threads a call uses."""

import functools
import math
import operator
import os
from collections.abc import Callable
from contextlib import suppress

from topomatch._kernels import cpu

_FORKED_WITHOUT_EXEC = 0x40  # Linux's PF_FORKNOEXEC


def _words(path: str) -> list[str]:
    with suppress(OSError), open(path, errors="replace") as file:
        return file.read().rpartition(")")[2].split()
    return []


def _started_by_fork() -> bool:
    """Whether this process was forked before it imported us, as far as Linux can tell."""
    fields = _words("/proc/self/stat")
    return len(fields) > 6 and bool(int(fields[6]) & _FORKED_WITHOUT_EXEC)


def _note_fork() -> None:
    global _is_forked
    _is_forked = True


# GNU OpenMP hangs in a forked child if any library used it in the parent.
_is_forked = _started_by_fork()
os.register_at_fork(after_in_child=_note_fork)


@functools.cache
def _container_quota(root: str = "/sys/fs/cgroup") -> float:
    """The processors' worth of time that cgroup v2 or v1 allows."""
    limit = _words(f"{root}/cpu.max") or (
        _words(f"{root}/cpu/cpu.cfs_quota_us") + _words(f"{root}/cpu/cpu.cfs_period_us")
    )
    if len(limit) == 2 and limit[0].isdigit():
        return math.ceil(int(limit[0]) / int(limit[1]))
    return math.inf


def _default_threads() -> int:
    asked = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if asked.isdecimal() and int(asked) > 0:
        return int(asked)
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return int(min(allowed or 1, _container_quota()))


def check_threads(threads: int | None) -> None:
    if threads is not None and operator.index(threads) < 1 and threads != -1:
        raise ValueError(f"threads must be 1 or more, or None or -1 for the default, not {threads}")


def resolve_threads(threads: int | None = None) -> int:
    """The number of threads that a call with this `threads=` may use."""
    check_threads(threads)
    if _is_forked or not cpu.has_openmp():
        return 1
    wanted = _default_threads() if threads is None or threads == -1 else int(threads)
    # Each thread has scratch memory of its own, so far more than can run would only waste it.
    return min(wanted, max(os.cpu_count() or 1, 8))


def thread_counter(threads: int | None) -> Callable[[], int] | None:
    """`resolve_threads`, put off until a kernel finds work for several; None for one thread."""
    if threads is None:
        return resolve_threads
    check_threads(threads)
    return None if threads == 1 else functools.partial(resolve_threads, threads)
