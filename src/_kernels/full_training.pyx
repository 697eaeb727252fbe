"""Learns the alignment's vectors: logistic loss on the best alignment, with AdaGrad.

Each step runs the kernel that scoring runs, on rounded copies of the float weights.
"""

import numpy as np

from cpython.pycapsule cimport PyCapsule_GetPointer
from libc.math cimport exp, fabs, sqrtf
from libc.stdint cimport int16_t, int64_t, uint8_t
from libc.string cimport memset

from full_alignment cimport (
    CONTEXTS, COST, EVIDENCE_ONE, ONE, POSITIVE, STRIDE, WIDTH, Alignment, Side
)
from full_evidence cimport log_odds, style_pair
from full_reading cimport Reading, Tables, read_pair
from stage cimport Text, char_t

cdef float NEGLIGIBLE_ERROR = 0.01
cdef float FIRST_SQUARES = 3  # keeps the first steps of a rare row short


cdef float noisy_error(double odds, bint label, double renamed, double namesakes) noexcept:
    """The slope of the log-likelihood, when even hopeless pairs match with chance `renamed` and
    perfect ones fail to with chance `namesakes`. Such pairs then teach nothing."""
    cdef double alike = 1 / (1 + exp(-odds)), reach = 1 - renamed - namesakes
    cdef double match = renamed + reach * alike
    return reach * alike * (1 - alike) / (match if label else match - 1)


cdef class Trainer:
    """Changes `vectors` and `style_pairs`, which must be the arrays that `stage` reads."""

    cdef const Tables* tables
    cdef object stage
    cdef Reading pair
    cdef int16_t[:, ::1] vectors
    cdef int16_t[::1] style_pairs
    cdef float[:, ::1] weights
    cdef float[::1] squares
    cdef float[::1] biases
    cdef float slopes[2][STRIDE][WIDTH]

    def __init__(self, stage, vectors, style_pairs):
        self.tables = <Tables*>PyCapsule_GetPointer(stage.tables_capsule(), "Tables")
        self.stage, self.vectors, self.style_pairs = stage, vectors, style_pairs
        self.weights = vectors.astype(np.float32) / np.float32(ONE)
        self.biases = style_pairs.astype(np.float32) / np.float32(EVIDENCE_ONE)
        self.squares = np.full(len(vectors), FIRST_SQUARES, np.float32)

    def learn(
        self, const char_t[::1] chars, const int64_t[::1] offsets, const uint8_t[::1] labels,
        float rate, float decay, float renamed, float namesakes
    ):
        """One pass. Pair i is names 2i and 2i + 1, each within MAX_LENGTH. Gives the log-odds."""
        seen = np.full(len(labels), np.nan)
        cdef double[::1] odds = seen
        cdef Py_ssize_t i
        cdef float error
        cdef Text a, b
        for i in range(labels.shape[0]):
            a = Text(&chars[offsets[2 * i]], offsets[2 * i + 1] - offsets[2 * i])
            b = Text(&chars[offsets[2 * i + 1]], offsets[2 * i + 2] - offsets[2 * i + 1])
            if read_pair(self.tables, a, b, &self.pair):
                odds[i] = log_odds(self.tables, &self.pair) / <double>EVIDENCE_ONE
                error = noisy_error(odds[i], labels[i], renamed, namesakes)
                if rate and fabs(error) > NEGLIGIBLE_ERROR:
                    self.step(error, rate, decay)
        return seen

    cdef void step(self, float error, float rate, float decay) noexcept:
        cdef const Alignment* found = &self.pair.alignment
        cdef int i, j, k, n, both = style_pair(&self.pair)
        cdef float scale
        memset(self.slopes[0], 0, found.a.length * sizeof(self.slopes[0][0]))
        memset(self.slopes[1], 0, found.b.length * sizeof(self.slopes[0][0]))
        for n in range(found.pair_count):
            j, i = found.pairs[n][0], found.pairs[n][1]
            for k in range(COST):
                scale = (error if k < POSITIVE else -error) / <float>ONE
                self.slopes[0][j][k] = scale * found.b.vectors[i][k]
                self.slopes[1][i][k] = scale * found.a.vectors[j][k]
        self.update(&found.a, 0, error, rate, decay)
        self.update(&found.b, 1, error, rate, decay)
        self.biases[both] += 0.1 * rate * error
        self.style_pairs[both] = <int16_t>(self.biases[both] * <float>EVIDENCE_ONE)

    cdef void update(
        self, const Side* side, int which, float error, float rate, float decay
    ) noexcept:
        cdef int i, k, context, row
        cdef float square, step, scaled
        cdef float* slope
        cdef float* weights
        cdef int16_t* rounded
        for i in range(side.length):
            slope = self.slopes[which][i]
            slope[<int>COST] = -error
            square = 0
            for k in range(WIDTH):
                square += slope[k] * slope[k]
            for context in range(CONTEXTS):
                row = side.rows[context][i]
                self.squares[row] += square
                step = rate / sqrtf(self.squares[row])
                weights, rounded = &self.weights[row, 0], &self.vectors[row, 0]
                for k in range(WIDTH):
                    weights[k] += step * (slope[k] - decay * weights[k])
                    scaled = weights[k] * <float>ONE
                    rounded[k] = <int16_t>(<int>(scaled + <float>4096.5) - 4096)
