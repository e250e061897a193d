#include "cli/dump_rows.h"

#include "model/cursor.h"

/* Events and definitions share these runs of columns, which each helper fills from the first. */
/* clang-format off */
#define SITE_KEYS                                                                                 \
    {"region", 0}, {"site", 0}, {"function", 0}, {"file", 0}, {"line", 0}, {"module", 0},         \
    {"offset", 0}
#define COMM_KEYS {"comm", 0}, {"comm_name", 0}, {"comm_size", 0}
#define GROUP_KEYS {"members", 0}, {"second_members", 0}, {"parent", 0}, {"comm_kind", 0}
#define GRID_KEYS {"dims", 0}, {"periodic", 0}
/* clang-format on */

enum {
    SITE_COLUMNS = 7,
    COMM_COLUMNS = 3,
    GROUP_COLUMNS = 4,
    GRID_COLUMNS = 2
};

static void put_id(struct rows *rows, unsigned column, uint32_t id)
{
    if (id == NONE)
        rows_null(rows, column);
    else
        rows_number(rows, column, id);
}

static void put_ids(struct rows *rows, unsigned column, const uint32_t *ids, uint32_t count)
{
    rows_begin_list(rows, column);
    for (uint32_t i = 0; i < count; i++)
        put_id(rows, column, ids[i]);
    rows_end_nested(rows);
}

static void put_site(struct rows *rows, unsigned column, const struct trace *trace, uint32_t id,
                     bool brief)
{
    const struct site *site = &trace->sites.items[id];
    rows_string(rows, column, trace->regions.items[site->region].name);
    rows_string(rows, column + 1, site_place(site).text);
    rows_string(rows, column + 2, site->function);
    if (brief)
        return;
    rows_string(rows, column + 3, site->file);
    rows_number(rows, column + 4, site->line);
    rows_string(rows, column + 5, site->module);
    rows_number(rows, column + 6, site->offset);
}

static void put_comm(struct rows *rows, unsigned column, const struct trace *trace, uint32_t id,
                     uint32_t rank)
{
    put_id(rows, column, id);
    if (id == NONE) {
        rows_null(rows, column + 1);
        rows_null(rows, column + 2);
        return;
    }
    const struct comm *comm = &trace->comms.items[id];
    uint32_t size = comm->size;
    for (uint32_t i = 0; rank != NONE && i < comm->second_size; i++)
        if (comm->members[comm->size + i] == rank)
            size = comm->second_size;
    rows_string(rows, column + 1, comm->name);
    rows_number(rows, column + 2, size);
}

static void put_group(struct rows *rows, unsigned column, const struct comm *comm)
{
    static const char *const kinds[] = {"communicator", "window", "file"};
    put_ids(rows, column, comm->members, comm->size);
    if (comm->second_size)
        put_ids(rows, column + 1, comm->members + comm->size, comm->second_size);
    put_id(rows, column + 2, comm->parent);
    rows_string(rows, column + 3, kinds[comm->kind]);
}

static void put_grid(struct rows *rows, unsigned column, const struct topology *topology)
{
    rows_begin_list(rows, column);
    for (uint32_t i = 0; i < topology->dimension_count; i++)
        rows_number(rows, column, topology->dimensions[i].size);
    rows_end_nested(rows);
    rows_begin_list(rows, column + 1);
    for (uint32_t i = 0; i < topology->dimension_count; i++)
        rows_flag(rows, column + 1, topology->dimensions[i].periodic);
    rows_end_nested(rows);
}

static void put_coordinates(struct rows *rows, unsigned column, const struct topology *topology,
                            uint32_t member)
{
    /* An unknown coordinate, -1, is NONE. */
    put_ids(rows, column,
            (const uint32_t *)topology->coordinates + (size_t)member * topology->dimension_count,
            topology->dimension_count);
}

enum event_column {
    AT_RANK,
    AT_THREAD,
    AT_TIME,
    AT_EVENT,
    AT_SITE,
    AT_OPERATION = AT_SITE + SITE_COLUMNS,
    AT_COMM,
    AT_PEER = AT_COMM + COMM_COLUMNS,
    AT_PARTNER,
    AT_TAG,
    AT_COUNT,
    AT_BYTES,
    AT_RECEIVED,
    AT_REQUEST,
    AT_DURATION,
    AT_ERROR_CLASS,
    AT_GROUP,
    AT_GRID = AT_GROUP + GROUP_COLUMNS,
    AT_COORDS = AT_GRID + GRID_COLUMNS,
    AT_COUNTER,
    AT_VALUE,
    AT_UNIT,
    EVENT_COLUMNS
};

/* clang-format off */
static const struct row_column event_columns[EVENT_COLUMNS] = {
    {"rank", 5}, {"thread", 6}, {"time_s", 14}, {"event", -10}, SITE_KEYS, {"operation", 0},
    COMM_KEYS, {"peer", 0}, {"partner", 0}, {"tag", 0}, {"count", 0}, {"bytes", 0},
    {"received", 0}, {"request", 0}, {"duration_s", 0}, {"error_class", 0}, GROUP_KEYS, GRID_KEYS,
    {"coords", 0}, {"counter", 0}, {"value", 0}, {"unit", 0},
};
/* clang-format on */

