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
from libc.stdint cimport int16_t, int32_t, uint8_t, uint16_t, uint64_t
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
    SIZE_CLASSES = 32 * ((LANE_LENGTH >> 3) + 1)
    FEWEST_IN_LANES = 3  # below this, one pair at a time is quicker
    # Davis's metric can grow each letter of a name to the whole of the other name.
    JARO_LENGTH = NAME_TOKENS * (WIDE_LENGTH + 1)

ctypedef struct Job:
    const char_t* longer
    const char_t* shorter
    int32_t longer_length
    int32_t shorter_length
    int32_t target

ctypedef struct Jobs:
    int count
    int wanted
    bint keeps_best  # results keep the largest score sent to them, not the last
    bint rounds_once  # see jaro_formula
    double* results[MEASURES]
    Job queue[QUEUE + 4]
    uint16_t size_classes[QUEUE + 4]
    uint16_t places[QUEUE + 4]
    # The queue in order of size, a field at a time, so that a group is a slice of each.
    const char_t* longer[LANES + QUEUE]
    const char_t* shorter[LANES + QUEUE]
    uint16_t longer_lengths[LANES + QUEUE]
    uint16_t shorter_lengths[LANES + QUEUE]
    int32_t targets[LANES + QUEUE]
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
    jobs.keeps_best = jobs.rounds_once = False


cdef inline void jobs_want(Jobs* jobs, int measure, double* results) noexcept nogil:
    """Asks for one of the MEASURES, unless `results` is NULL."""
    jobs.results[measure] = results
    jobs.wanted |= (results != NULL) << measure


cdef inline void jobs_add(Jobs* jobs, Text a, Text b, int target) noexcept nogil:
    jobs.count = jobs_push(jobs, jobs.count, a, b, target)


cdef inline int jobs_push(Jobs* jobs, int count, Text a, Text b, int target) noexcept nogil:
    """jobs_add for a tight loop that keeps the count itself, and sets it before the run."""
    # Swap by arithmetic: which text is longer cannot be predicted.
    cdef size_t swap = (<size_t>a.chars ^ <size_t>b.chars) & -<size_t>(a.length < b.length)
    cdef int longer = max(a.length, b.length), shorter = a.length + b.length - longer
    cdef Job* job = &jobs.queue[count]
    job.longer = <const char_t*>(<size_t>a.chars ^ swap)
    job.shorter = <const char_t*>(<size_t>b.chars ^ swap)
    job.longer_length, job.shorter_length, job.target = longer, shorter, target
    if longer > LANE_LENGTH:
        _run_one(jobs, job)
        return count
    jobs.size_classes[count] = ((longer + 7) >> 3) * 32 + min(shorter, 31)
    if count + 1 < QUEUE:
        return count + 1
    jobs.count = QUEUE
    jobs_run(jobs)
    return 0


