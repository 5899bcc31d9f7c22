from libc.stdint cimport uint64_t

cdef char* put_seconds(char* out, double value) noexcept
cdef char* put_address(char* out, uint64_t high, uint64_t low) noexcept
