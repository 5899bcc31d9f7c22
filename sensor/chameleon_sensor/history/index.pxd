from libc.stdint cimport int32_t, uint64_t

cimport cython


@cython.final
cdef class Index:
    cdef int32_t[::1] heads
    cdef int32_t[::1] links
    cdef uint64_t[::1] keys

    cdef int32_t find(self, uint64_t key) noexcept
    cdef void drop(self, int32_t slot) noexcept
    cdef void put(self, uint64_t key, int32_t slot) noexcept