cdef inline void jobs_run(Jobs* jobs) noexcept nogil:
    cdef int i, spare = -jobs.count & (LANES - 1)
    if jobs.count < FEWEST_IN_LANES:
        for i in range(jobs.count):
            _run_one(jobs, &jobs.queue[i])
    else:
        _sort_by_size(jobs, spare)
        for i in range((spare + jobs.count) // LANES):
            _run_group(jobs, i * LANES)
    jobs.count = 0


cdef inline void _sort_by_size(Jobs* jobs, int spare) noexcept nogil:
    """A counting sort, which makes a group's texts alike in length.

    The first `spare` places repeat the smallest job. Numbers that become a store's address are
    read four at a time: cloud processors hold back every later load until that address is known.
    """
    cdef uint16_t[SIZE_CLASSES] starts
    cdef uint64_t four
    cdef const Job* job
    cdef int i, k, place, count = jobs.count, total = spare
    memset(starts, 0, sizeof(starts))
    for k in range(4):
        jobs.size_classes[count + k] = SIZE_CLASSES - 1
    for i in range(0, count, 4):
        memcpy(&four, &jobs.size_classes[i], 8)
        for k in range(4):
            place = <uint16_t>(four >> 16 * k)
            jobs.places[i + k] = starts[place]
            starts[place] += 1
    i = 0
    while total < spare + count:
        starts[i], total = total, total + starts[i]
        i += 1
    for i in range(count):
        jobs.places[i] += starts[jobs.size_classes[i]]
    for k in range(4):
        jobs.places[count + k] = spare + count
    for i in range(0, count, 4):
        memcpy(&four, &jobs.places[i], 8)
        for k in range(4):
            place, job = <uint16_t>(four >> 16 * k), &jobs.queue[i + k]
            _place(jobs, place, job[0])
    for i in range(spare):
        _place(jobs, i, _job_at(jobs, spare))


cdef inline void _place(Jobs* jobs, size_t place, Job job) noexcept nogil:
    jobs.longer[place], jobs.longer_lengths[place] = job.longer, job.longer_length
    jobs.shorter[place], jobs.shorter_lengths[place] = job.shorter, job.shorter_length
    jobs.targets[place] = job.target


cdef inline Job _job_at(const Jobs* jobs, int place) noexcept nogil:
    return Job(
        jobs.longer[place], jobs.shorter[place],
        jobs.longer_lengths[place], jobs.shorter_lengths[place], jobs.targets[place],
    )


cdef inline int _longest(const uint16_t* lengths) noexcept nogil:
    cdef int16_t longest = 0
    cdef int k
    for k in range(LANES):
        longest = max(longest, <int16_t>lengths[k])
    return longest


cdef inline void _run_group(Jobs* jobs, int first) noexcept nogil:
    cdef lanes[LANE_ROWS] a
    cdef lanes[LANE_ROWS] b
    cdef lanes[LANE_WORDS * LANE_ROWS] rows
    cdef lanes[3 * LANE_ROWS] carries
    cdef lanes[LANE_WORDS * GRAM_KINDS] distinct
    cdef lanes[3][GRAM_SETS] sizes
    cdef lanes a_length = (<lanes*>&jobs.longer_lengths[first])[0], a_padded
    cdef lanes b_length = (<lanes*>&jobs.shorter_lengths[first])[0], b_padded
    cdef int width = _longest(&jobs.longer_lengths[first])
    cdef int height = _longest(&jobs.shorter_lengths[first])
    cdef int k, margin = (jobs.wanted & GRAM_MEASURES) != 0
    cdef Job job
    cdef Shape shape
    cdef Scores scores

    if not (
        transpose_texts(&jobs.longer[first], width, &a[margin])
        and transpose_texts(&jobs.shorter[first], height, &b[margin])
    ):
        for k in range(LANES):
            job = _job_at(jobs, first + k)
            _run_one(jobs, &job)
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
    score_edits(
        &rows[0], shape, a_length, b_length, jobs.wanted, &carries[0], jobs.rounds_once, &scores
    )
    if jobs.wanted & JARO_MEASURES:
        score_jaro(&rows[0], shape, a_length, b_length, jobs.rounds_once, &scores)
    _deliver(jobs, &scores, &jobs.targets[first], LANES)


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
        jaro = long_jaro(
            a, b, jobs.position_of, jobs.chain, jobs.taken, jobs.partners, jobs.rounds_once
        )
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
        score_edits(
            rows, shape, a_length, b_length, wanted, &jobs.carries[0], jobs.rounds_once, &scores
        )
        if wanted & JARO_MEASURES:
            score_jaro(rows, shape, a_length, b_length, jobs.rounds_once, &scores)
    _deliver(jobs, &scores, &job.target, 1)


cdef inline Text _pad(Text text, char_t* room) noexcept nogil:
    memcpy(room + 1, text.chars, text.length * sizeof(char_t))
    room[0] = room[text.length + 1] = 32
    return Text(room, text.length + 2)


cdef inline void _deliver(
    Jobs* jobs, const Scores* scores, const int32_t* targets, int count
) noexcept nogil:
    cdef int i, k, measure, left = jobs.wanted, step = min(count, 8)
    cdef double* results
    cdef double* cells[8]
    while left:
        measure = lowest_index(left)
        left &= left - 1
        results = jobs.results[measure]
        for i in range(0, count, 8):
            for k in range(step):
                cells[k] = results + targets[i + k]
            if jobs.keeps_best:
                for k in range(step):
                    cells[k][0] = max(cells[k][0], scores.of[measure][i + k])
            else:
                for k in range(step):
                    cells[k][0] = scores.of[measure][i + k]
