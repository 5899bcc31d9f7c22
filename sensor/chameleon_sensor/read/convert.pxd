cimport cython
from libc.stdint cimport uint64_t

from chameleon_sensor.read.cell cimport Cell
from chameleon_sensor.read.row cimport Row

cdef enum:
    GOOD = -1

@cython.final
cdef class Converter:
    cdef public dict names
    cdef tuple seen
    cdef int fill(self, Row* row, Cell* fields, bint from_json) except -2
    cdef int fill_name(self, uint64_t* key, Cell cell, bint from_json) except -1
