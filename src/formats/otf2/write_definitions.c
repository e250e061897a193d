/* Writes the definitions of strings, regions, call sites and the system. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"
#include "formats/foreign_region.h"
#include "formats/otf2/writer.h"

enum {
    /* Even with each byte replaced by three, it fits into a chunk. */
    LONGEST_STRING = OTF2_CHUNK_SIZE_MIN / 4,
    MACHINE = 0 /* the root of the system tree; the nodes follow */
};

char *writable_text(const char *text)
{
    char *shortened = memory_format("%.*s", LONGEST_STRING, text);
    char *valid = utf8_repair(shortened);
    free(shortened);
    return valid;
}

OTF2_StringRef write_string(struct writer *writer, const char *text)
{
    size_t length = strnlen(text, LONGEST_STRING);
    uint32_t *ref = dictionary_at(&writer->strings, text, length);
    if (*ref == NONE) {
        *ref = (uint32_t)writer->strings.count - 1;
        char *valid = writable_text(text);
        OTF2_GlobalDefWriter_WriteString(writer->definitions, *ref, valid);
        free(valid);
    }
    return *ref;
}

/* Takes a string of memory_format's. */
static OTF2_StringRef write_made_string(struct writer *writer, char *text)
{
    OTF2_StringRef ref = write_string(writer, text);
    free(text);
    return ref;
}

