from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

cimport cython

from chameleon_sensor.history.index cimport Index
from chameleon_sensor.history.note cimport NAME_BYTES, PROBATION

cdef struct Member:
    uint32_t stamp
    uint32_t serial
    uint32_t born
    uint32_t seen
    uint64_t high  # its address: the IPv4 one, if it has any
    uint64_t low
    uint64_t mac
    uint64_t name_key
    uint64_t former_low  # the IPv4 address that it has moved from
    double moved_ts  # the start of its first connection from the new one
    double first_seen
    double last_seen
    uint32_t moves  # in quick succession
    uint32_t routed  # when it was last seen to front another address; 0 if never
    uint32_t rows
    uint8_t tracked  # no longer on probation
    uint8_t holds_address  # nobody has taken its address since
    char name[NAME_BYTES]

cdef struct Register:
    uint32_t stamp
    uint32_t serial
    int32_t used  # slots
    int32_t waiting  # how much of `ring` is filled
    int32_t ring_hand
    int32_t slot_hand
    int32_t ring[PROBATION]  # the slots of the addresses on probation


@cython.final
cdef class Roster:
    cdef readonly dict tables
    cdef Member* members
    cdef Register* book
    cdef Index by_address
    cdef Index by_mac

    cdef void _forget(self, int32_t slot, uint32_t now) noexcept
    cdef int32_t admit(self, uint32_t now) noexcept
    cdef int32_t _vacancy(self, uint32_t now, bint full) noexcept
    cdef void promote(self, int32_t slot, uint32_t now) noexcept
    cdef int32_t living(self, int32_t slot, uint32_t now) noexcept
    cdef void settle(self, int32_t slot, uint64_t high, uint64_t low, uint32_t now) noexcept
