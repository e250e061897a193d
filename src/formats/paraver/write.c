#include "formats/paraver/write.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "formats/paraver/file.h"
#include "formats/paraver/machine.h"
#include "formats/paraver/pcf.h"
#include "formats/paraver/rows.h"
#include "formats/paraver/write_parts.h"

/* Both groups of an intercommunicator are written as one. Unknown members are left out. */
static bool print_comm(const struct comm *comm, uint32_t id, struct buffer *out)
{
    uint32_t known = 0;
    for (uint32_t i = 0; i < comm->size + comm->second_size; i++)
        known += comm->members[i] != NONE;
    if (!known)
        return false;
    buffer_print(out, "c:1:%u:%u", id, known);
    for (uint32_t i = 0; i < comm->size + comm->second_size; i++)
        if (comm->members[i] != NONE)
            buffer_print(out, ":%u", comm->members[i] + 1);
    buffer_print(out, "\n");
    return true;
}

static void print_header(const struct translation *translation, struct buffer *out)
{
    const struct prv_machine *machine = &translation->heading.machine;
    const uint64_t *first_cpus = machine->first_cpus.items;
    size_t nodes = machine->first_cpus.count - 1;
    const struct trace *trace = translation->trace;
    struct buffer comms = {0};
    uint32_t count = 0;
    for (uint32_t id = 1; id <= trace->comms.count; id++)
        count += print_comm(&trace->comms.items[translation_comm_id(translation, id - 1) - 1], id,
                            &comms);
    char date[32];
    struct tm parts;
    strftime(date, sizeof date, "%d/%m/%Y at %H:%M",
             gmtime_r(&(time_t){trace->start_epoch / SECOND}, &parts));
    buffer_print(out, "#Paraver (%s):%" PRId64 "_ns:%zu", date, translation->heading.end, nodes);
    for (size_t i = 0; i < nodes; i++)
        buffer_print(out, "%c%" PRIu64, i ? ',' : '(', first_cpus[i + 1] - first_cpus[i]);
    buffer_print(out, "):1:%zu", trace->ranks.count);
    for (size_t i = 0; i < trace->ranks.count; i++)
        buffer_print(out, "%c%u:%u", i ? ',' : '(', trace->ranks.items[i].location_count,
                     machine_node(machine, trace->ranks.items[i].first_location) + 1);
    buffer_print(out, "),%u\n%s", count, buffer_text(&comms));
    out->failed |= comms.failed;
    buffer_free(&comms);
}

static bool write_prv(const struct translation *translation, const char *path,
                      struct progress *progress, struct error *error)
{
    struct out_file file;
    if (!out_file_create(&file, path, error))
        return false;
    struct buffer header = {0};
    print_header(translation, &header);
    out_file_drain(&file, &header);
    buffer_free(&header);
    return out_file_close(&file, write_records(translation, &file, progress, error), error);
}

static bool write_companion(const struct prv_heading *heading, const char *beside,
                            const char *ending, struct error *error)
{
    char path[PATH_MAX];
    struct out_file file;
    if (!prv_file_companion(beside, ending, path))
        return FAIL(error, "the name is too long");
    if (!out_file_create(&file, path, error))
        return false;
    struct buffer text = {0};
    if (strcmp(ending, ".pcf") == 0)
        pcf_print(&heading->labels, &text);
    else if (strcmp(ending, ".row") == 0)
        rows_print(heading, &text);
    else
        write_view(ending, &text);
    out_file_drain(&file, &text);
    buffer_free(&text);
    return out_file_close(&file, true, error);
}

bool paraver_write(const struct trace *trace, const char *path, struct progress *progress,
                   struct error *error)
{
    if (!trace->ranks.count)
        return FAIL(error, "the trace has no process, and Paraver needs one");
    struct translation translation;
    translation_open(&translation, trace);
    bool fine = write_prv(&translation, path, progress, error);
    for (const char *const *ending = paraver_companions; fine && *ending; ending++)
        fine = write_companion(&translation.heading, path, *ending, error);
    translation_close(&translation);
    return fine;
}
