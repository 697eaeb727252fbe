"""A queue of comparisons between texts, run a vector of pairs at a time.

    jobs_begin(jobs); jobs_want(jobs, JARO_WINKLER, scores)
    jobs_add(jobs, a, b, 7) ...
    jobs_run(jobs)          # now scores[7] is set

`Jobs` starts zeroed and is large, but mostly untouched. A text must stay in place until the run,
hold valid code points and have SLACK readable ones after it. It may be WIDE_LENGTH long, or
JARO_LENGTH when only Jaro and Jaro-Winkler are wanted.
"""

from grams cimport GRAM_KINDS, GRAM_SETS, distinct_grams, shared_grams
from jaro cimport long_jaro, text_prefix, winkler_boost
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint64_t
from libc.string cimport memcpy, memset
from matches cimport (
    CODE_POINTS, LANE_LENGTH, LANE_ROWS, LANE_WORDS, WIDE_LENGTH, WIDE_ROWS, WIDE_WORDS, Shape,
    match_lanes, match_one, pad_lanes,
)
from measures cimport (
    EDIT_MEASURES, GRAM_MEASURES, JARO, JARO_MEASURES, JARO_WINKLER, MEASURES, Scores,
    score_edits, score_grams, score_jaro,
)
from stage cimport NAME_TOKENS, Text, char_t
from words cimport LANES, lanes, lowest_index, transpose_texts

cdef enum:
    QUEUE = 1024
    SIZE_CLASSES = 32 * ((LANE_LENGTH >> 3) + 1)  # those that fit in a lane
    FEWEST_IN_LANES = 3  # below this, one pair at a time is quicker
    # Davis's metric can grow each letter of a name to the whole of the other name.
    JARO_LENGTH = NAME_TOKENS * (WIDE_LENGTH + 1)

ctypedef struct Job:
    const char_t* longer
    const char_t* shorter
    int32_t longer_length
    int32_t shorter_length
    int32_t target
    int32_t size_class

ctypedef struct Jobs:
    int count
    int wanted
    bint keeps_best  # results keep the largest score sent to them, not the last
    double* results[MEASURES]
    Job queue[QUEUE]
    uint16_t order[QUEUE + LANES]
    # The rest serves pairs that go one at a time.
    int32_t position_of[CODE_POINTS]
    char_t padded[2][WIDE_LENGTH + 2]
    uint64_t carries[3 * WIDE_ROWS]
    uint64_t rows[WIDE_WORDS * WIDE_ROWS]
    int32_t chain[JARO_LENGTH + 1]
    char_t partners[JARO_LENGTH + 1]
    uint8_t taken[JARO_LENGTH + 1]


cdef inline void jobs_begin(Jobs* jobs) noexcept nogil:
    jobs.count = jobs.wanted = 0
    jobs.keeps_best = False


cdef inline void jobs_want(Jobs* jobs, int measure, double* results) noexcept nogil:
    """Asks for one of the MEASURES, unless `results` is NULL."""
    jobs.results[measure] = results
    jobs.wanted |= (results != NULL) << measure


cdef inline void jobs_add(Jobs* jobs, Text a, Text b, int target) noexcept nogil:
    cdef Job* job = &jobs.queue[jobs.count]
    # Swap by arithmetic: which text is longer cannot be predicted.
    cdef size_t swap = (<size_t>a.chars ^ <size_t>b.chars) & -<size_t>(a.length < b.length)
    cdef int longer = max(a.length, b.length), shorter = a.length + b.length - longer
    job.longer = <const char_t*>(<size_t>a.chars ^ swap)
    job.shorter = <const char_t*>(<size_t>b.chars ^ swap)
    job.longer_length = longer
    job.shorter_length = shorter
    job.target = target
    job.size_class = min(((longer + 7) >> 3) * 32 + min(shorter, 31), SIZE_CLASSES)
    jobs.count += 1
    if jobs.count == QUEUE:
        jobs_run(jobs)


cdef inline void jobs_run(Jobs* jobs) noexcept nogil:
    cdef int i, in_lanes = 0
    if jobs.count >= FEWEST_IN_LANES:
        in_lanes = _sort_by_size(jobs)
        for i in range(in_lanes, jobs.count):
            _run_one(jobs, &jobs.queue[jobs.order[i]])
    else:
        for i in range(jobs.count):
            _run_one(jobs, &jobs.queue[i])
    # Groups are cut from the long end, so that the part-filled one is the cheapest.
    while in_lanes > 0:
        i = max(in_lanes - LANES, 0)
        _run_group(jobs, &jobs.order[i], in_lanes - i)
        in_lanes = i
    jobs.count = 0


cdef inline int _sort_by_size(Jobs* jobs) noexcept nogil:
    """Orders the queue so that a group's texts are alike in length; says how many fit in lanes."""
    cdef uint16_t[SIZE_CLASSES + 1] starts
    cdef int i, size_class, total = 0, in_lanes
    memset(starts, 0, sizeof(starts))
    for i in range(jobs.count):
        starts[jobs.queue[i].size_class] += 1
    in_lanes = jobs.count - starts[<int>SIZE_CLASSES]
    size_class = 0
    while total < jobs.count:
        starts[size_class], total = total, total + starts[size_class]
        size_class += 1
    for i in range(jobs.count):
        size_class = jobs.queue[i].size_class
        jobs.order[starts[size_class]] = i
        starts[size_class] += 1
    return in_lanes