void write_basics(struct writer *writer)
{
    const struct trace *trace = writer->trace;
    OTF2_GlobalDefWriter_WriteClockProperties(
        writer->definitions, SECOND, 0, (uint64_t)trace->duration,
        trace->start_epoch > 0 ? (uint64_t)trace->start_epoch : OTF2_UNDEFINED_TIMESTAMP);
    write_string(writer, "");
    for (uint32_t note = 0; note < NOTE_PID; note++) {
        OTF2_StringRef name = write_string(writer, otf2_notes[note].name);
        OTF2_GlobalDefWriter_WriteAttribute(writer->definitions, note, name,
                                            write_string(writer, otf2_notes[note].description),
                                            otf2_notes[note].type);
    }
    for (uint32_t id = 0; id < trace->counters.count; id++) {
        const struct counter *counter = &trace->counters.items[id];
        OTF2_StringRef name = write_string(writer, counter->name);
        OTF2_StringRef unit = write_string(writer, counter->unit);
        OTF2_GlobalDefWriter_WriteMetricMember(
            writer->definitions, id, name, write_string(writer, ""), OTF2_METRIC_TYPE_USER,
            OTF2_METRIC_ABSOLUTE_POINT, otf2_from_counter(counter->type), OTF2_BASE_DECIMAL, 0,
            unit);
        OTF2_GlobalDefWriter_WriteMetricClass(writer->definitions, id, 1, &id,
                                              OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }
}

OTF2_ParameterRef write_task_parameter(struct writer *writer, enum event_kind kind)
{
    for (unsigned each = EVENT_TASK_CREATE; each <= EVENT_TEAM && !writer->has_task_parameters;
         each++)
        OTF2_GlobalDefWriter_WriteParameter(writer->definitions, each - EVENT_TASK_CREATE,
                                            write_string(writer, event_kind_name(each)),
                                            OTF2_PARAMETER_TYPE_UINT64);
    writer->has_task_parameters = true;
    return kind - EVENT_TASK_CREATE;
}

static OTF2_RegionRef write_region(struct writer *writer, uint32_t id)
{
    if (writer->regions[id] != OTF2_UNDEFINED_REGION)
        return writer->regions[id];
    const struct region *region = &writer->trace->regions.items[id];
    OTF2_StringRef name = write_string(writer, region->name);
    OTF2_StringRef canonical = write_string(writer, region->mangled);
    OTF2_StringRef file = write_string(writer, foreign_region_file(region));
    OTF2_GlobalDefWriter_WriteRegion(writer->definitions, writer->region_count, name, canonical,
                                     write_string(writer, ""), otf2_from_role(region->role),
                                     otf2_from_paradigm(region->paradigm), OTF2_REGION_FLAG_NONE,
                                     file, region->first_line, region->last_line);
    return writer->regions[id] = writer->region_count++;
}

static OTF2_SourceCodeLocationRef write_source(struct writer *writer, const struct site *site)
{
    uint32_t key[] = {write_string(writer, site->file), site->line};
    uint32_t *ref = dictionary_at(&writer->sources, key, sizeof key);
    if (*ref == NONE) {
        *ref = (uint32_t)writer->sources.count - 1;
        OTF2_GlobalDefWriter_WriteSourceCodeLocation(writer->definitions, *ref, key[0], key[1]);
    }
    return *ref;
}

const struct site_refs *write_site(struct writer *writer, uint32_t id)
{
    struct site_refs *refs = &writer->sites[id];
    if (refs->defined)
        return refs;
    const struct site *site = &writer->trace->sites.items[id];
    *refs = (struct site_refs){true, write_region(writer, site->region), NONE, NONE, NONE};
    if (site->file[0])
        refs->source = write_source(writer, site);
    if (site->function[0])
        refs->caller = write_string(writer, site->function);
    if (site->module[0] || site->offset)
        refs->address =
            write_made_string(writer, memory_format("%s+0x%" PRIx64, site->module, site->offset));
    return refs;
}

static void write_nodes(struct writer *writer)
{
    OTF2_GlobalDefWriter *definitions = writer->definitions;
    OTF2_StringRef machine = write_string(writer, "machine");
    OTF2_StringRef class = write_string(writer, "node");
    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions, MACHINE, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(definitions, MACHINE,
                                                   OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    for (uint32_t i = 0; i < writer->trace->nodes.count; i++) {
        const struct node *node = &writer->trace->nodes.items[i];
        OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions, i + 1,
                                                 write_string(writer, node->name), class, MACHINE);
        OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(definitions, i + 1,
                                                       OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        if (node->clock_uncertainty)
            OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty(
                definitions, i + 1, write_string(writer, OTF2_CLOCK_UNCERTAINTY), OTF2_TYPE_INT64,
                (OTF2_AttributeValue){.int64 = node->clock_uncertainty});
    }
}

static void write_rank_properties(struct writer *writer, uint32_t id)
{
    const struct rank *rank = &writer->trace->ranks.items[id];
    const uint64_t numbers[RANK_NUMBERS] = {
        [RANK_NUMBER_PID] = rank->pid,
        [RANK_NUMBER_FATE] = rank->fate,
        [RANK_NUMBER_FINALIZED] = rank->finalized,
        [RANK_NUMBER_UNSELECTED] = rank->unselected,
        [RANK_NUMBER_LIMIT] = rank->limit,
        [RANK_NUMBER_LIMIT_TIME] = (uint64_t)MAX(rank->limit_time, 0),
        [RANK_NUMBER_NEWS] = (uint64_t)MAX(rank->news, 0),
    };
    for (size_t i = 0; i < RANK_NUMBERS; i++)
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(
            writer->definitions, id, write_string(writer, otf2_rank_numbers[i]), OTF2_TYPE_UINT64,
            (OTF2_AttributeValue){.uint64 = numbers[i]});
    for (uint32_t i = 0; i < rank->property_count; i++) {
        const struct property *property = &rank->properties[i];
        OTF2_StringRef name =
            write_made_string(writer, memory_format(OTF2_OUR_PREFIX "%s", property->name));
        OTF2_GlobalDefWriter_WriteLocationGroupProperty(
            writer->definitions, id, name, OTF2_TYPE_STRING,
            (OTF2_AttributeValue){.stringRef = write_string(writer, property->value)});
    }
}

void write_system(struct writer *writer)
{
    static const OTF2_LocationType types[] = {[LOCATION_THREAD] = OTF2_LOCATION_TYPE_CPU_THREAD,
                                              [LOCATION_ACCELERATOR] =
                                                  OTF2_LOCATION_TYPE_ACCELERATOR_STREAM,
                                              [LOCATION_METRIC] = OTF2_LOCATION_TYPE_METRIC};
    const struct trace *trace = writer->trace;
    write_nodes(writer);
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        uint32_t node = trace->ranks.items[id].node;
        OTF2_GlobalDefWriter_WriteLocationGroup(
            writer->definitions, id, write_made_string(writer, memory_format("MPI Rank %u", id)),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, node + 1, OTF2_UNDEFINED_LOCATION_GROUP);
        write_rank_properties(writer, id);
    }
    for (size_t i = 0; i < trace->locations.count; i++) {
        const struct location *location = &trace->locations.items[i];
        OTF2_GlobalDefWriter_WriteLocation(
            writer->definitions, location_ref(location), write_string(writer, location->name),
            types[location->kind], writer->record_counts[i], location->rank);
    }
}
