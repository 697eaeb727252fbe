"""What this processor and this build can do."""

cdef extern from "lanes.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()
    const bint HAS_OPENMP


def instruction_sets():
    """The instruction sets that the processor has, best first."""
    return ["avx512"] * cpu_has_avx512() + ["avx2"] * cpu_has_avx2() + ["baseline"]


def has_openmp():
    return HAS_OPENMP
