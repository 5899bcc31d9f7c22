from libc.stdint cimport uint32_t, uint64_t

from chameleon_sensor.history.note cimport Note
from chameleon_sensor.history.past cimport Counts, Tables


cdef void* entry(
    Tables* tables, void* table, size_t size, uint32_t quota, uint64_t key, Note* note, Counts* left
) noexcept
