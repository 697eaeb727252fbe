"""A panel of names, one in each lane, prepared so that any number of queries can run against it.

The match rows of a query are then looked up, one for each of its characters, and not computed.
"""

from edit cimport edit_distance_to_one
from form cimport Form, apply_form, counts_edits
from jaro cimport MAX_PREFIX, common_prefix, jaro_matches, jaro_similarity, winkler_boost
from libc.stdint cimport int16_t, uint16_t, uint32_t
from libc.string cimport memset
from matches cimport CODE_POINTS, LANE_LENGTH, Shape
from measures cimport JARO, JARO_WINKLER, LEVENSHTEIN, OSA
from stage cimport BATCH, MAX_LENGTH, SIDE_CHARS, Text, char_t
from words cimport LANES, lanes, lanes_less, lanes_of

cdef enum:
    MOST_WORDS = MAX_LENGTH >> 4
    # Sorted by length, a group takes one word and what the characters of the group before it
    # would fill. The names over LANE_LENGTH are not sorted, but never take more than 64 lanes.
    LETTER_LANES = BATCH + (SIDE_CHARS >> 4) + 64 * MOST_WORDS

ctypedef struct Panel:
    # It starts zeroed, and is large but mostly untouched. Its vectors come first, to be aligned.
    uint16_t table[(SIDE_CHARS + 1) * LETTER_LANES]  # by letter, word and lane: where it occurs
    lanes rows[MOST_WORDS * MAX_LENGTH]
    lanes carries[3 * MAX_LENGTH]
    # By lane: the names' lengths, and what one query gives.
    uint16_t lengths[BATCH]
    uint16_t longer[BATCH]
    uint16_t shorter[BATCH]
    uint16_t counts[BATCH]  # of edits, or of Jaro's matches
    uint16_t in_order[BATCH]
    uint16_t prefixes[BATCH]
    double scores[BATCH]

    uint16_t lane_of_name[BATCH]
    uint16_t lanes_from[LANE_LENGTH + 3]  # how many names are at least each length
    uint16_t first_word[BATCH]  # by group, and one more
    int groups
    int long_count
    uint16_t long_names[BATCH]  # those that are in no lane
    int letter_count
    int mark_count
    char_t letters[SIDE_CHARS]
    uint32_t marks[SIDE_CHARS]  # where the table is not zero
    uint16_t letter_of[CODE_POINTS]  # counted from 1; letter 0 matches nothing


cdef inline int longest_in_lanes(const Form* form) noexcept nogil:
    return MAX_LENGTH if counts_edits(form) else LANE_LENGTH


cdef inline void _clear(Panel* panel) noexcept nogil:
    cdef int i
    for i in range(panel.letter_count):
        panel.letter_of[panel.letters[i]] = 0
    for i in range(panel.mark_count):
        panel.table[panel.marks[i]] = 0


cdef inline void _sort_into_lanes(
    Panel* panel, const Text* names, int count, int limit
) noexcept nogil:
    """Longest first, so that the part-filled group is the cheapest."""
    cdef uint16_t* ends = panel.lanes_from
    cdef int i, k, size, lane, width, total = 0
    memset(ends, 0, sizeof(panel.lanes_from))
    for i in range(count):
        ends[min(names[i].length, LANE_LENGTH + 1)] += names[i].length <= limit
    for size in range(LANE_LENGTH + 1, -1, -1):
        ends[size], total = total, total + ends[size]
    panel.long_count = 0
    for i in range(count):
        lane = 0
        if names[i].length > limit:
            panel.long_names[panel.long_count] = i
            panel.long_count += 1
        else:
            size = min(names[i].length, LANE_LENGTH + 1)
            lane = ends[size]
            ends[size] += 1
            panel.lengths[lane] = names[i].length
        panel.lane_of_name[i] = lane

    panel.groups = (total + LANES - 1) // LANES
    for lane in range(total, panel.groups * LANES):
        panel.lengths[lane] = 0
    for i in range(panel.groups):
        width = 1
        for k in range(LANES):
            width = max(width, panel.lengths[i * LANES + k])
        panel.first_word[i + 1] = panel.first_word[i] + ((width + 15) >> 4)


