cimport cython

from chameleon_sensor.history.note cimport Note, Side
from chameleon_sensor.history.past cimport Past, Tables, View
from chameleon_sensor.read.row cimport Row


@cython.final
cdef class Memory:
    cdef readonly dict tables
    cdef Tables at

    cdef int advance(self, Row* row, Note* note, View* view, object names) except? -1
