#include "formats/claims.h"

#include "base/memory.h"
#include "base/units.h"

enum {
    THREADS_OF_ANY_FILE = 1 << 16,
    BYTES_A_THREAD = 4,
    MEMBERS_OF_ANY_FILE = 1 << 24,
    MEMBERS_A_BYTE = 64, /* lists of members repeat, and so compress well */
    MOST_MEMBERS = 1 << 27,
    /* The least bytes that reading and using one takes. */
    MEMORY_A_THREAD = 512,
    MEMORY_A_MEMBER = 8
};

/* `room` is how many this process has the memory for. */
static bool check(uint64_t count, uint64_t most, uint64_t room, const char *what,
                  struct error *error)
{
    if (count > most)
        return FAIL(error,
                    "it claims more %s than the %s that are read from a file of this size, so it "
                    "may be damaged",
                    what, units_count(most).text);
    return count <= room ||
           FAIL(error, "it claims more %s than fit into the %s that this process can have", what,
                units_size(memory_limit()).text);
}

bool claims_check_threads(uint64_t count, uint64_t file_bytes, struct error *error)
{
    return count <= THREADS_OF_ANY_FILE ||
           check(count,
                 MIN(THREADS_OF_ANY_FILE + file_bytes / BYTES_A_THREAD, MOST_THREADS_OF_A_FILE),
                 memory_limit() / MEMORY_A_THREAD, "threads or nodes", error);
}

bool claims_check_members(uint64_t count, uint64_t file_bytes, struct error *error)
{
    return count <= MEMBERS_OF_ANY_FILE ||
           check(count, MIN(MEMBERS_OF_ANY_FILE + file_bytes * MEMBERS_A_BYTE, MOST_MEMBERS),
                 memory_limit() / MEMORY_A_MEMBER, "members of communicators and topologies",
                 error);
}