cdef inline void _run_group(Jobs* jobs, const uint16_t* members, int count) noexcept nogil:
    cdef const char_t* a_texts[LANES]
    cdef const char_t* b_texts[LANES]
    cdef int32_t[LANES] targets
    cdef lanes[LANE_ROWS] a
    cdef lanes[LANE_ROWS] b
    cdef lanes[LANE_WORDS * LANE_ROWS] rows
    cdef lanes[3 * LANE_ROWS] carries
    cdef lanes[LANE_WORDS * GRAM_KINDS] distinct
    cdef lanes[3][GRAM_SETS] sizes
    cdef lanes a_length, b_length, a_padded, b_padded
    cdef uint16_t* a_lengths = <uint16_t*>&a_length
    cdef uint16_t* b_lengths = <uint16_t*>&b_length
    cdef int k, width = 0, height = 0, margin = (jobs.wanted & GRAM_MEASURES) != 0
    cdef const Job* job
    cdef Shape shape
    cdef Scores scores

    for k in range(LANES):  # spare lanes repeat the last pair
        job = &jobs.queue[members[k if k < count else count - 1]]
        a_texts[k], b_texts[k], targets[k] = job.longer, job.shorter, job.target
        a_lengths[k], b_lengths[k] = job.longer_length, job.shorter_length
    for k in range(LANES):
        width, height = max(width, a_lengths[k]), max(height, b_lengths[k])
    if not (
        transpose_texts(a_texts, width, &a[margin]) and transpose_texts(b_texts, height, &b[margin])
    ):
        for k in range(count):
            _run_one(jobs, &jobs.queue[members[k]])
        return

    a_padded, b_padded = a_length, b_length
    if margin:
        pad_lanes(a, a_length, width)
        pad_lanes(b, b_length, height)
        a_padded += 2
        b_padded += 2
        width, height = width + 2, height + 2
        shape = match_lanes(rows, b, b_padded, height, b, b_padded, height, True)
        distinct_grams(&rows[0], shape, b_padded, &distinct[0], &sizes[1][0])
        shape = match_lanes(rows, a, a_padded, width, a, a_padded, width, True)
        distinct_grams(&rows[0], shape, a_padded, &distinct[0], &sizes[0][0])
    shape = match_lanes(rows, a, a_padded, max(width, 1), b, b_padded, height, False)
    shape.margin = margin
    if margin:
        shared_grams(&rows[0], shape, b_padded, &distinct[0], &sizes[2][0])
        score_grams(
            &rows[0], a_length, b_length, &sizes[0][0], &sizes[1][0], &sizes[2][0],
            jobs.wanted, &scores,
        )
    score_edits(&rows[0], shape, a_length, b_length, jobs.wanted, &carries[0], &scores)
    if jobs.wanted & JARO_MEASURES:
        score_jaro(&rows[0], shape, a_length, b_length, &scores)
    _deliver(jobs, &scores, targets, LANES)


cdef inline void _run_one(Jobs* jobs, const Job* job) noexcept nogil:
    cdef Text a = Text(job.longer, job.longer_length), b = Text(job.shorter, job.shorter_length)
    cdef uint64_t a_length = a.length, b_length = b.length
    cdef uint64_t[WIDE_WORDS * GRAM_KINDS] distinct
    cdef uint64_t[3][GRAM_SETS] sizes
    cdef uint64_t* rows = jobs.rows
    cdef int wanted = jobs.wanted, margin = (wanted & GRAM_MEASURES) != 0
    cdef double jaro
    cdef Shape shape
    cdef Scores scores

    if wanted & JARO_MEASURES and a.length > LANE_LENGTH:
        jaro = long_jaro(a, b, jobs.position_of, jobs.chain, jobs.taken, jobs.partners)
        scores.of[<int>JARO][0] = jaro
        scores.of[<int>JARO_WINKLER][0] = winkler_boost(jaro, text_prefix(a, b))
        wanted &= EDIT_MEASURES | GRAM_MEASURES
    if margin:
        a, b = _pad(a, jobs.padded[0]), _pad(b, jobs.padded[1])
        shape = match_one(rows, jobs.position_of, b, b)
        distinct_grams(rows, shape, <uint64_t>b.length, &distinct[0], &sizes[1][0])
        shape = match_one(rows, jobs.position_of, a, a)
        distinct_grams(rows, shape, <uint64_t>a.length, &distinct[0], &sizes[0][0])
    if wanted:
        shape = match_one(rows, jobs.position_of, a, b)
        shape.margin = margin
        if margin:
            shared_grams(rows, shape, <uint64_t>b.length, &distinct[0], &sizes[2][0])
            score_grams(
                rows, a_length, b_length, &sizes[0][0], &sizes[1][0], &sizes[2][0], wanted, &scores
            )
        score_edits(rows, shape, a_length, b_length, wanted, &jobs.carries[0], &scores)
        if wanted & JARO_MEASURES:
            score_jaro(rows, shape, a_length, b_length, &scores)
    _deliver(jobs, &scores, &job.target, 1)


cdef inline Text _pad(Text text, char_t* room) noexcept nogil:
    memcpy(room + 1, text.chars, text.length * sizeof(char_t))
    room[0] = room[text.length + 1] = 32
    return Text(room, text.length + 2)


cdef inline void _deliver(
    Jobs* jobs, const Scores* scores, const int32_t* targets, int count
) noexcept nogil:
    cdef int k, measure, left = jobs.wanted
    cdef double* results
    while left:
        measure = lowest_index(left)
        left &= left - 1
        results = jobs.results[measure]
        if jobs.keeps_best:
            for k in range(count):
                results[targets[k]] = max(results[targets[k]], scores.of[measure][k])
        else:
            for k in range(count):
                results[targets[k]] = scores.of[measure][k]
