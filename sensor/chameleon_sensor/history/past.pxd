# One device's history. Counts fade by e over their window, so none depends on how long the sensor has run.
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from chameleon_sensor.history.note cimport DOMAIN_BYTES, Note

cdef enum:
    MINUTE = 60
    QUARTER = 900
    HOUR = 3600
    HOURS = 21600
    DAYS = 259200
    FADE_STEPS = 2048

cdef enum:  # each device's quota, in sets of WAYS slots
    WAYS = 8
    ENDPOINTS = 160
    PEERS = 128
    PORTS = 48
    SHAPES = 128
    NETWORKS = 64
    SOURCES = 16
    OPEN = 16
    HABITS = 6

cdef enum:  # of a ladder, which holds when an amount first reached each power of two, in `known` seconds plus one
    RUNGS = 8

cdef struct Counts:
    float minute
    float quarter
    float hours
    float days

cdef struct Slot:  # the start of every entry in a device's tables
    uint32_t stamp
    uint32_t key
    uint32_t owner  # the device's serial; an entry with another one is free
    uint32_t first  # for how long the device had been known when this first appeared
    uint32_t pause  # the longest between two uses
    float count  # over days
    float answers  # over days; 0 only if there has never been one

cdef struct Endpoint:  # a peer, protocol and port
    Slot slot
    float minute
    float quarter
    float sent  # over a quarter of an hour
    float failures  # since the last answer
    float gap  # between attempts, smoothed
    float jitter
    float size
    float size_change
    float attempts  # minutes in which it was called, over hours
    float flips  # between answering and failing, over hours
    float lookup_lead
    float packet_size  # smoothed
    float alongside  # times that it was called right after an older endpoint on its port
    uint32_t network_first  # these three as they were when it appeared
    uint32_t source_first
    float network_answers
    uint32_t visited  # when it last counted for its network and source port, in `known` seconds
    uint32_t started  # the last attempt, in milliseconds that wrap
    uint16_t source_port

cdef struct Peer:
    Slot slot
    uint32_t alias  # for an address, the key of the name that it was last found by
    float minute
    float new_ports  # over a quarter of an hour

cdef struct Port:
    Slot slot
    Counts rows
    Counts peers  # new endpoints
    Counts dead  # new endpoints that did not answer
    float size  # the usual bytes sent in an answered connection, as a power of two
    float size_drift  # how far the latest ones are above that, smoothed
    float failures  # over a quarter of an hour
    uint32_t last_answer  # in `known` seconds
    uint32_t last_first  # the `first` of the endpoint that was called last
    uint32_t paces[RUNGS]  # a ladder of connections to one endpoint in a quarter of an hour
    uint32_t storms[RUNGS]  # and of failures

cdef struct Open:  # a connection that interim rows have counted
    Slot slot
    float sent

cdef struct Habit:
    uint64_t high
    uint64_t low
    uint32_t key
    float count
    uint16_t port
    uint8_t proto
    char name[DOMAIN_BYTES]

cdef struct Past:
    uint32_t stamp
    uint32_t serial
    uint32_t known  # seconds
    uint32_t last_answer  # from the internet, in `known` seconds
    uint32_t last_join  # when it last asked the whole network for an address
    uint32_t last_outage  # on history's clock
    uint32_t last_lookup  # when it began, like `Endpoint.started`
    uint64_t connections
    Counts rows  # those that it opened
    Counts failures
    Counts dead
    Counts friends  # new endpoints that answered
    Counts ports  # new ones
    Counts sent
    Counts pressure  # inbound connections of the sort that floods are made of
    Counts inbound
    Counts lookups
    float outage  # smoothed: how often internet endpoints that used to answer now fail
    uint64_t last_caller
    uint32_t calls_to_port  # in a run
    uint16_t last_called_port
    uint8_t has_open
    uint32_t hour
    uint32_t activity[24]
    Habit habits[HABITS]

cdef struct Uplink:
    uint32_t stamp
    uint32_t first_loser  # the serial of the first device to lose a server since anything on the internet answered
    uint32_t last_down
    uint8_t down  # another device has lost one too
    double lost_at  # when the first one's failed connection began

cdef struct Tables:
    Counts* fades  # what is left after each number of seconds below FADE_STEPS, then after each multiple of it
    Uplink* uplink
    Past* pasts
    Endpoint* endpoints
    Peer* peers
    Port* ports
    Slot* shapes  # a port, an outcome, and the rough sizes and length of a connection
    Slot* networks  # of internet peers
    Slot* sources  # the device's own UDP ports
    Open* opens

cdef struct View:  # the entries that one row has just updated
    Past* past
    Endpoint* endpoint
    Peer* peer
    Port* port
    Slot* shape
    bint failed
    bint retry
    float size_surprise
    uint32_t pace_first  # from each ladder, for the rung that this row stands on
    uint32_t storm_first
    uint32_t outage_ago


cdef inline Counts fading(Tables* tables, uint32_t seconds) noexcept:
    seconds = min(seconds, FADE_STEPS * FADE_STEPS - 1)
    cdef Counts* fine = &tables.fades[seconds % FADE_STEPS]
    cdef Counts* rough = &tables.fades[FADE_STEPS + seconds // FADE_STEPS]
    return Counts(
        fine.minute * rough.minute, fine.quarter * rough.quarter, fine.hours * rough.hours, fine.days * rough.days
    )


cdef inline float faded(float count, float left) noexcept:
    count *= left
    return count if count > 1e-6 else 0  # denormal numbers are slow


cdef inline void fade(Counts* counts, Counts* left) noexcept:
    counts.minute = faded(counts.minute, left.minute)
    counts.quarter = faded(counts.quarter, left.quarter)
    counts.hours = faded(counts.hours, left.hours)
    counts.days = faded(counts.days, left.days)


cdef inline void add(Counts* counts, float amount) noexcept:
    counts.minute += amount
    counts.quarter += amount
    counts.hours += amount
    counts.days += amount


cdef inline float usual_per_hour(Counts* counts, uint32_t known) noexcept:
    """The rate over days, leaving out the last quarter of an hour so that a burst is not its own baseline."""
    cdef float span = <float>known * DAYS / (<float>known + DAYS)
    return 3600 * max(counts.days - counts.quarter, 0) / max(span - QUARTER, QUARTER)


cdef inline uint32_t doublings(float amount) noexcept:
    """The whole part of log2(1 + amount), read from the float's exponent."""
    cdef float number = 1 + amount
    cdef uint32_t bits = 0
    memcpy(&bits, &number, sizeof(bits))
    return (bits >> 23) - 127


cdef inline char* ways_of(void* table, size_t size, uint32_t quota, uint64_t key, Note* note) noexcept:
    """The WAYS slots, in the originator's part of a table, that may hold a key."""
    return <char*>table + size * (note.orig.slot * quota + WAYS * ((key >> 40) * (quota // WAYS) >> 24))


cdef extern from *:
    void __builtin_prefetch(const void* place) noexcept nogil


cdef inline void prefetch(const void* start, size_t size) noexcept:
    cdef size_t offset
    for offset in range(0, size, 64):
        __builtin_prefetch(<const char*>start + offset)
