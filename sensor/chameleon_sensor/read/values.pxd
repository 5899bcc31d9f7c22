from libc.stdint cimport uint64_t

from chameleon_sensor.read.cell cimport Cell

cdef double read_number(Cell cell) noexcept
cdef double read_time(Cell cell, bint from_json) noexcept
cdef bint read_address(Cell cell, uint64_t* high, uint64_t* low) noexcept
cdef uint64_t read_mac(Cell cell) noexcept
cdef uint64_t read_word(Cell cell) noexcept
