#include "formats/claims.h"

#include "base/units.h"

enum {
    THREADS_OF_ANY_FILE = 1 << 16,
    BYTES_A_THREAD = 4,
    MOST_THREADS = 1 << 22,
    MEMBERS_OF_ANY_FILE = 1 << 24,
    MEMBERS_A_BYTE = 64, /* lists of members repeat, and so compress well */
    MOST_MEMBERS = 1 << 27
};

static bool check(uint64_t count, uint64_t most, const char *what, struct error *error)
{
    return count <= most ||
           FAIL(error,
                "it claims more %s than the %s that are read from a file of this size, so it may "
                "be damaged",
                what, units_count(most).text);
}

bool claims_check_threads(uint64_t count, uint64_t file_bytes, struct error *error)
{
    return check(count, MIN(THREADS_OF_ANY_FILE + file_bytes / BYTES_A_THREAD, MOST_THREADS),
                 "threads or nodes", error);
}

bool claims_check_members(uint64_t count, uint64_t file_bytes, struct error *error)
{
    return check(count, MIN(MEMBERS_OF_ANY_FILE + file_bytes * MEMBERS_A_BYTE, MOST_MEMBERS),
                 "members of communicators and topologies", error);
}