static void put_address(struct rows *rows, const struct event *event, unsigned fields)
{
    if (fields & FIELD_PEER) {
        if (event->peer >= 0)
            rows_signed(rows, AT_PEER, event->peer);
        else if (event->peer == PEER_NONE)
            rows_null(rows, AT_PEER);
        else
            rows_string(rows, AT_PEER, event->peer == PEER_ANY ? "any" : "root");
        put_id(rows, AT_PARTNER, event->partner);
    }
    if (!(fields & FIELD_TAG))
        return;
    if (event->kind == EVENT_FAILED)
        rows_signed(rows, AT_ERROR_CLASS, event->tag);
    else if (event->tag == TAG_ANY)
        rows_string(rows, AT_TAG, "any");
    else
        rows_signed(rows, AT_TAG, event->tag);
}

static void put_details(struct rows *rows, const struct trace *trace, uint32_t rank,
                        const struct event *event)
{
    unsigned fields = event_fields(event->kind);
    if (fields & FIELD_OPERATION)
        rows_string(rows, AT_OPERATION, event_operation_name(event));
    if (fields & FIELD_COMM)
        put_comm(rows, AT_COMM, trace, event->comm, rank);
    put_address(rows, event, fields);
    if (fields & FIELD_BYTES)
        rows_number(rows, event->kind == EVENT_TOTAL ? AT_COUNT : AT_BYTES, event->bytes);
    if (fields & FIELD_RECEIVED)
        rows_number(rows, AT_RECEIVED, event->received);
    if (fields & FIELD_REQUEST && (event->request || rows->format != ROWS_TEXT))
        rows_number(rows, AT_REQUEST, event->request);
    if (event->kind == EVENT_COLLECTIVE || event->kind == EVENT_OVERHEAD ||
        event->kind == EVENT_GAP)
        rows_seconds(rows, AT_DURATION, event->duration);
}

static void put_new_comm(struct rows *rows, const struct trace *trace, uint32_t rank, uint32_t id)
{
    const struct comm *comm = &trace->comms.items[id];
    put_group(rows, AT_GROUP, comm);
    for (size_t i = 0; i < trace->topologies.count; i++) {
        const struct topology *topology = &trace->topologies.items[i];
        for (uint32_t member = 0; topology->comm == id && member < comm->size; member++)
            if (comm->members[member] == rank) {
                put_grid(rows, AT_GRID, topology);
                put_coordinates(rows, AT_COORDS, topology, member);
                return;
            }
    }
}

static void put_counter(struct rows *rows, const struct counter *counter, uint64_t bits)
{
    rows_string(rows, AT_COUNTER, counter->name);
    if (counter->type == COUNTER_INT64)
        rows_signed(rows, AT_VALUE, (int64_t)bits);
    else if (counter->type == COUNTER_UINT64)
        rows_number(rows, AT_VALUE, bits);
    else
        rows_real(rows, AT_VALUE, counter_value(COUNTER_DOUBLE, bits));
    rows_string(rows, AT_UNIT, counter->unit);
}

static bool put_event(struct rows *rows, const struct trace *trace,
                      const struct location *location, const struct event *event)
{
    rows_number(rows, AT_RANK, location->rank);
    rows_number(rows, AT_THREAD, location->thread);
    rows_seconds(rows, AT_TIME, event->time);
    rows_string(rows, AT_EVENT, event_kind_name(event->kind));
    if (event->kind == EVENT_ENTER) {
        put_site(rows, AT_SITE, trace, event->site, rows->format == ROWS_TEXT);
    } else if (event->kind == EVENT_LEAVE) {
        rows_string(rows, AT_SITE, trace->regions.items[event->region].name);
        if (event->count != 1 || rows->format != ROWS_TEXT)
            rows_number(rows, AT_COUNT, event->count);
        if (event->count > 1)
            rows_seconds(rows, AT_DURATION, event->duration);
    } else if (event->kind == EVENT_COUNTER) {
        put_counter(rows, &trace->counters.items[event->tag], event->count);
    } else {
        put_details(rows, trace, location->rank, event);
    }
    if (event->kind == EVENT_COMM_NEW && event->comm != NONE)
        put_new_comm(rows, trace, location->rank, event->comm);
    return rows_end_row(rows);
}

bool dump_events(const struct trace *trace, enum row_format format, struct error *error)
{
    struct rows rows;
    rows_open(&rows, format, event_columns, EVENT_COLUMNS);
    bool read = true;
    bool printed = true;
    for (uint32_t id = 0; read && printed && id < trace->locations.count; id++) {
        const struct location *location = &trace->locations.items[id];
        if (trace->ranks.items[location->rank].unselected)
            continue;
        struct cursor *cursor = cursor_open(trace, id, error);
        for (const struct event *event; cursor && printed && (event = cursor_next(cursor));)
            printed = put_event(&rows, trace, location, event);
        read = cursor && cursor_close(cursor, error);
    }
    rows_close(&rows);
    return read;
}

