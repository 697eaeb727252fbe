# cython: binding=True
"""The front of `topomatch.compat.process`, compiled so that a call of one pair stays quick."""

from cpython.pycapsule cimport PyCapsule_GetPointer
from source cimport Reader, Source
from stage cimport Text

cdef enum:
    SAMPLE = 16

cdef Reader reader  # the GIL is held throughout, so one serves every caller


cdef inline bint starts_with_other_sequence(values) except -1:
    """Spots bytes and lists of tokens before any work is spent on them."""
    return type(values) is list and values and isinstance(values[0], (bytes, list, tuple))


cdef bint has_long_names(column, Py_ssize_t limit) except -1:
    """Whether the mean length of a few rows, evenly spaced, is over the limit."""
    cdef Py_ssize_t i, total = 0, rows = len(column), count = min((rows + 7) >> 3, SAMPLE)
    cdef const Source* source = <Source*>PyCapsule_GetPointer(column.capsule(), "Source")
    cdef Text text
    for i in range(count):
        if not source.read(source.column, &reader, (2 * i + 1) * rows // (2 * count), 1, &text):
            return True
        total += text.length
    return total > limit * count


def map_texts(list values, function):
    """`function` of each string, keeping None; or None if there is any other value."""
    cdef list results = []
    for value in values:
        if isinstance(value, str):
            value = function(value)
            if not isinstance(value, str):
                raise TypeError("the processor gave something other than text")
        elif value is not None:
            return None
        results.append(value)
    return results


def stand_in(original, dict scorers, make_plan, as_column, process, run, bint is_matrix):
    """A function like `original`, which it calls for whatever the kernels do not take.

    `process(values, column, processor)` gives the processed column. `run` is driver.run_one, or
    for a matrix takes (a, b, plan, out, dtype) and may give None.
    """

    def attempt(queries, choices, dict options):
        scorer = scorers.get(options.get("scorer"))
        if scorer is None or starts_with_other_sequence(queries):
            return None
        cutoff = hint = dtype = processor = out = None
        multiplier = workers = 1
        for name, value in options.items():
            if name == "score_cutoff":
                cutoff = value
            elif name == "workers":
                workers = value
            elif name == "dtype":
                dtype = value
            elif name == "processor":
                processor = value
            elif name == "score_multiplier":
                multiplier = value
            elif name == "score_hint":
                hint = value
            elif name == "scorer_kwargs":
                if value and value != scorer.default_kwargs:
                    return None
            elif name == "out" and is_matrix:
                out = value
            elif name != "scorer":
                return None
        plan = make_plan(scorer, cutoff, hint, multiplier, dtype, workers)
        if plan is None:
            return None

        # len refuses an iterator, as RapidFuzz does, and before it is spent.
        if len(queries) != len(choices) and not is_matrix:
            return None
        a = as_column(queries)
        b = a if choices is queries else as_column(choices)
        limit = plan.longest_mean[is_matrix]
        if a.is_scalar or b.is_scalar:  # RapidFuzz reads a string as a list of characters
            return None
        if has_long_names(a, limit) or has_long_names(b, limit):
            return None
        if processor is not None:
            a = process(queries, a, processor)
            b = a if choices is queries else process(choices, b, processor)
        if is_matrix:
            return run(a, b, plan, out, dtype)
        return run(a, b, plan.stage, plan.dtype, plan.missing, plan.count_threads)

    def call(queries, choices, **options):
        try:
            result = attempt(queries, choices, options)
        except (TypeError, ValueError):  # RapidFuzz either takes it or has its own message
            result = None
        return original(queries, choices, **options) if result is None else result

    return call
