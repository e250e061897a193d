/* Writes the definitions of groups, communicators, windows, files and topologies. */
#include <stdlib.h>
#include <string.h>

#include "formats/otf2/writer.h"

enum {
    GROUP_OF_LOCATIONS,
    GROUP_OF_SELF,
    FIRST_MEMBER_GROUP
};

enum {
    FILES_OF_MPI,
    FILES_OF_POSIX
};

static bool is_self(const struct comm *comm)
{
    return comm->kind == COMM_COMMUNICATOR && comm->size == 1 && !comm->second_size &&
           strcmp(comm->name, "MPI_COMM_SELF") == 0;
}

/* A window or file needs no communicator of its own where its parent has the same members. */
static bool shares_parent(const struct trace *trace, uint32_t id)
{
    const struct comm *comm = &trace->comms.items[id];
    return comm->kind != COMM_COMMUNICATOR && comm->parent < id &&
           trace->comms.items[comm->parent].size == comm->size;
}

void number_comms(struct writer *writer)
{
    const struct trace *trace = writer->trace;
    uint32_t counts[COMM_FILE + 1] = {0};
    OTF2_CommRef self = OTF2_UNDEFINED_COMM;
    for (uint32_t id = 0; id < trace->comms.count; id++) {
        const struct comm *comm = &trace->comms.items[id];
        struct comm_refs *refs = &writer->comms[id];
        if (is_self(comm) && self == OTF2_UNDEFINED_COMM)
            self = counts[COMM_COMMUNICATOR]++;
        refs->comm = is_self(comm)              ? self
                     : shares_parent(trace, id) ? writer->comms[comm->parent].comm
                                                : counts[COMM_COMMUNICATOR]++;
        refs->own = comm->kind == COMM_COMMUNICATOR ? refs->comm : counts[comm->kind]++;
    }
}

/* OTF2 has no unknown member. Those of a communicator that a rank died too early to join are
 * filled with ranks that it lacks, unfinished ones first; none of them has an event on it. */
static void fill_unknown(const struct trace *trace, uint64_t *members, size_t count)
{
    bool *taken = NEW(bool, trace->ranks.count);
    for (size_t i = 0; i < count; i++)
        if (members[i] != NONE)
            taken[members[i]] = true;
    size_t next = 0;
    for (int any = 0; any <= 1; any++)
        for (uint32_t rank = 0; rank < trace->ranks.count; rank++) {
            while (next < count && members[next] != NONE)
                next++;
            if (next < count && !taken[rank] && (any || !trace->ranks.items[rank].finalized)) {
                members[next] = rank;
                taken[rank] = true;
            }
        }
    for (; next < count; next++)
        members[next] = members[next] == NONE ? 0 : members[next];
    free(taken);
}

/* `members` has room for one more, which tells equal lists of different kinds apart. */
static OTF2_GroupRef write_group(struct writer *writer, struct dictionary *groups,
                                 const struct comm *comm, uint64_t *members)
{
    uint32_t count = comm->size + comm->second_size;
    members[count] = comm->second_size;
    uint32_t *ref = dictionary_at(groups, members, (count + 1) * sizeof *members);
    if (*ref == NONE) {
        *ref = FIRST_MEMBER_GROUP + (uint32_t)groups->count - 1;
        char *name = memory_format(OTF2_TWO_GROUPS "%u", comm->size);
        OTF2_GlobalDefWriter_WriteGroup(
            writer->definitions, *ref, write_string(writer, comm->second_size ? name : ""),
            OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, count, members);
        free(name);
    }
    return *ref;
}

