#include "base/rank_set.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static bool scan_rank(const char **at, unsigned long long *rank)
{
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    *rank = strtoull(*at, &end, 10);
    *at = end + strspn(end, " ");
    return true;
}

static bool scan_run(const char **at, unsigned long long *first, unsigned long long *last)
{
    if (!scan_rank(at, first))
        return false;
    *last = *first;
    if (**at == '-') {
        ++*at;
        if (!scan_rank(at, last))
            return false;
    }
    return *first <= *last && (**at == ',' || !**at);
}

static bool add_runs(struct rank_set *set, const char *text, struct error *error)
{
    for (const char *at = text;; at++) {
        unsigned long long first;
        unsigned long long last;
        if (!scan_run(&at, &first, &last))
            return FAIL(error, "'%s' is not a list of ranks; write it like 0-3,8", text);
        if (last > UINT32_MAX)
            return FAIL(error, "'%s' names a rank beyond the trace's %u", text, set->ranks);
        if (last >= set->ranks)
            return FAIL(error, "there is no rank %llu: the trace has %u, counted from 0", last,
                        set->ranks);
        memset(set->has + first, true, last - first + 1);
        if (!*at)
            return true;
    }
}

bool rank_set_parse(struct rank_set *set, const char *text, uint32_t ranks, struct error *error)
{
    *set = (struct rank_set){NEW(bool, ranks), ranks};
    if (add_runs(set, text, error))
        return true;
    rank_set_free(set);
    return false;
}

void rank_set_free(struct rank_set *set)
{
    free(set->has);
    *set = (struct rank_set){0};
}

void rank_list_print(struct buffer *text, const uint32_t *ranks, size_t count, size_t most_runs)
{
    buffer_print(text, count == 0 ? "no rank" : count == 1 ? "rank " : "ranks ");
    size_t at = 0;
    for (size_t runs = 0; at < count && runs < most_runs; runs++) {
        size_t last = at;
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1)
            last++;
        buffer_print(text, "%s%u", runs ? "," : "", ranks[at]);
        if (last > at)
            buffer_print(text, "-%u", ranks[last]);
        at = last + 1;
    }
    if (at < count)
        buffer_print(text, " and %zu more", count - at);
}
