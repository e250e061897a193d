#include "record/sites.h"

#include "record/callers.h"
#include "record/modules.h"
#include "record/recorder.h"
#include "store/host.h"

enum {
    MOST_SITES = 16384
};

static struct map site_ids;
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
    id = (uint32_t)site_ids.count;
    if (!map_try_put(&site_ids, site_key(call, return_address), id))
        return NONE;
    if (!has_region[call])
        recorder_define(DEFINITION(REGION, region, .id = call, .name = mpi_calls[call].name,
                                   .paradigm = PARADIGM_MPI, .role = mpi_calls[call].role));
    has_region[call] = true;
    define_site(id, call, return_address);
    return id;
}
