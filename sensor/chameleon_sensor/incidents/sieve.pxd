from libc.stdint cimport int8_t, int32_t, uint64_t

cimport cython

from chameleon_sensor.incidents.case cimport Clue

cdef struct Pattern:  # addresses in a network, or a MAC; all zeros matches anything
    uint64_t high
    uint64_t low
    uint64_t high_mask
    uint64_t low_mask
    uint64_t mac

cdef struct Allowance:  # a records.rule.Rule; -1 where it leaves a field open
    Pattern device
    Pattern peer
    double expires
    uint64_t hidden
    int32_t port
    int8_t proto
    int8_t kind
    int8_t role
    int8_t named

cdef struct Treatment:  # a records.rule.Scope; -1 where it leaves a field open
    Pattern device
    float sensitivity
    int8_t action


@cython.final
cdef class Sieve:
    cdef object policy
    cdef list scopes
    cdef object storage
    cdef Allowance* allowances
    cdef Treatment* treatments
    cdef int rule_count
    cdef int scope_count

    cdef int admits(self, Clue* clue, object names) except? -1
