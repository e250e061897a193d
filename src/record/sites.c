#include "record/sites.h"

#include <string.h>

#include "record/callers.h"
#include "record/modules.h"
#include "record/recorder.h"
#include "record/regions/handles.h"
#include "record/regions/paths.h"
#include "store/host.h"

enum {
    MOST_SITES = 16384,
    MOST_IDS = 1 << 21 /* see struct enter_stencil; libraries may be loaded without end */
};

static struct map site_ids;
static struct map region_site_ids;
static uint32_t site_count;
static struct map defined_handles;
static struct map module_ids;
static bool has_region[MPI_CALL_COUNT];

static int64_t intern_module(const struct module *module)
{
    uint64_t key = text_digest(text_digest(0, module->path), module->build_id);
    uint32_t id = map_get(&module_ids, key);
    if (id != NONE)
        return id;
    id = (uint32_t)module_ids.count;
    if (!map_try_put(&module_ids, key, id))
        return -1;
    recorder_define(DEFINITION(MODULE, module, id, module->path, module->build_id));
    return id;
}

static struct site_definition locate(uint32_t id, int64_t region, uintptr_t address)
{
    static struct module module;
    if (!address || !module_find(address, &module))
        return (struct site_definition){id, region, .module = -1, .label = -1};
    return (struct site_definition){id, region, intern_module(&module),
                                    (int64_t)(address - module.bias), .label = -1};
}

static void define_site(uint32_t id, int64_t region, const void *return_address)
{
    uintptr_t addresses[MOST_CALLERS + 1];
    unsigned count = callers_list(return_address, addresses);
    for (unsigned i = 1; i < count; i++)
        recorder_define(&(struct definition){DEFINE_CALLER, .site = locate(id, -1, addresses[i])});
    recorder_define(&(struct definition){DEFINE_SITE, .site = locate(id, region, addresses[0])});
}

uint32_t sites_intern(enum mpi_call_id call, const void *return_address)
{
    uint32_t id = map_get(&site_ids, site_key(call, return_address));
    if (id != NONE || (return_address && site_ids.count >= MOST_SITES))
        return id;
    if (!map_try_put(&site_ids, site_key(call, return_address), site_count))
        return NONE;
    id = site_count++;
    recorder.uses_mpi = true;
    if (!has_region[call])
        recorder_define(DEFINITION(REGION, region, .id = call, .name = mpi_calls[call].name,
                                   .paradigm = PARADIGM_MPI, .role = mpi_calls[call].role));
    has_region[call] = true;
    define_site(id, call, return_address);
    return id;
}

static bool define_handle(uint32_t number)
{
    const struct handle *handle = handle_at(number);
    if (map_get(&defined_handles, number) != NONE)
        return true;
    if (!map_try_put(&defined_handles, number, 0))
        return false;
    if (handle->is_counter)
        recorder_define(
            DEFINITION(COUNTER, counter, number, handle->name, handle->detail, handle->type));
    else
        recorder_define(DEFINITION(REGION, region, MPI_CALL_COUNT + (int64_t)number, handle->name,
                                   .file = handle->detail, .first_line = handle->line,
                                   .paradigm = handle->paradigm, .role = handle->role));
    return true;
}

bool sites_intern_counter(uint32_t counter)
{
    return define_handle(counter);
}

uint32_t sites_intern_region(uint64_t key)
{
    uint32_t id = map_get(&region_site_ids, key);
    if (id != NONE || region_site_ids.count >= MOST_SUBJECTS || site_count >= MOST_IDS)
        return id;
    if ((!key_is_function(key) && !define_handle(key_handle(key))) ||
        !map_try_put(&region_site_ids, key, site_count))
        return NONE;
    id = site_count++;
    if (key_is_function(key))
        recorder_define(&(struct definition){DEFINE_FUNCTION, .site = locate(id, -1, key)});
    else
        recorder_define(&(struct definition){
            DEFINE_SITE,
            .site = locate(id, MPI_CALL_COUNT + (int64_t)key_handle(key), key_address(key))});
    return id;
}

void sites_drop_function(uint64_t key)
{
    map_take(&region_site_ids, key);
}

void sites_forget(void)
{
    site_ids = region_site_ids = defined_handles = module_ids = (struct map){0};
    site_count = 0;
    memset(has_region, 0, sizeof has_region);
}
