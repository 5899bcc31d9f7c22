from libc.stdint cimport uint32_t

cdef struct Time:
    uint32_t stamp
    uint32_t behind  # rows in a run that all lie far behind the clock
    double elapsed  # history's own time
    double wall  # the log's time; 0 before the first row
    double ahead  # the time of the previous row, if that leapt ahead; else 0
    double credit  # how much of that leap `elapsed` has had
    double former  # `wall - elapsed` before the clock was last set back