static void write_comm(struct writer *writer, struct dictionary *groups, uint32_t id)
{
    const struct comm *comm = &writer->trace->comms.items[id];
    size_t count = (size_t)comm->size + comm->second_size;
    uint64_t *members = NEW(uint64_t, count + 1);
    bool known = true;
    for (size_t i = 0; i < count; i++) {
        members[i] = comm->members[i];
        known &= members[i] != NONE;
    }
    if (!known)
        fill_unknown(writer->trace, members, count);
    OTF2_CommRef ref = writer->comms[id].comm;
    OTF2_StringRef name = write_string(writer, comm->kind == COMM_COMMUNICATOR ? comm->name : "");
    OTF2_GroupRef group =
        is_self(comm) ? GROUP_OF_SELF : write_group(writer, groups, comm, members);
    bool has_parent = comm->parent < id && !is_self(comm);
    OTF2_GlobalDefWriter_WriteComm(
        writer->definitions, ref, name, group,
        has_parent ? writer->comms[comm->parent].comm : OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
    free(members);
}

static void write_file_paradigms(struct writer *writer)
{
    OTF2_StringRef mpi = write_string(writer, "MPI-IO");
    OTF2_StringRef posix = write_string(writer, "POSIX");
    OTF2_GlobalDefWriter_WriteIoParadigm(writer->definitions, FILES_OF_MPI, mpi, mpi,
                                         OTF2_IO_PARADIGM_CLASS_PARALLEL,
                                         OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    OTF2_GlobalDefWriter_WriteIoParadigm(writer->definitions, FILES_OF_POSIX, posix, posix,
                                         OTF2_IO_PARADIGM_CLASS_SERIAL, OTF2_IO_PARADIGM_FLAG_OS,
                                         0, NULL, NULL, NULL);
}

static void write_window_or_file(struct writer *writer, uint32_t id)
{
    const struct comm *comm = &writer->trace->comms.items[id];
    struct comm_refs refs = writer->comms[id];
    OTF2_StringRef name = write_string(writer, comm->name);
    if (comm->kind == COMM_WINDOW) {
        OTF2_GlobalDefWriter_WriteRmaWin(writer->definitions, refs.own, name, refs.comm,
                                         OTF2_RMA_WIN_FLAG_NONE);
        return;
    }
    if (refs.own == 0)
        write_file_paradigms(writer);
    bool of_mpi = comm->parent != NONE || comm->size > 1;
    OTF2_GlobalDefWriter_WriteIoRegularFile(writer->definitions, refs.own, name, 0);
    OTF2_GlobalDefWriter_WriteIoHandle(
        writer->definitions, refs.own, name, refs.own, of_mpi ? FILES_OF_MPI : FILES_OF_POSIX,
        OTF2_IO_HANDLE_FLAG_NONE, refs.comm, OTF2_UNDEFINED_IO_HANDLE);
}

/* A communicator whose members are all locations, for topologies that place threads. */
static void write_comm_of_threads(struct writer *writer, OTF2_CommRef ref, OTF2_GroupRef group)
{
    uint32_t count = (uint32_t)writer->trace->locations.count;
    uint64_t *members = NEW(uint64_t, count);
    OTF2_StringRef name = write_string(writer, "");
    for (uint32_t id = 0; id < count; id++)
        members[id] = location_ref(&writer->trace->locations.items[id]);
    OTF2_GlobalDefWriter_WriteGroup(
        writer->definitions, group, name, OTF2_GROUP_TYPE_COMM_LOCATIONS,
        OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_GROUP_FLAG_NONE, count, members);
    for (uint32_t id = 0; id < count; id++)
        members[id] = id;
    OTF2_GlobalDefWriter_WriteGroup(writer->definitions, group + 1, name,
                                    OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MEASUREMENT_SYSTEM,
                                    OTF2_GROUP_FLAG_NONE, count, members);
    OTF2_GlobalDefWriter_WriteComm(writer->definitions, ref, name, group + 1, OTF2_UNDEFINED_COMM,
                                   OTF2_COMM_FLAG_NONE);
    free(members);
}

static void write_topology(struct writer *writer, const struct topology *topology,
                           OTF2_CommRef of_threads, OTF2_CartTopologyRef ref,
                           OTF2_CartDimensionRef first_axis)
{
    uint8_t count = (uint8_t)topology->dimension_count;
    uint32_t numbers[UINT8_MAX];
    for (uint8_t i = 0; i < count; i++) {
        const struct dimension *axis = &topology->dimensions[i];
        numbers[i] = first_axis + i;
        OTF2_GlobalDefWriter_WriteCartDimension(writer->definitions, numbers[i],
                                                write_string(writer, axis->name), axis->size,
                                                axis->periodic);
    }
    OTF2_GlobalDefWriter_WriteCartTopology(
        writer->definitions, ref, write_string(writer, topology->name),
        topology->place_count ? of_threads : writer->comms[topology->comm].comm, count, numbers);
    for (uint32_t i = 0; i < topology->place_count; i++)
        OTF2_GlobalDefWriter_WriteCartCoordinate(writer->definitions, ref,
                                                 topology->places[i].location, count,
                                                 (const uint32_t *)topology->places[i].point);
    for (uint32_t member = 0;
         !topology->place_count && member < writer->trace->comms.items[topology->comm].size;
         member++) {
        bool known = true;
        for (uint8_t i = 0; i < count; i++) {
            numbers[i] = (uint32_t)topology->coordinates[(size_t)member * count + i];
            known &= numbers[i] < topology->dimensions[i].size;
        }
        if (known)
            OTF2_GlobalDefWriter_WriteCartCoordinate(writer->definitions, ref, member, count,
                                                     numbers);
    }
}

static void write_world(struct writer *writer)
{
    uint32_t count = (uint32_t)writer->trace->ranks.count;
    uint64_t *locations = NEW(uint64_t, count);
    for (uint32_t rank = 0; rank < count; rank++)
        locations[rank] = rank;
    OTF2_StringRef name = write_string(writer, "");
    OTF2_GlobalDefWriter_WriteGroup(writer->definitions, GROUP_OF_LOCATIONS, name,
                                    OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, count, locations);
    OTF2_GlobalDefWriter_WriteGroup(writer->definitions, GROUP_OF_SELF, name,
                                    OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_NONE, 0, NULL);
    free(locations);
}

void write_groups(struct writer *writer)
{
    const struct trace *trace = writer->trace;
    write_world(writer);
    struct dictionary groups = {0};
    OTF2_CommRef next_comm = 0;
    for (uint32_t id = 0; id < trace->comms.count; id++) {
        if (writer->comms[id].comm == next_comm) {
            write_comm(writer, &groups, id);
            next_comm++;
        }
        if (trace->comms.items[id].kind != COMM_COMMUNICATOR)
            write_window_or_file(writer, id);
    }
    bool places_threads = false;
    for (size_t i = 0; i < trace->topologies.count; i++)
        places_threads |= trace->topologies.items[i].place_count > 0;
    if (places_threads)
        write_comm_of_threads(writer, next_comm, FIRST_MEMBER_GROUP + (uint32_t)groups.count);
    dictionary_free(&groups);
    OTF2_CartTopologyRef next_topology = 0;
    OTF2_CartDimensionRef next_axis = 0;
    for (size_t i = 0; i < trace->topologies.count; i++) {
        const struct topology *topology = &trace->topologies.items[i];
        if (topology->dimension_count && topology->dimension_count <= UINT8_MAX) {
            write_topology(writer, topology, next_comm, next_topology++, next_axis);
            next_axis += topology->dimension_count;
        }
    }
}
