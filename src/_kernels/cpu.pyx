"""What this processor and this build can do."""

cdef extern from "lanes.h":
    bint cpu_has_avx2()
    bint cpu_has_avx512()
    const bint HAS_OPENMP

cdef extern from * nogil:
    """
    #if HAS_OPENMP && (__GNUC__ >= 9 || __clang_major__ >= 9)
    #define pause_threads() omp_pause_resource_all(omp_pause_soft)
    #else
    #define pause_threads()
    #endif
    """
    void pause_threads()


def instruction_sets():
    """The instruction sets that the processor has, best first."""
    return ["avx512"] * cpu_has_avx512() + ["avx2"] * cpu_has_avx2() + ["baseline"]


def has_openmp():
    return HAS_OPENMP


def rest_threads():
    """Stops this thread's helpers, which would spin for milliseconds in the hope of more work."""
    with nogil:
        pause_threads()
