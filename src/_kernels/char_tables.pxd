"""The tables that `split` rewrites characters by, made from Python's own Unicode data."""

from libc.stdint cimport uint32_t
from matches cimport CODE_POINTS
from stage cimport char_t
from tokens cimport (
    END_OF_NAME, ENDS_ABBREVIATION, LAST, MAX_EXPANSION, RESIZES, SEPARATOR, TRAIT_SHIFT, WESTERN,
)

cdef extern from "Python.h":
    bint Py_UNICODE_ISSPACE(Py_UCS4 c)
    bint Py_UNICODE_ISPRINTABLE(Py_UCS4 c)
    Py_UCS4 Py_UNICODE_TOLOWER(Py_UCS4 c)  # the first code point of str.lower()

cdef enum:
    LAST_SPACE = 0x3000
    CASED_PLANES = 0x20000
    MOST_EXPANSIONS = 16384  # Hangul's 11,172 syllables, and a few dozen others


cdef inline uint32_t _marked(char_t c, uint32_t traits) noexcept:
    if c < 0x370 or 0x1E00 <= c < 0x1F00 or 0x2000 <= c < 0x2100:
        traits |= 0 if traits & SEPARATOR else WESTERN
    return c | traits << TRAIT_SHIFT


cdef inline void mark_spaces(uint32_t* entries) noexcept:
    """Zeroed entries become the table of str.split(), which the others build on."""
    cdef char_t c
    for c in range(LAST_SPACE + 1):
        entries[c] = c ^ (_marked(32, SEPARATOR) if Py_UNICODE_ISSPACE(c) else _marked(c, 0))
    entries[<int>END_OF_NAME] = END_OF_NAME ^ _marked(32, SEPARATOR | LAST)


cdef inline void mark_lower_case(uint32_t* entries) noexcept:
    cdef char_t c, lower
    for c in range(<char_t>CASED_PLANES):
        lower = Py_UNICODE_TOLOWER(c)
        if lower != c:
            entries[c] = c ^ _marked(lower, 0)


cdef inline bint _is_unified_han(char_t c) noexcept:
    """These never change, and are two thirds of all characters."""
    return 0x3400 <= c < 0xA000 or 0x20000 <= c < 0x2F800 or 0x30000 <= c < 0x40000


cdef inline int mark_davis(uint32_t* entries, uint32_t* expansions) except -1:
    """Decomposes, drops non-spacing marks, splits on dashes, lower-cases and notes capitals."""
    from unicodedata import category, normalize

    cdef char_t c
    cdef uint32_t marked, traits
    cdef int k, expanded = 1  # the first expansion is the empty one
    cdef str letters
    for c in range(<char_t>CODE_POINTS):
        if _is_unified_han(c) or not Py_UNICODE_ISPRINTABLE(c) or Py_UNICODE_ISSPACE(c):
            continue
        letters = ""
        for part in normalize("NFD", <Py_UCS4>c):
            if category(part) != "Mn":
                letters += part
        if not letters:
            marked = RESIZES << TRAIT_SHIFT
        elif len(letters) > 1:
            if len(letters) > MAX_EXPANSION or expanded == MOST_EXPANSIONS:
                raise RuntimeError(f"no room for the decomposition of U+{c:04X}")
            for k in range(len(letters)):
                expansions[expanded * MAX_EXPANSION + k] = _marked(
                    Py_UNICODE_TOLOWER(letters[k]), 0
                )
            marked = expanded | RESIZES << TRAIT_SHIFT
            expanded += 1
        elif category(letters) == "Pd":
            marked = _marked(32, SEPARATOR)
        else:
            traits = ENDS_ABBREVIATION if letters == "." or category(letters) == "Lu" else 0
            marked = _marked(Py_UNICODE_TOLOWER(letters[0]), traits)
        if marked != c:
            entries[c] = c ^ marked
    return 0
