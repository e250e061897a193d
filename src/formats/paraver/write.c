#include "formats/paraver/write.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "formats/paraver/file.h"
#include "formats/paraver/write_parts.h"

/* Each thread gets a CPU of its own, and only nodes that have threads are listed. */
struct machine {
    ARRAY(struct host {
        const char *name;
        uint32_t cpus;
        uint32_t first_cpu;
    })
    hosts;
    uint32_t *rank_hosts;
    uint32_t *cpus; /* by location, from 1 */
};

static struct machine describe_machine(const struct trace *trace)
{
    struct machine machine = {.rank_hosts = NEW(uint32_t, trace->ranks.count),
                              .cpus = NEW(uint32_t, trace->locations.count)};
    struct map by_node = {0};
    for (size_t i = 0; i < trace->ranks.count; i++) {
        const struct rank *rank = &trace->ranks.items[i];
        if (map_get(&by_node, rank->node) == NONE) {
            const char *name =
                rank->node == NONE ? "unknown" : trace->nodes.items[rank->node].name;
            map_put(&by_node, rank->node, (uint32_t)machine.hosts.count);
            ARRAY_PUSH(machine.hosts, (struct host){.name = name});
        }
        machine.rank_hosts[i] = map_get(&by_node, rank->node);
        for (uint32_t thread = 0; thread < rank->location_count; thread++)
            machine.cpus[rank->first_location + thread] =
                ++machine.hosts.items[machine.rank_hosts[i]].cpus;
    }
    for (size_t i = 1; i < machine.hosts.count; i++)
        machine.hosts.items[i].first_cpu =
            machine.hosts.items[i - 1].first_cpu + machine.hosts.items[i - 1].cpus;
    for (size_t i = 0; i < trace->locations.count; i++)
        machine.cpus[i] +=
            machine.hosts.items[machine.rank_hosts[trace->locations.items[i].rank]].first_cpu;
    map_free(&by_node);
    return machine;
}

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

static void print_header(const struct translation *translation, const struct machine *machine,
                         struct buffer *out)
{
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
    buffer_print(out, "#Paraver (%s):%" PRId64 "_ns:%zu", date, translation->heading.end,
                 machine->hosts.count);
    for (size_t i = 0; i < machine->hosts.count; i++)
        buffer_print(out, "%c%u", i ? ',' : '(', machine->hosts.items[i].cpus);
    buffer_print(out, "):1:%zu", trace->ranks.count);
    for (size_t i = 0; i < trace->ranks.count; i++)
        buffer_print(out, "%c%u:%u", i ? ',' : '(', trace->ranks.items[i].location_count,
                     machine->rank_hosts[i] + 1);
    buffer_print(out, "),%u\n%s", count, buffer_text(&comms));
    out->failed |= comms.failed;
    buffer_free(&comms);
}

static void print_rows(const struct translation *translation, const struct machine *machine,
                       struct buffer *out)
{
    struct arena arena = {0};
    uint32_t threads = prv_heading_count(&translation->heading, LEVEL_THREAD);
    buffer_print(out, "LEVEL CPU SIZE %u\n", threads);
    for (size_t i = 0; i < machine->hosts.count; i++) {
        const char *name = labels_clean(&arena, machine->hosts.items[i].name);
        for (uint32_t cpu = 1; cpu <= machine->hosts.items[i].cpus; cpu++)
            buffer_print(out, "%u.%s\n", cpu, name);
    }
    buffer_print(out, "\nLEVEL NODE SIZE %zu\n", machine->hosts.count);
    for (size_t i = 0; i < machine->hosts.count; i++)
        buffer_print(out, "%s\n", labels_clean(&arena, machine->hosts.items[i].name));
    buffer_print(out, "\nLEVEL THREAD SIZE %u\n", threads);
    for (uint32_t i = 0; i < threads; i++)
        buffer_print(out, "%s\n", prv_heading_label(&translation->heading, LEVEL_THREAD, i).text);
    arena_free(&arena);
}

/* The file, which is still open and holds `text`, or -1. */
static int begin_file(const char *path, const struct buffer *text, struct error *error)
{
    if (text->failed)
        memory_exhausted(text->size, 1);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0 && file_write_at(file, text->data, text->size, 0))
        return file;
    error_set_system(error, "writing %s fails", path_name(path));
    if (file >= 0)
        close(file);
    return -1;
}

static bool end_file(int file, const char *path, bool fine, struct error *error)
{
    bool closed = close(file) == 0;
    return fine && (closed || FAIL_SYSTEM(error, "writing %s fails", path_name(path)));
}

static bool write_companion(const struct translation *translation, const struct machine *machine,
                            const char *beside, const char *ending, struct error *error)
{
    char path[PATH_MAX];
    if (!prv_file_companion(beside, ending, path))
        return FAIL(error, "the name is too long");
    struct buffer text = {0};
    if (strcmp(ending, ".pcf") == 0)
        labels_print(&translation->heading.labels, &text);
    else if (strcmp(ending, ".row") == 0)
        print_rows(translation, machine, &text);
    else
        write_view(ending, &text);
    int file = begin_file(path, &text, error);
    buffer_free(&text);
    return file >= 0 && end_file(file, path, true, error);
}

bool paraver_write(const struct trace *trace, const char *path, struct progress *progress,
                   struct error *error)
{
    if (!trace->ranks.count)
        return FAIL(error, "the trace has no process, and Paraver needs one");
    struct translation translation;
    translation_open(&translation, trace);
    struct machine machine = describe_machine(trace);
    struct buffer header = {0};
    print_header(&translation, &machine, &header);
    int file = begin_file(path, &header, error);
    bool fine = file >= 0 && end_file(file, path,
                                      write_records(&translation, machine.cpus, file, header.size,
                                                    progress, error),
                                      error);
    for (const char *const *ending = paraver_companions; fine && *ending; ending++)
        fine = write_companion(&translation, &machine, path, *ending, error);
    buffer_free(&header);
    free(machine.hosts.items);
    free(machine.rank_hosts);
    free(machine.cpus);
    translation_close(&translation);
    return fine;
}
