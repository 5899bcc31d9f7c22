# What the stages learn about one row, and hand on. Each stage runs over a whole block before the next starts,
# so a stage reads notes and never another stage's tables, which are ahead of it.
from libc.stdint cimport int32_t, uint8_t, uint16_t, uint32_t, uint64_t

cdef enum:
    NOBODY = -1
    NAME_BYTES = 64
    DOMAIN_BYTES = 80
    DEVICES = 2304  # the devices that are tracked, and the addresses on probation
    PROBATION = 256
    TRACEROUTE = 33434  # its first UDP port

cdef enum:  # block.Proto
    TCP = 1
    UDP = 2
    ICMP = 3

cdef enum:  # where the responder is
    INTERNET, LAN, GROUP

cdef struct Side:
    int32_t slot  # NOBODY unless this end is a device
    uint32_t serial  # tells apart the devices that have held the slot
    uint64_t mac
    uint8_t probation
    char name[NAME_BYTES]

cdef struct Note:
    # clock
    double end  # the row's last packet
    double wall  # the log's clock
    uint32_t now  # seconds that history has run: never falls, whatever the log's times do
    # exchange
    uint16_t port  # the responder's; for ICMP, the type
    uint8_t answered
    uint8_t two_way  # the originator has shown that it can receive
    uint8_t handshake  # it opened with a SYN, or is not TCP
    float sent
    float received
    float packets
    float duration
    # identity
    uint8_t scope
    Side orig
    Side resp
    # memory
    uint8_t repeat  # an interim row has already counted this connection
    uint8_t uplink_down
    uint8_t flooded  # the responder is under a flood, and this row is part of it
    float fresh_bytes  # of `sent`, what no earlier row has counted
    uint32_t known  # for how long the originator has been known
    uint32_t resp_known
    float usual_per_hour
    float resp_usual_per_hour


cdef inline uint64_t mix(uint64_t a, uint64_t b) noexcept:
    cdef uint64_t x = (a ^ (a >> 31)) * 0x9E3779B97F4A7C15ULL + b
    x = (x ^ (x >> 32)) * 0xD6E8FEB86659FD93ULL
    return x ^ (x >> 29)


cdef inline bint is_upkeep(int port) noexcept:
    return port in (53, 67, 68, 123, 137, 138, 546, 547, 853, 1900, 3702, 5351, 5353, 5355, TRACEROUTE)
