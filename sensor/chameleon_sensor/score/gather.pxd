from libc.stdint cimport int32_t

ctypedef const float[:, ::1] Source
ctypedef float[:, ::1] Target
ctypedef const int32_t[::1] Columns
