# The C view of block.ROW, which documents each field. Cython checks that the two agree on every call.
from libc.stdint cimport uint8_t, uint16_t, uint64_t

cdef struct Row:
    double ts
    double duration
    uint64_t orig_hi
    uint64_t orig_lo
    uint64_t resp_hi
    uint64_t resp_lo
    double orig_bytes
    double resp_bytes
    double orig_pkts
    double resp_pkts
    double orig_ip_bytes
    double resp_ip_bytes
    uint64_t orig_mac
    uint64_t resp_mac
    uint64_t orig_name
    uint64_t resp_name
    uint64_t peer_name
    uint16_t orig_p
    uint16_t resp_p
    uint8_t proto
    uint8_t state
    uint8_t local_orig
    uint8_t local_resp
    uint8_t interim
    uint8_t label
    char uid[38]
    char service[16]
    char history[24]

ctypedef Row[::1] RowView
