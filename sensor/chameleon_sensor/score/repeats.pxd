from libc.stdint cimport int32_t, uint16_t, uint32_t

ctypedef int32_t[::1] Numbers
ctypedef float[::1] Values

cdef enum:
    RUNS = 4096

cdef struct Run:  # one device's connections that repeat one behaviour, and that the screen cannot tell apart
    uint32_t stamp
    uint32_t key
    uint16_t turns  # how many the classifier has seen
    uint16_t wait  # how many more take its last score
    float score
