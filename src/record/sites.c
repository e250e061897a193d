#include "record/sites.h"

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
    static struct module module;
    struct definition site = *DEFINITION(SITE, site, id, call, .module = -1, .label = -1);
    if (return_address && module_find((uintptr_t)return_address, &module)) {
        site.site.module = intern_module(&module);
        site.site.offset = (int64_t)((uintptr_t)return_address - module.bias);
    }
    recorder_define(&site);
    return id;
}
