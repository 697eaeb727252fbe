"""The front of `topomatch.compat.process`, compiled so that a call of one pair stays quick."""

cimport cython
from cpython.object cimport PyObject_Call
from cpython.pycapsule cimport PyCapsule_GetPointer
from source cimport Reader, Source
from stage cimport Text

from functools import partial

from topomatch._kernels.cleaned import CleanedColumn
from topomatch._kernels.columns import from_sequence
from topomatch.columns import as_column

cdef enum:
    SAMPLE = 16
    FEWEST_TO_PROCESS = 16  # names; with fewer, setting up a processor costs more than we save

cdef Reader reader  # the GIL is held throughout, so one serves every caller


cdef inline bint starts_with_other_sequence(values) except -1:
    """Spots bytes and lists of tokens before any work is spent on them."""
    return type(values) is list and values and isinstance(values[0], (bytes, list, tuple))


cdef inline object column_of(values):
    return from_sequence(values) if type(values) is list else as_column(values)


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


@cython.final
cdef class StandIn:
    """Works as `original`, which it calls for whatever the kernels do not take.

    `process` and `mend` are as in compat/processors.py. `run` is driver.run_one, or for a matrix
    takes (a, b, plan, out, dtype) and may give None.
    """

    cdef object original, make_plan, process, mend, run
    cdef dict scorers
    cdef bint is_matrix
    cdef dict __dict__

    def __init__(self, original, scorers, make_plan, process, mend, run, is_matrix):
        self.original, self.scorers, self.make_plan = original, scorers, make_plan
        self.process, self.mend, self.run, self.is_matrix = process, mend, run, is_matrix

    def __reduce__(self):
        return self.__name__

    def __call__(self, *sides, **options):
        result = None
        try:
            scorer = self.scorers.get(options.get("scorer"))
            if scorer is not None and len(sides) == 2:
                result = self.attempt(sides[0], sides[1], scorer, options)
            elif scorer is not None and "choices" in options:
                result = self.attempt_by_name(sides, dict(options))
        except (TypeError, ValueError):  # RapidFuzz either takes it or has its own message
            pass
        return PyObject_Call(self.original, sides, options) if result is None else result

    cdef attempt_by_name(self, tuple sides, dict options):
        if "queries" in options:
            sides += (options.pop("queries"),)
        (queries,), choices = sides, options.pop("choices")
        return self.attempt(queries, choices, self.scorers[options["scorer"]], options)

    cdef attempt(self, queries, choices, scorer, dict options):
        # len hands an iterator over to RapidFuzz before it is spent.
        cdef Py_ssize_t limit, names = len(queries) + len(choices)
        if starts_with_other_sequence(queries):
            return None
        cutoff = hint = dtype = processor = out = None
        multiplier = workers = 1
        for name, value in options.items():
            if name == "scorer":
                pass
            elif name == "scorer_kwargs":
                if value and value != scorer.default_kwargs:
                    return None
            elif name == "processor":
                processor = value
                if processor is not None and names < FEWEST_TO_PROCESS:
                    return None
            elif name == "score_cutoff":
                cutoff = value
            elif name == "workers":
                workers = value
            elif name == "dtype":
                dtype = value
            elif name == "score_multiplier":
                multiplier = value
            elif name == "score_hint":
                hint = value
            elif name == "out" and self.is_matrix:
                out = value
            else:
                return None
        plan = self.make_plan(scorer, cutoff, hint, multiplier, dtype, workers)
        if plan is None:
            return None

        a = column_of(queries)
        b = a if choices is queries else column_of(choices)
        if a.is_scalar or b.is_scalar:  # RapidFuzz reads a string as a list of characters
            return None
        limit = plan.longest_mean[self.is_matrix]
        if has_long_names(a, limit) or has_long_names(b, limit):
            return None
        if processor is None:
            return self.score(a, b, plan, out, dtype)
        a = self.process(queries, a, processor)
        b = a if choices is queries else self.process(choices, b, processor)
        scores = self.score(a, b, plan, out, dtype)
        if scores is not None and type(a) is CleanedColumn and (a.has_skipped or b.has_skipped):
            again = partial(self.score, plan=plan._replace(dtype=scores.dtype))
            self.mend(scores, a, b, processor, again)
        return scores

    cpdef score(self, a, b, plan, out=None, dtype=None):
        if self.is_matrix:
            return self.run(a, b, plan, out, dtype)
        return self.run(a, b, plan.stage, plan.dtype, plan.missing, plan.count_threads)
