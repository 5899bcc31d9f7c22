from chameleon_sensor.incidents.case cimport Clue

cdef struct Scale:  # a bundle's thresholds
    float malicious
    float anomaly
    float alert

cdef bint suspect(Clue* clue, Scale* scale, float malicious, float anomaly) noexcept
cdef void target(Clue* clue) noexcept
