"""The compiled modules. Importing this package chooses the build that they all come from."""

import os

from topomatch._kernels import cpu


def _folder(instruction_set: str) -> str:
    return os.path.join(os.path.dirname(cpu.__file__), instruction_set)


def _choose() -> str:
    forced = os.environ.get("TOPOMATCH_ISA", "").lower()
    if forced and forced not in AVAILABLE:
        raise ImportError(
            f"TOPOMATCH_ISA is {forced!r}, but this processor and build offer "
            + ", ".join(AVAILABLE)
        )
    return forced or AVAILABLE[0]


AVAILABLE = tuple(name for name in cpu.instruction_sets() if os.path.isdir(_folder(name)))
INSTRUCTION_SET = _choose()
__path__.append(_folder(INSTRUCTION_SET))
