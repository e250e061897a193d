#include "record/regions/exclusions.h"

#include "base/file.h"
#include "record/modules.h"
#include "record/recorder.h"
#include "record/regions/handles.h"
#include "record/regions/paths.h"
#include "record/sites.h"
#include "store/filter.h"
#include "store/host.h"
#include "store/ranges.h"

struct module_ranges {
    bool loaded;
    bool asked;
    uint32_t looked_at; /* the node's `ranges_ready` when the file was not there */
    struct buffer ranges;
};

static struct filter *filter;
static bool filter_sought;
static struct map module_places;
static struct buffer modules; /* of struct module_ranges */

static enum verdict judge_region(const struct handle *region)
{
    if (!filter_applies_to(region->paradigm))
        return VERDICT_KEEP;
    char path[PATH_MAX];
    struct error error;
    if (!filter_sought && path_format(path, "%s/" FILTER_FILE, recorder.trace) &&
        !(filter = filter_load(path, &error)))
        recorder_complain(TROUBLE_FILTER, "regions are not filtered: %s", error.message);
    filter_sought = true;
    return filter && filter_excludes(filter, region->name, NULL, region->detail) ? VERDICT_EXCLUDE
                                                                                 : VERDICT_KEEP;
}

static struct module_ranges *ranges_of(const char *identity)
{
    uint64_t key = text_digest(0, identity);
    if (map_get(&module_places, key) == NONE) {
        buffer_put(&modules, &(struct module_ranges){0}, sizeof(struct module_ranges));
        if (modules.failed || !map_try_put(&module_places, key, (uint32_t)module_places.count)) {
            modules.failed = true;
            return NULL;
        }
    }
    return (struct module_ranges *)(void *)modules.data + map_get(&module_places, key);
}

static enum verdict judge_function(uintptr_t address)
{
    static struct module module;
    if (!module_find(address, &module))
        return VERDICT_KEEP;
    const char *identity =
        module_identity(&(struct module_definition){0, module.path, module.build_id});
    struct module_ranges *known = ranges_of(identity);
    if (!known)
        return VERDICT_KEEP;
    uint32_t ready = __atomic_load_n(&recorder.live.header->ranges_ready, __ATOMIC_ACQUIRE);
    if (!known->loaded && (!known->asked || known->looked_at != ready))
        known->loaded = ranges_load(recorder.trace, identity, &known->ranges);
    known->looked_at = ready;
    if (known->loaded)
        return ranges_hold(&known->ranges, address - module.bias) ? VERDICT_EXCLUDE : VERDICT_KEEP;
    /* The definition of one of its functions is the question. */
    if (!known->asked && sites_intern_region(address) != NONE)
        recorder_wake_keeper();
    known->asked = true;
    return VERDICT_PENDING;
}

enum verdict exclusions_judge(uint64_t key)
{
    if (!recorder.settings.filtered)
        return VERDICT_KEEP;
    return key_is_function(key) ? judge_function(key) : judge_region(handle_at(key_handle(key)));
}

void exclusions_forget(void)
{
    filter = NULL;
    filter_sought = false;
    module_places = (struct map){0};
    modules = (struct buffer){0};
}
