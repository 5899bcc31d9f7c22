# One value of a line, as the splitters hand it to the converters. It points into the line, and has no closing NUL.
cdef struct Cell:
    const unsigned char* text
    Py_ssize_t size

# The order of layout.COLUMNS. IGNORED is a column that only a conn.log has, but that no row holds.
cdef enum:
    TS, ORIG_H, RESP_H, RESP_P, PROTO, UID, ORIG_P, SERVICE, DURATION, LOCAL_ORIG, LOCAL_RESP
    ORIG_MAC, RESP_MAC, ORIG_NAME, RESP_NAME, PEER_NAME, INTERIM, LABEL
    STATE, HISTORY, ORIG_BYTES, RESP_BYTES, ORIG_PKTS, RESP_PKTS, ORIG_IP_BYTES, RESP_IP_BYTES, IGNORED
    FIELDS

cdef struct Places:
    int of[FIELDS]  # for each field its column, or -1

cdef extern from "<arpa/inet.h>":
    enum: AF_INET6
    int inet_pton(int family, const char* text, void* address)
    const char* inet_ntop(int family, const void* address, char* text, unsigned int size)

cdef extern from "<string.h>":
    void* memmem(const void* text, size_t size, const void* part, size_t part_size)
