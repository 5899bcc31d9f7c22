from chameleon_sensor.read.cell cimport Cell

cdef enum:
    MAX_CELLS = 1024
    # What split_json found, as bits; the low ones are those of the fields.
    OTHER_KEYS = 1 << 29
    BROKEN = 1 << 30

cdef Py_ssize_t split_plain(Cell line, unsigned char separator, Cell* cells) noexcept
cdef Py_ssize_t split_carefully(Cell line, Cell separator, bint quoted, Cell* cells, Py_ssize_t count) noexcept
cdef int split_json(Cell line, Cell* fields) noexcept
