/* Regions and call sites, which are defined as the events first name them. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/affixes.h"
#include "formats/foreign_region.h"
#include "formats/paraver/reader.h"

static const struct {
    int64_t type;
    const char *noun; /* names a value that has no label */
    enum paradigm paradigm;
    enum role role;
} families[FAMILY_KINDS] = {
    [FAMILY_MPI] = {TYPE_MPI_OTHER, "MPI call", PARADIGM_MPI, ROLE_FUNCTION},
    [FAMILY_FUNCTION] = {TYPE_FUNCTION, "function", PARADIGM_USER, ROLE_FUNCTION},
    [FAMILY_TASK] = {TYPE_TASK, "task", PARADIGM_USER, ROLE_TASK},
    [FAMILY_OLD_RUNTIME] = {TYPE_OLD_RUNTIME, "phase", PARADIGM_USER, ROLE_RUNTIME},
    [FAMILY_API] = {TYPE_API, "API call", PARADIGM_USER, ROLE_RUNTIME},
    [FAMILY_RUNTIME] = {TYPE_RUNTIME, "phase", PARADIGM_USER, ROLE_RUNTIME},
    [FAMILY_PARALLEL] = {TYPE_PARALLEL_FUNCTION, "parallel function", PARADIGM_OPENMP,
                         ROLE_PARALLEL},
    [FAMILY_OPENMP_TASK] = {TYPE_OPENMP_TASK, "OpenMP task", PARADIGM_OPENMP, ROLE_TASK},
    [FAMILY_STATE] = {LABELS_OF_STATES, "state", PARADIGM_OTHER, ROLE_ARTIFICIAL},
};

enum family family_of(int64_t type)
{
    if (extrae_is_mpi_type(type))
        return FAMILY_MPI;
    for (enum family family = FAMILY_FUNCTION; family < FAMILY_STATE; family++)
        if (families[family].type == type)
            return family;
    return FAMILY_KINDS;
}

/* Extrae shortens a long label to "start..end [the whole label]". */
static char *whole_label(struct reader *reader, int64_t type, int64_t value)
{
    const char *label = labels_of_value(&reader->file.heading.labels, type, value);
    if (!label)
        return NULL;
    char *text = labels_restore(&reader->trace->arena, label);
    char *bracket = strstr(text, " [");
    const char *dots = strstr(text, "..");
    size_t length = strlen(text);
    if (reader->file.is_ours || !bracket || !dots || dots > bracket || text[length - 1] != ']')
        return text;
    text[length - 1] = 0;
    return bracket + 2;
}

static const char *region_name(struct reader *reader, enum family family, int64_t type,
                               int64_t value)
{
    const char *name = whole_label(reader, type, value);
    if (!name && family == FAMILY_MPI)
        name = extrae_call_name(value);
    if (!name && family == FAMILY_STATE && (uint64_t)value < STATE_KINDS)
        name = extrae_state_name((enum prv_state)value);
    return name ? name
                : arena_format(&reader->trace->arena, "%s %" PRId64, families[family].noun, value);
}

/* A state outside any call that would explain it, as in a trace without events. */
static void classify_state(const struct reader *reader, struct region *region, int64_t state)
{
    static const uint32_t of_mpi = 1 << STATE_RECEIVE | 1 << STATE_SEND | 1 << STATE_PROBE |
                                   1 << STATE_SYNCHRONIZATION | 1 << STATE_WAIT |
                                   1 << STATE_START_SEND | 1 << STATE_START_RECEIVE |
                                   1 << STATE_COLLECTIVE | 1 << STATE_EXCHANGE;
    if (state == STATE_SYNCHRONIZATION &&
        labels_of_type(&reader->file.heading.labels, TYPE_PARALLEL_FUNCTION)) {
        region->paradigm = PARADIGM_OPENMP;
        region->role = ROLE_IMPLICIT_BARRIER;
    } else if (state == STATE_IO) {
        region->paradigm = PARADIGM_IO;
        region->role = ROLE_FILE_IO;
    } else if ((uint64_t)state < STATE_KINDS && of_mpi >> state & 1) {
        region->paradigm = PARADIGM_MPI;
        region->role = ROLE_FUNCTION;
    }
}

static void classify_own(const struct reader *reader, struct region *region, int64_t type,
                         int64_t value)
{
    const char *kind = labels_of_value(&reader->file.heading.labels, TYPE_REGION_KIND,
                                       extrae_kind_value(type, value));
    char *rest = NULL;
    unsigned long paradigm = kind ? strtoul(kind, &rest, 10) : PARADIGM_KINDS;
    unsigned long role = kind ? strtoul(rest, NULL, 10) : ROLE_KINDS;
    if (paradigm < PARADIGM_KINDS && role < ROLE_KINDS) {
        region->paradigm = (enum paradigm)paradigm;
        region->role = (enum role)role;
    }
}

