cimport cython
from libc.stdint cimport uint64_t

from chameleon_sensor.read.cell cimport Cell
from chameleon_sensor.read.row cimport Row

cdef enum:
    GOOD = -1
    RECENT = 2048

cdef struct RecentName:
    Cell cell
    uint64_t key
    bint from_json

@cython.final
cdef class Converter:
    cdef public dict names
    cdef tuple seen
    cdef RecentName recent[RECENT]  # these point into the data being scanned
    cdef int forget_recent(self) noexcept
    cdef int fill(self, Row* row, Cell* fields, bint from_json) except -2
    cdef int fill_name(self, uint64_t* key, Cell cell, bint from_json) except -1
