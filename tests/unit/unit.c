#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/map.h"
#include "base/memory.h"

static char *scratch;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status;
    (void)type;
    (void)walk;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    free(scratch);
}

char *scratch_path(const char *name)
{
    if (!scratch) {
        const char *parent = getenv("TMPDIR");
        scratch = memory_format("%s/ranktrace-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(scratch));
        atexit(remove_scratch);
    }
    return memory_format("%s/%s", scratch, name);
}

uint64_t next_random(uint64_t *state)
{
    *state += 0x9e3779b97f4a7c15U;
    return hash_mix(*state);
}
