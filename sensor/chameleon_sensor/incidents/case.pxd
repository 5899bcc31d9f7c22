# The evidence against one device in one role. It becomes an incident when its score is high enough.
from libc.stdint cimport int8_t, int32_t, uint8_t, uint16_t, uint32_t, uint64_t

from chameleon_sensor.features.derive cimport Features
from chameleon_sensor.history.note cimport DOMAIN_BYTES, NAME_BYTES, Note
from chameleon_sensor.read.row cimport Row

cdef enum:  # records.incident.KINDS
    ANOMALY, SCAN, BRUTE_FORCE, CONTROL, FLOOD, EXFILTRATION, KINDS

cdef enum:  # records.incident.ROLES
    SUSPECT, TARGET

cdef enum:  # not yet an incident, then records.incident.SEVERITIES
    PENDING, LOW, MEDIUM, HIGH

cdef enum:
    CASES = 2560
    CITED = 20
    BEHAVIOURS = 8
    STEPS = 32
    PEER_BITS = 10  # HyperLogLog sketches, good to about 3% and 6%
    PEER_WORDS = 256  # of four registers
    PORT_BITS = 8
    PORT_WORDS = 64

cdef struct Clue:  # one suspicious row, as seen from the device that it is about
    Row* row
    Note* note
    Features* features
    uint64_t high  # the device's address
    uint64_t low
    uint64_t peer_high
    uint64_t peer_low
    uint64_t mac
    float weight  # 1 is enough to alert
    float most  # that it can add, unless it is whole
    float ceiling  # that clues like this one can take a behaviour to
    uint8_t role
    uint8_t kind
    uint8_t many_peers  # what varies in this behaviour, and so does not define it
    uint8_t many_ports
    uint8_t may_alert
    uint8_t whole  # it counts in full, however quickly it comes

cdef struct Citation:
    double ts
    uint64_t high
    uint64_t low
    float sent
    uint16_t port
    uint8_t proto
    uint8_t answered
    char uid[40]

cdef struct Conduct:  # one behaviour
    uint64_t key
    uint64_t high  # the latest peer
    uint64_t low
    double sent
    double packets
    double first_seen
    double last_seen
    uint32_t known  # for how long the device had been known when it began
    float weight
    float level  # its part of the score, fading
    float gap
    uint32_t connections
    uint32_t unanswered
    uint16_t port
    uint8_t proto
    uint8_t kind
    uint8_t many_peers
    uint8_t many_ports
    uint8_t new_port  # to a device that had a past without it
    uint8_t new_peer
    char name[DOMAIN_BYTES]

cdef struct Case:
    uint32_t stamp
    uint32_t serial
    uint32_t scored  # when `score` was last brought up to date
    uint32_t due  # when it closes
    uint32_t began
    uint32_t step  # seconds in each part of the timeline
    uint32_t known
    float usual_per_hour
    float score
    float peak
    float strongest  # the weight of the row that `features` come from
    uint64_t id
    uint64_t high
    uint64_t low
    uint64_t mac
    uint64_t revision
    uint64_t connections
    uint64_t unanswered
    double sent
    double first_seen
    double last_seen
    double detected_at
    double closes_at  # the owner's decision, on the log's clock; 0 if there is none
    uint32_t pinned  # the citations that led up to the alert, a bit each
    uint8_t cursor
    uint8_t cited
    uint8_t role
    uint8_t severity
    uint8_t probation
    float kinds[KINDS]
    uint32_t timeline[STEPS]
    Features features
    Citation citations[CITED]
    Conduct conducts[BEHAVIOURS]
    uint32_t peers[PEER_WORDS]
    uint32_t ports[PORT_WORDS]
    char name[NAME_BYTES]

cdef struct Docket:
    uint32_t stamp
    int32_t used
    int32_t hand
    uint32_t strangers  # incidents that addresses on probation have opened
    uint32_t stranger_seen


cdef int record(Case* case, Clue* clue, object names) except? -1
cdef float rescore(Case* case, float left) noexcept
cdef void pin(Case* case) noexcept
