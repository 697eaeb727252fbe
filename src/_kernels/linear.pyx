"""A weighted sum of the features."""

from cpython.pycapsule cimport PyCapsule_New
from link cimport Link, finish
from stage cimport BATCH, Predictor

ctypedef struct Plan:
    const double* weights
    int width
    Link link


cdef void run(
    const void* opaque, void* scratch, const float* columns, int count, double* scores
) noexcept nogil:
    cdef const Plan* plan = <const Plan*>opaque
    cdef Py_ssize_t i, f
    cdef double weight
    for i in range(count):
        scores[i] = 0
    for f in range(plan.width):
        weight = plan.weights[f]
        for i in range(count):
            scores[i] += weight * columns[f * BATCH + i]
    finish(&plan.link, columns, plan.width, count, scores)


cdef class WeightedSum:
    cdef Predictor predictor
    cdef Plan plan
    cdef const double[::1] weights

    def __init__(self, const double[::1] weights, Link link):
        self.weights = weights
        self.plan = Plan(&weights[0], weights.shape[0], link)
        self.predictor = Predictor(run, &self.plan, 0, self.plan.width)

    def capsule(self):
        return PyCapsule_New(&self.predictor, "Predictor", NULL)
