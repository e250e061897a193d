#include "record/callers.h"

#include <sys/mman.h>

#include "record/own_stack.h"
#include "record/recorder.h"
#include "record/thread.h"

enum {
    MOST_CHAINS = 16384,
    INDEX_BITS = 15
};

struct chain {
    uintptr_t return_address;   /* of its outermost call */
    const struct chain *within; /* the same chain without that call, or NULL */
    struct frame_rule rule;
};

/* Threads read it without a lock; an entry of the index is set when its chain is whole. */
static struct chains {
    uint16_t index[1 << INDEX_BITS]; /* a position plus 1, or 0 */
    uint32_t count;
    struct chain items[MOST_CHAINS];
} * chains;

bool callers_wanted(void)
{
    if (recorder.phase == PHASE_OFF)
        return false;
    struct guard guard = recorder_lock();
    if (recorder_start() && recorder.settings.callers > 0 && !chains) {
        void *memory =
            mmap(NULL, sizeof *chains, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        chains = memory == MAP_FAILED ? NULL : memory;
    }
    recorder_unlock(guard);
    return chains != NULL;
}

/* NULL if it is not there; `*entry` is then where it belongs. */
static ALWAYS_INLINE const struct chain *look_up(const struct chain *within,
                                                 uintptr_t return_address, uint16_t **entry)
{
    uint64_t key = return_address + (uintptr_t)within * 31;
    for (size_t at = key * HASH_MULTIPLIER >> (64 - INDEX_BITS);; at++) {
        *entry = &chains->index[at % COUNT_OF(chains->index)];
        uint16_t position = __atomic_load_n(*entry, __ATOMIC_ACQUIRE);
        const struct chain *chain = position ? &chains->items[position - 1] : NULL;
        if (!chain || (chain->return_address == return_address && chain->within == within))
            return chain;
    }
}

static COLD const struct chain *add(const struct chain *within, uintptr_t return_address)
{
    if (here.busy || recorder.phase != PHASE_RECORDING ||
        SHARED_LOAD(chains->count) == MOST_CHAINS)
        return NULL;
    struct guard guard = recorder_lock();
    uint16_t *entry;
    const struct chain *chain = look_up(within, return_address, &entry);
    if (!chain && chains->count < MOST_CHAINS) {
        chains->items[chains->count] =
            (struct chain){return_address, within, frame_rule_find(return_address)};
        chain = &chains->items[chains->count];
        __atomic_store_n(entry, (uint16_t)__atomic_add_fetch(&chains->count, 1, __ATOMIC_RELAXED),
                         __ATOMIC_RELEASE);
    }
    recorder_unlock(guard);
    return chain;
}

const void *callers_capture(struct frame frame)
{
    struct span stack = own_stack();
    int64_t left =
        span_holds(stack, frame.stack) ? MIN(recorder.settings.callers, MOST_CALLERS) : 0;
    const void *site = (const void *)frame.return_address; /* NOLINT(performance-no-int-to-ptr) */
    for (const struct chain *within = NULL;; site = within) {
        uint16_t *entry;
        const struct chain *chain = look_up(within, frame.return_address, &entry);
        if (UNLIKELY(!chain) && !(chain = add(within, frame.return_address)))
            return site;
        if (!left-- || !frame_step(&frame, &chain->rule, stack.end))
            return chain;
        within = chain;
    }
}

unsigned callers_list(const void *site, uintptr_t addresses[MOST_CALLERS + 1])
{
    addresses[0] = (uintptr_t)site;
    if (!chains || (uintptr_t)site - (uintptr_t)chains >= sizeof *chains)
        return 1;
    unsigned count = 0;
    for (const struct chain *chain = site; chain; chain = chain->within)
        count++;
    uintptr_t *next = addresses + count;
    for (const struct chain *chain = site; chain; chain = chain->within)
        *--next = chain->return_address;
    return count;
}
