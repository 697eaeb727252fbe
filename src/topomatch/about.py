"""What this installation runs on."""

from typing import TypedDict

from topomatch import _kernels
from topomatch._kernels import cpu
from topomatch._version import __version__
from topomatch.threads import resolve_threads


class Info(TypedDict):
    version: str
    instruction_set: str
    instruction_sets: tuple[str, ...]
    openmp: bool
    threads: int


def info() -> Info:
    """The version, the instruction set in use and those on offer, OpenMP and the default threads.

    Without OpenMP every call uses one thread.
    """
    return Info(
        version=__version__,
        instruction_set=_kernels.INSTRUCTION_SET,
        instruction_sets=_kernels.AVAILABLE,
        openmp=bool(cpu.has_openmp()),
        threads=resolve_threads(),
    )
