/* Turns an archive's regions and call sites into the model's, as events use them. */
#include <stdlib.h>
#include <string.h>

#include "base/bytes.h"
#include "formats/foreign_region.h"
#include "formats/otf2/reader.h"

static uint32_t known_line(uint32_t line)
{
    return line == OTF2_UNDEFINED_UINT32 ? 0 : line;
}

static const char *runtime_of(unsigned paradigm)
{
    static const char *const runtimes[] = {
        [OTF2_PARADIGM_CUDA] = "CUDA",     [OTF2_PARADIGM_HIP] = "HIP",
        [OTF2_PARADIGM_OPENCL] = "OPENCL", [OTF2_PARADIGM_OPENACC] = "OPENACC",
        [OTF2_PARADIGM_KOKKOS] = "KOKKOS", [OTF2_PARADIGM_SHMEM] = "SHMEM"};
    return paradigm < COUNT_OF(runtimes) ? runtimes[paradigm] : NULL;
}

static struct region describe_region(const struct catalog *catalog, const struct entry *entry)
{
    struct region region = {.name = catalog_text(catalog, entry->name),
                            .mangled = catalog_text(catalog, entry->second),
                            .file = catalog_text(catalog, entry->file),
                            .first_line = known_line(entry->lines[0]),
                            .last_line = known_line(entry->lines[1]),
                            .paradigm = otf2_to_paradigm(entry->paradigm),
                            .role = otf2_to_role(entry->type)};
    region.runtime = runtime_of(entry->paradigm);
    foreign_region_adopt(&region);
    if (region.paradigm == PARADIGM_OTHER) {
        if (region.role == ROLE_FILE_IO || region.role == ROLE_FILE_METADATA)
            region.paradigm = PARADIGM_IO;
        else if (entry->type >= OTF2_REGION_ROLE_ALLOCATE &&
                 entry->type <= OTF2_REGION_ROLE_REALLOCATE)
            region.paradigm = PARADIGM_MEMORY;
    }
    return region;
}

/* Some writers define a region once for each rank. */
static uint32_t plain_site(struct reader *reader, const struct entry *entry)
{
    struct trace *trace = reader->trace;
    struct region region = describe_region(&reader->catalog, entry);
    struct buffer key = {0};
    buffer_put_string(&key, region.name);
    buffer_put_string(&key, region.mangled);
    buffer_put_string(&key, region.file);
    buffer_put_varint(&key, region.first_line);
    buffer_put_varint(&key, region.paradigm);
    uint32_t *site = dictionary_at(&reader->regions, key.data, key.size);
    buffer_free(&key);
    if (*site == NONE) {
        ARRAY_PUSH(trace->regions, region);
        *site = trace_add_site(trace, (uint32_t)trace->regions.count - 1);
    }
    return *site;
}

static void parse_address(struct trace *trace, const char *address, struct site *site)
{
    const char *plus = strrchr(address, '+');
    if (!plus)
        return;
    site->module = arena_copy(&trace->arena, address, (size_t)(plus - address));
    site->offset = strtoull(plus + 1, NULL, 16);
}

uint32_t read_site(struct reader *reader, OTF2_RegionRef region, OTF2_SourceCodeLocationRef source,
                   OTF2_StringRef caller, OTF2_StringRef address)
{
    const struct catalog *catalog = &reader->catalog;
    struct trace *trace = reader->trace;
    struct entry *entry = catalog_find(catalog, ENTRY_REGION, region);
    if (!entry)
        return NONE;
    if (entry->model == NONE)
        entry->model = plain_site(reader, entry);
    if ((source & caller & address) == OTF2_UNDEFINED_UINT32)
        return entry->model;
    uint32_t key[] = {entry->model, source, caller, address};
    uint32_t *id = dictionary_at(&reader->sites, key, sizeof key);
    if (*id != NONE)
        return *id;
    *id = trace_add_site(trace, trace->sites.items[entry->model].region);
    struct site *site = &trace->sites.items[*id];
    const struct entry *place = catalog_find(catalog, ENTRY_SOURCE, source);
    if (place) {
        site->file = catalog_text(catalog, place->file);
        site->line = known_line(place->lines[0]);
    }
    site->function = catalog_text(catalog, caller);
    parse_address(trace, catalog_text(catalog, address), site);
    return *id;
}