cdef inline void fill_panel(
    Panel* panel, const Form* form, const Text* names, int count
) noexcept nogil:
    """Takes what one read of a column gives: at most BATCH names, with a load of SIDE_CHARS."""
    cdef int i, j, letter, words, letter_count = 0, mark_count = 0, limit = longest_in_lanes(form)
    cdef uint32_t lane, start, mark
    cdef Text name
    _clear(panel)
    _sort_into_lanes(panel, names, count, limit)
    words = panel.first_word[panel.groups]
    for i in range(count):
        name, lane = names[i], panel.lane_of_name[i]
        if name.length > limit:
            continue
        start = panel.first_word[lane // LANES] * LANES + lane % LANES
        for j in range(name.length):
            letter = panel.letter_of[name.chars[j]]
            if letter == 0:
                panel.letters[letter_count] = name.chars[j]
                letter_count += 1
                letter = letter_count
                panel.letter_of[name.chars[j]] = letter
            mark = start + (letter * words + (j >> 4)) * LANES
            panel.table[mark] |= 1 << (j & 15)
            panel.marks[mark_count + j] = mark
        mark_count += name.length
    panel.letter_count, panel.mark_count = letter_count, mark_count


cdef inline void _count(Panel* panel, Text query, int first, int end, int measure) noexcept nogil:
    """Runs the recurrence of a measure on a range of groups."""
    cdef const lanes* rows_of[MAX_LENGTH]
    cdef lanes* rows = panel.rows
    cdef lanes length, excess, query_length = lanes_of(query.length)
    cdef Shape shape = Shape(0, max(query.length, MAX_PREFIX), query.length, 0)
    cdef int group, j, w, word, words = panel.first_word[panel.groups]
    for j in range(query.length):
        rows_of[j] = <const lanes*>panel.table + panel.letter_of[query.chars[j]] * words
    for group in range(first, end):
        word = panel.first_word[group]
        shape.words = panel.first_word[group + 1] - word
        for w in range(shape.words):
            for j in range(query.length):
                rows[w * shape.stride + j] = rows_of[j][word + w]
        length = (<lanes*>panel.lengths)[group]
        excess = (query_length - length) & lanes_less(length, query_length)
        (<lanes*>panel.longer)[group] = length + excess
        if measure == OSA or measure == LEVENSHTEIN:
            (<lanes*>panel.counts)[group] = edit_distance_to_one(
                rows, shape, length, measure == OSA, &panel.carries[0]
            )
            continue
        # Jaro is symmetric, and needs the longer length only for the size of its window.
        (<lanes*>panel.shorter)[group] = query_length - excess
        (<lanes*>panel.counts)[group] = jaro_matches(
            rows, shape, length + excess, query_length, <lanes*>panel.in_order + group
        )
        if measure == JARO_WINKLER:
            (<lanes*>panel.prefixes)[group] = common_prefix(rows, 0, query_length)


cdef inline void _raw_values(
    Panel* panel, Text query, int first, int end, int measure
) noexcept nogil:
    cdef Py_ssize_t i
    _count(panel, query, first, end, measure)
    if measure == OSA or measure == LEVENSHTEIN:
        for i in range(first * LANES, end * LANES):
            panel.scores[i] = panel.counts[i]
        return
    for i in range(first * LANES, end * LANES):
        panel.scores[i] = jaro_similarity(
            <int16_t>panel.counts[i], <int16_t>panel.in_order[i],
            <int16_t>panel.longer[i], <int16_t>panel.shorter[i],
        )
    if measure == JARO_WINKLER:
        for i in range(first * LANES, end * LANES):
            panel.scores[i] = winkler_boost(panel.scores[i], panel.prefixes[i])


cdef inline void query_panel(
    Panel* panel, const Form* form, Text query, double* scores, int count
) noexcept nogil:
    """Scores the panel's `count` names, but for its long ones. The query must fit in a lane."""
    cdef int i, longest, first = 0, end = panel.groups
    cdef double hopeless = form.beyond * form.multiplier
    if query.length <= LANE_LENGTH:  # leave out the groups whose lengths rule them out
        longest = min(form.longest[query.length], LANE_LENGTH + 1)
        first = panel.lanes_from[longest + 1] // LANES
        end = (panel.lanes_from[form.shortest[query.length]] + LANES - 1) // LANES
    for i in range(first * LANES):
        panel.scores[i] = hopeless
    for i in range(end * LANES, panel.groups * LANES):
        panel.scores[i] = hopeless

    # Naming the measure gets each a loop of its own from the compiler.
    if form.measure == OSA:
        _raw_values(panel, query, first, end, OSA)
    elif form.measure == LEVENSHTEIN:
        _raw_values(panel, query, first, end, LEVENSHTEIN)
    elif form.measure == JARO:
        _raw_values(panel, query, first, end, JARO)
    else:
        _raw_values(panel, query, first, end, JARO_WINKLER)
    i = first * LANES
    apply_form(form, &panel.scores[i], &panel.longer[i], end * LANES - i)
    for i in range(count):
        scores[i] = panel.scores[panel.lane_of_name[i]]
