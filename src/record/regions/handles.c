#include "record/regions/handles.h"

#include <stdlib.h>
#include <string.h>

#include "record/recorder.h"
#include "record/thread.h"
#include "store/host.h"

#define UNNAMED "(unnamed)"

/* Threads read these without a lock; an entry is set when its handle is whole. */
static const struct handle *handles[MOST_HANDLES + 1];
static uint16_t by_name[2 * (MOST_HANDLES + 1)];
static uint32_t handle_count;

const struct handle *handle_at(uint32_t number)
{
    return number <= MOST_HANDLES ? __atomic_load_n(&handles[number], __ATOMIC_ACQUIRE) : NULL;
}

static const char *name_or_default(const char *name)
{
    return name && name[0] ? name : UNNAMED;
}

bool handle_is_named(const struct handle *handle, const char *name)
{
    return strncmp(handle->name, name_or_default(name), LONGEST_NAME) == 0;
}

/* The entry that has the handle, or the free one where it belongs. */
static uint16_t *look_up(const struct handle *wanted, uint32_t *number)
{
    for (uint64_t at = text_digest(0, wanted->name);; at++) {
        uint16_t *entry = &by_name[at % COUNT_OF(by_name)];
        *number = __atomic_load_n(entry, __ATOMIC_ACQUIRE);
        const struct handle *found = handles[*number];
        if (!found || (found->is_counter == wanted->is_counter && found->type == wanted->type &&
                       found->paradigm == wanted->paradigm && found->role == wanted->role &&
                       handle_is_named(found, wanted->name) &&
                       strncmp(found->detail, wanted->detail, LONGEST_NAME) == 0))
            return entry;
    }
}

static uint32_t add(const struct handle *wanted)
{
    size_t name = strnlen(wanted->name, LONGEST_NAME);
    size_t detail = strnlen(wanted->detail, LONGEST_NAME);
    struct handle *handle = calloc(1, sizeof *handle + name + 1 + detail + 1);
    if (!handle)
        return 0;
    *handle = *wanted;
    handle->name = memcpy(handle + 1, wanted->name, name);
    handle->detail = memcpy((char *)(handle + 1) + name + 1, wanted->detail, detail);
    __atomic_store_n(&handles[++handle_count], handle, __ATOMIC_RELEASE);
    return handle_count;
}

static uint32_t overflow(const struct handle *wanted)
{
    if (!handles[MOST_HANDLES])
        add(&(struct handle){.name = "(further regions)", .detail = ""});
    if (recorder.phase == PHASE_RECORDING)
        recorder_complain(TROUBLE_NAMES,
                          "a process has named over %d regions and counters; from '%.80s' on, new "
                          "regions are counted as one, and new counters are not recorded",
                          MOST_HANDLES - 1, wanted->name);
    return wanted->is_counter || !handles[MOST_HANDLES] ? 0 : MOST_HANDLES;
}

uint32_t handles_intern(struct handle wanted)
{
    uint32_t number;
    wanted.name = name_or_default(wanted.name);
    wanted.detail = wanted.detail ? wanted.detail : "";
    look_up(&wanted, &number);
    if (number || here.busy)
        return number;
    struct guard guard = recorder_lock();
    uint16_t *entry = look_up(&wanted, &number);
    if (!number && handle_count >= MOST_HANDLES - 1)
        number = overflow(&wanted);
    else if (!number)
        __atomic_store_n(entry, (uint16_t)(number = add(&wanted)), __ATOMIC_RELEASE);
    recorder_unlock(guard);
    return number;
}