enum definition_column {
    OF_KIND,
    OF_COMMAND,
    OF_START,
    OF_DURATION,
    OF_RANKS,
    OF_NODES,
    OF_COMPLETE,
    OF_RANK,
    OF_HOST,
    OF_PID,
    OF_THREADS,
    OF_FATE,
    OF_FINALIZED,
    OF_LIMIT,
    OF_NAME,
    OF_COMM,
    OF_GROUP = OF_COMM + COMM_COLUMNS,
    OF_GRID = OF_GROUP + GROUP_COLUMNS,
    OF_COORDS = OF_GRID + GRID_COLUMNS,
    OF_SITE,
    OF_PROPERTIES = OF_SITE + SITE_COLUMNS,
    DEFINITION_COLUMNS
};

/* clang-format off */
static const struct row_column definition_columns[DEFINITION_COLUMNS] = {
    {"definition", -10}, {"command", 0}, {"start_epoch_s", 0}, {"duration_s", 0}, {"ranks", 0},
    {"nodes", 0}, {"complete", 0}, {"rank", 0}, {"host", 0}, {"pid", 0}, {"threads", 0},
    {"fate", 0}, {"finalized", 0}, {"limit", 0}, {"name", 0}, COMM_KEYS, GROUP_KEYS, GRID_KEYS,
    {"coords", 0}, SITE_KEYS, {"properties", 0},
};
/* clang-format on */

static void put_run(struct rows *rows, const struct trace *trace)
{
    rows_string(rows, OF_KIND, "run");
    rows_string(rows, OF_COMMAND, trace->command);
    if (trace->start_epoch)
        rows_seconds(rows, OF_START, trace->start_epoch);
    else
        rows_null(rows, OF_START);
    rows_seconds(rows, OF_DURATION, trace->duration);
    rows_number(rows, OF_RANKS, trace->ranks.count);
    rows_begin_list(rows, OF_NODES);
    for (size_t i = 0; i < trace->nodes.count; i++)
        rows_string(rows, OF_NODES, trace->nodes.items[i].name);
    rows_end_nested(rows);
    rows_flag(rows, OF_COMPLETE, trace_is_complete(trace));
    rows_end_row(rows);
}

static void put_rank(struct rows *rows, const struct trace *trace, uint32_t id)
{
    static const char *const fates[] = {"exited", "died", "running", "missing"};
    static const char *const limits[] = {"none", "stopped", "counts", "kept_last"};
    const struct rank *rank = &trace->ranks.items[id];
    rows_string(rows, OF_KIND, "rank");
    rows_number(rows, OF_RANK, id);
    rows_string(rows, OF_HOST, trace->nodes.items[rank->node].name);
    put_id(rows, OF_PID, rank->pid ? rank->pid : NONE);
    rows_number(rows, OF_THREADS, rank->location_count);
    rows_string(rows, OF_FATE, fates[rank->fate]);
    rows_flag(rows, OF_FINALIZED, rank->finalized);
    rows_string(rows, OF_LIMIT, limits[rank->limit]);
    rows_begin_object(rows, OF_PROPERTIES);
    for (uint32_t i = 0; i < rank->property_count; i++)
        rows_pair(rows, rank->properties[i].name, rank->properties[i].value);
    rows_end_nested(rows);
    rows_end_row(rows);
}

/* Its coordinates are one flat list: those of the comm's first member, then the second's. */
static void put_topology(struct rows *rows, const struct trace *trace,
                         const struct topology *topology)
{
    rows_string(rows, OF_KIND, "topology");
    rows_string(rows, OF_NAME, topology->name);
    put_comm(rows, OF_COMM, trace, topology->comm, NONE);
    put_grid(rows, OF_GRID, topology);
    put_ids(rows, OF_COORDS, (const uint32_t *)topology->coordinates,
            trace->comms.items[topology->comm].size * topology->dimension_count);
    rows_end_row(rows);
}

void dump_definitions(const struct trace *trace, enum row_format format)
{
    struct rows rows;
    rows_open(&rows, format, definition_columns, DEFINITION_COLUMNS);
    put_run(&rows, trace);
    for (uint32_t id = 0; id < trace->ranks.count; id++)
        if (!trace->ranks.items[id].unselected)
            put_rank(&rows, trace, id);
    for (uint32_t id = 0; id < trace->comms.count; id++) {
        rows_string(&rows, OF_KIND, "comm");
        put_comm(&rows, OF_COMM, trace, id, NONE);
        put_group(&rows, OF_GROUP, &trace->comms.items[id]);
        rows_end_row(&rows);
    }
    for (size_t i = 0; i < trace->topologies.count; i++)
        put_topology(&rows, trace, &trace->topologies.items[i]);
    for (uint32_t id = 0; id < trace->sites.count; id++) {
        rows_string(&rows, OF_KIND, "site");
        put_site(&rows, OF_SITE, trace, id, false);
        rows_end_row(&rows);
    }
    rows_close(&rows);
}
