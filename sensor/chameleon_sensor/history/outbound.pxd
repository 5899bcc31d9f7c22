from chameleon_sensor.history.note cimport Note
from chameleon_sensor.history.past cimport Tables, View
from chameleon_sensor.read.row cimport Row

cdef void remember_outbound(Tables* tables, Row* row, Note* note, View* view) noexcept
cdef void expect_outbound(Tables* tables, Row* row, Note* note) noexcept
