"""A panel of names, one in each lane, prepared so that any number of queries can run against it.

The match rows of a query are then looked up, one for each of its characters, and not computed.
"""

from edit cimport edit_distance_to_one
from form cimport HOPELESS_KEY, Form, apply_form, counts_edits
from jaro cimport MAX_PREFIX, common_prefix, jaro_matches, jaro_similarity, winkler_boost
from jaro_table cimport TABLED_LENGTH, JaroTable, jaro_keys, jaro_scores
from libc.stdint cimport int16_t, uint16_t, uint32_t
from libc.string cimport memset
from matches cimport CODE_POINTS, LANE_LENGTH, LANE_WORDS, Shape
from measures cimport JARO_WINKLER, OSA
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
    lanes carries[3 * MAX_LENGTH]
    # By lane: the names' lengths, and what one query gives.
    uint16_t lengths[BATCH]
    uint16_t longer[BATCH]
    uint16_t shorter[BATCH]
    uint16_t counts[BATCH]  # of edits, or of Jaro's matches
    uint16_t in_order[BATCH]
    uint16_t prefixes[BATCH]
    uint16_t keys[BATCH]  # into a table of scores
    double scores[BATCH]
    JaroTable jaro_table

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


cdef inline void _count_edits(
    Panel* panel, const Py_ssize_t* places, int height, int first, int end, bint swaps
) noexcept nogil:
    cdef lanes length, longer, edits, query_length = lanes_of(height)
    cdef int group, word
    for group in range(first, end):
        word, length = panel.first_word[group], (<lanes*>panel.lengths)[group]
        edits = edit_distance_to_one(
            <const lanes*>panel.table + word, places,
            Shape(panel.first_word[group + 1] - word, 1, height, 0),
            length, swaps, &panel.carries[0],
        )
        longer = length + ((query_length - length) & lanes_less(length, query_length))
        (<lanes*>panel.longer)[group], (<lanes*>panel.counts)[group] = longer, edits
        (<lanes*>panel.keys)[group] = longer * lanes_of(LANE_LENGTH + 1) + edits


cdef inline void _count_matches(
    Panel* panel, const Py_ssize_t* places, int height, int first, int end, bint wants_prefix
) noexcept nogil:
    cdef lanes[LANE_WORDS * LANE_LENGTH] rows
    cdef lanes length, excess, matched, in_order, query_length = lanes_of(height)
    cdef Shape shape = Shape(0, LANE_LENGTH, height, 0)
    cdef const lanes* table
    cdef Py_ssize_t group, j, w
    for j in range(MAX_PREFIX):
        rows[j] = lanes_of(0)
    for group in range(first, end):
        table = <const lanes*>panel.table + panel.first_word[group]
        shape.words = panel.first_word[group + 1] - panel.first_word[group]
        for w in range(shape.words):
            for j in range(height):
                rows[w * LANE_LENGTH + j] = table[places[j] + w]
        length = (<lanes*>panel.lengths)[group]
        excess = (query_length - length) & lanes_less(length, query_length)
        # Jaro is symmetric, and needs the longer length only for the size of its window.
        matched = jaro_matches(&rows[0], shape, length + excess, query_length, &in_order)
        if height <= TABLED_LENGTH:
            (<lanes*>panel.keys)[group] = jaro_keys(height, length, matched, in_order)
        else:
            (<lanes*>panel.counts)[group], (<lanes*>panel.in_order)[group] = matched, in_order
            (<lanes*>panel.longer)[group] = length + excess
            (<lanes*>panel.shorter)[group] = query_length - excess
        if wants_prefix:
            (<lanes*>panel.prefixes)[group] = common_prefix(&rows[0], 0, query_length)


cdef inline void _score_matches(
    Panel* panel, const Form* form, int height, Py_ssize_t start, Py_ssize_t stop
) noexcept nogil:
    cdef const double* table
    cdef bint rounds_once = form.rounds_once
    cdef Py_ssize_t i
    if height <= TABLED_LENGTH:
        table = jaro_scores(&panel.jaro_table, height, rounds_once)
        for i in range(start, stop):
            panel.scores[i] = table[panel.keys[i]]
    else:
        for i in range(start, stop):  # the casts let the compiler vectorise it
            panel.scores[i] = jaro_similarity(
                <int16_t>panel.counts[i], <int16_t>panel.in_order[i],
                <int16_t>panel.longer[i], <int16_t>panel.shorter[i], rounds_once,
            )
    if form.measure == JARO_WINKLER:
        for i in range(start, stop):
            panel.scores[i] = winkler_boost(panel.scores[i], panel.prefixes[i])


cdef inline void query_panel(
    Panel* panel, const Form* form, Text query, double* scores, int count
) noexcept nogil:
    """Scores the panel's `count` names, but for its long ones. The query must fit in a lane."""
    cdef Py_ssize_t[MAX_LENGTH] places
    cdef Py_ssize_t i
    cdef int longest, height = query.length, first = 0, end = panel.groups
    cdef bint is_tabled = counts_edits(form) and max(height, panel.lengths[0]) <= LANE_LENGTH
    cdef double hopeless = form.beyond * form.multiplier
    for i in range(height):
        places[i] = panel.letter_of[query.chars[i]] * panel.first_word[panel.groups]
    if height <= LANE_LENGTH:  # leave out the groups whose lengths rule them out
        longest = min(form.longest[height], LANE_LENGTH + 1)
        first = panel.lanes_from[longest + 1] // LANES
        end = (panel.lanes_from[form.shortest[height]] + LANES - 1) // LANES

    # Naming the measure gets each a loop of its own from the compiler.
    if form.measure == OSA:
        _count_edits(panel, places, height, first, end, True)
    elif counts_edits(form):
        _count_edits(panel, places, height, first, end, False)
    else:
        _count_matches(panel, places, height, first, end, form.measure == JARO_WINKLER)

    first, end = first * LANES, end * LANES
    if is_tabled:
        for i in range(first):
            panel.keys[i] = HOPELESS_KEY
        for i in range(end, panel.groups * LANES):
            panel.keys[i] = HOPELESS_KEY
        for i in range(count):
            scores[i] = (<const double*>form.of_edits)[panel.keys[panel.lane_of_name[i]]]
        return

    if counts_edits(form):
        for i in range(first, end):
            panel.scores[i] = panel.counts[i]
    else:
        _score_matches(panel, form, height, first, end)
    apply_form(form, &panel.scores[first], &panel.longer[first], end - first)
    for i in range(first):
        panel.scores[i] = hopeless
    for i in range(end, panel.groups * LANES):
        panel.scores[i] = hopeless
    for i in range(count):
        scores[i] = panel.scores[panel.lane_of_name[i]]
