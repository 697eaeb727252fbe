"""The tables that `split` rewrites characters by, made from Python's own Unicode data."""

from libc.stdint cimport uint32_t
from matches cimport CODE_POINTS
from stage cimport char_t
from tokens cimport (
    CAPITAL, DROPPED, END_OF_NAME, EXPANDS, LAST, MAX_EXPANSION, SEPARATOR, TRAIT_SHIFT,
)

cdef extern from "Python.h":
    bint Py_UNICODE_ISSPACE(Py_UCS4 c)
    bint Py_UNICODE_ISPRINTABLE(Py_UCS4 c)
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4 c)  # the first code point of str.lower()

cdef enum:
    LAST_SPACE = 0x3000
    CASED_PLANES = 0x20000
    MOST_EXPANSIONS = 16384  # Hangul's 11,172 syllables, and a few dozen others


cdef inline uint32_t _entry(char_t c, char_t replacement, uint32_t traits) noexcept:
    return (c ^ replacement) | traits << TRAIT_SHIFT


cdef inline void mark_spaces(uint32_t* entries) noexcept:
    """Zeroed entries become the table of str.split()."""
    cdef char_t c
    for c in range(LAST_SPACE + 1):
        if Py_UNICODE_ISSPACE(c):
            entries[c] = _entry(c, 32, DROPPED | SEPARATOR)
    entries[<int>END_OF_NAME] = _entry(END_OF_NAME, 32, DROPPED | SEPARATOR | LAST)


cdef inline void mark_lower_case(uint32_t* entries) noexcept:
    cdef char_t c, lower
    for c in range(<char_t>CASED_PLANES):
        lower = Py_UNICODE_TOLOWER(c)
        if lower != c:
            entries[c] = _entry(c, lower, 0)


cdef inline int mark_davis(uint32_t* entries, char_t* expansions) except -1:
    """Decomposes, drops non-spacing marks, splits on dashes, lower-cases and notes capitals."""
    from unicodedata import category, normalize

    cdef char_t c
    cdef int k, expanded = 0
    cdef str letters
    for c in range(<char_t>CODE_POINTS):
        if not Py_UNICODE_ISPRINTABLE(c) or Py_UNICODE_ISSPACE(c):
            continue
        letters = ""
        for part in normalize("NFD", <Py_UCS4>c):
            kind = category(part)
            if kind != "Mn":
                letters += part
        if not letters:
            entries[c] = _entry(c, 32, DROPPED)
        elif len(letters) > 1:
            if len(letters) > MAX_EXPANSION or expanded == MOST_EXPANSIONS:
                raise RuntimeError(f"no room for the decomposition of U+{c:04X}")
            for k in range(len(letters)):
                expansions[expanded * MAX_EXPANSION + k] = Py_UNICODE_TOLOWER(letters[k])
            entries[c] = _entry(0, expanded, EXPANDS)
            expanded += 1
        elif kind == "Pd":
            entries[c] = _entry(c, 32, DROPPED | SEPARATOR)
        else:
            entries[c] = _entry(
                c, Py_UNICODE_TOLOWER(letters[0]), CAPITAL if category(letters) == "Lu" else 0
            )
    return 0