static uint32_t define_region(struct reader *reader, enum family family, int64_t type,
                              int64_t value)
{
    struct region region = {.name = region_name(reader, family, type, value),
                            .mangled = "",
                            .file = "",
                            .paradigm = families[family].paradigm,
                            .role = families[family].role};
    if (family == FAMILY_MPI)
        foreign_region_adopt(&region);
    else if (family == FAMILY_STATE)
        classify_state(reader, &region, value);
    else
        classify_own(reader, &region, type, value);
    char *key = memory_format("%u %u %s", region.paradigm, region.role, region.name);
    uint32_t *id = dictionary_at(&reader->by_name, key, strlen(key));
    free(key);
    if (*id != NONE)
        return *id;
    struct known_region known = {
        .region = trace_add_region(reader->trace, region.name, region.paradigm, region.role),
        .site = NONE,
        .manner = extrae_manner(region.name),
        .has_state = extrae_state(&region) != STATE_RUNNING,
        .finalizes = region.role == ROLE_FINALIZE};
    known.collective = extrae_collective(region.name, &known.nonblocking);
    ARRAY_PUSH(reader->regions, known);
    return *id = (uint32_t)reader->regions.count - 1;
}

uint32_t reader_region(struct reader *reader, enum family family, int64_t type, int64_t value)
{
    uint32_t known = map_get(&reader->by_value[family], (uint64_t)value);
    if (UNLIKELY(known == NONE)) {
        known = define_region(reader, family, type, value);
        map_put(&reader->by_value[family], (uint64_t)value, known);
    }
    return known;
}

void reader_define_counters(struct reader *reader)
{
    struct trace *trace = reader->trace;
    for (const struct prv_type *type;
         reader->file.is_ours &&
         (type = labels_find_type(&reader->file.heading.labels,
                                  TYPE_COUNTER + (int64_t)trace->counters.count));) {
        char *name = labels_restore(&trace->arena, type->label);
        char *bracket = strrchr(name, '[');
        const char *unit = "";
        if (bracket && bracket > name) {
            unit = arena_copy(&trace->arena, bracket + 1, strcspn(bracket + 1, "]"));
            bracket[-1] = 0;
        }
        ARRAY_PUSH(trace->counters,
                   (struct counter){name, unit, type->decimals ? COUNTER_DOUBLE : COUNTER_INT64});
    }
}

static const char *resolved(const char *name)
{
    return !name || strcmp(name, "Unresolved") == 0 || strcmp(name, "_NOT_Found") == 0 ? "" : name;
}

/* A line's label reads "71 (balance.F90, epoch2d)", where the module may be absent. */
static struct site describe_caller(struct reader *reader, uint32_t level, const int64_t *values)
{
    struct site site = {.region = NONE, .function = "", .file = "", .module = ""};
    if (values[0])
        site.function = resolved(whole_label(reader, TYPE_CALLER + level, values[0]));
    char *line = values[1] ? whole_label(reader, TYPE_CALLER_LINE + level, values[1]) : NULL;
    char *file = line ? strchr(line, '(') : NULL;
    char *end = file ? strrchr(file, ')') : NULL;
    if (!end)
        return site;
    *end = 0;
    char *comma = strrchr(file, ',');
    if (comma && (comma[1] == ' ' || comma[1] == '\t')) {
        *comma = 0;
        site.module = comma + 2;
    }
    site.file = resolved(file + 1);
    site.line = (uint32_t)strtoul(line, NULL, 10);
    if (!site.file[0] && !site.function[0])
        site.module = "";
    /* We name a place that has no symbol as "lmp+0x4f2a". */
    size_t length = strlen(site.module);
    if (length && strncmp(site.function, site.module, length) == 0 &&
        text_starts_with(site.function + length, "+0x")) {
        site.offset = strtoull(site.function + length + 1, NULL, 16);
        site.function = "";
    }
    return site;
}

static uint32_t define_site(struct reader *reader, uint32_t region, const struct chain *chain)
{
    struct trace *trace = reader->trace;
    struct site site = describe_caller(reader, 0, chain->key + 1);
    struct site *callers = ARENA_NEW(&trace->arena, struct site, chain->levels);
    for (uint32_t level = 1; level < chain->levels; level++) {
        callers[site.caller_count] = describe_caller(reader, level, chain->key + 1 + 2 * level);
        site.caller_count += site_place(&callers[site.caller_count]).text[0] != 0;
    }
    site.region = region;
    site.callers = callers;
    ARRAY_PUSH(trace->sites, site);
    return (uint32_t)trace->sites.count - 1;
}

uint32_t reader_site(struct reader *reader, uint32_t known, struct chain *chain)
{
    struct known_region *region = &reader->regions.items[known];
    if (!chain || !chain->levels) {
        if (UNLIKELY(region->site == NONE))
            region->site = trace_add_site(reader->trace, region->region);
        return region->site;
    }
    chain->key[0] = known;
    uint32_t *site =
        dictionary_at(&reader->sites, chain->key, (1 + 2 * chain->levels) * sizeof *chain->key);
    if (UNLIKELY(*site == NONE))
        *site = define_site(reader, region->region, chain);
    return *site;
}
