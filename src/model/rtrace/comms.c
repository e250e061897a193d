/* Each process names a communicator by how it was made, and gives only its own rank in it. Equal
 * names are one communicator. The two halves of a new intercommunicator have different names, so a
 * process waits at its half until the other is found, and then goes on to what was made from it.
 */
#include <stdlib.h>
#include <string.h>

#include "model/rtrace/reader.h"

struct half {
    struct comm_definition definition;
    uint32_t parent;
    uint32_t world;
    bool has_leader; /* its rank 0 waits here, so it is the earliest such half of that leader */
    uint32_t comm;   /* NONE until it is joined */
    bool is_second;
};

struct walker {
    struct process *process;
    struct scanner in;
    uint32_t half; /* at which it waits, or NONE */
};

struct unifier {
    struct reader *reader;
    struct trace *trace;
    struct dictionary ids;         /* of communicators and of halves */
    struct dictionary occurrences; /* by process and name */
    ARRAY(struct half) halves;
    ARRAY(uint32_t) open_halves;
    size_t strangers; /* so many of the first of them are known to hold no twins */
};

/* `members` are another communicator's, or NULL for a list that is yet to be filled. */
static uint32_t add_comm(struct unifier *unifier, const struct comm_definition *definition,
                         uint32_t parent, bool is_second, const uint32_t *members)
{
    struct trace *trace = unifier->trace;
    size_t count = (size_t)(definition->size + definition->remote_size);
    if (!members)
        members = memset(ARENA_NEW(&trace->arena, uint32_t, count), 0xff, count * sizeof *members);
    bool is_handle = definition->kind == COMM_WINDOW || definition->kind == COMM_FILE;
    ARRAY_PUSH(
        trace->comms,
        (struct comm){
            .name = definition->name[0] ? arena_string(&trace->arena, definition->name) : "",
            .kind = is_handle ? (enum comm_kind)definition->kind : COMM_COMMUNICATOR,
            .parent = parent,
            .size = (uint32_t)(is_second ? definition->remote_size : definition->size),
            .second_size = (uint32_t)(is_second ? definition->size : definition->remote_size),
            .members = members});
    return (uint32_t)trace->comms.count - 1;
}

static void join(struct unifier *unifier, struct process *process,
                 const struct comm_definition *definition, uint32_t id, bool is_second)
{
    const struct comm *comm = &unifier->trace->comms.items[id];
    uint32_t own_size = is_second ? comm->second_size : comm->size;
    struct local_comm local = {id, NONE, is_second, comm->size, comm->members};
    if (comm->second_size && !is_second) {
        local.peer_count = comm->second_size;
        local.peers = comm->members + comm->size;
    }
    if ((uint64_t)definition->rank < own_size) {
        local.rank = (uint32_t)definition->rank + (is_second ? comm->size : 0);
        ((uint32_t *)comm->members)[local.rank] = process->rank;
    }
    while (process->comms.count <= (size_t)definition->id)
        ARRAY_PUSH(process->comms, (struct local_comm){.comm = NONE});
    process->comms.items[definition->id] = local;
}

/* What makes a communicator the same in all its members. Also decides the process's side. */
struct name {
    int64_t origin;
    int64_t scope; /* the parent, or else the world or process */
    int64_t index;
    int64_t leaders[2];
    int64_t sizes[2];
    int64_t occurrence;
};

static struct name name_of(struct unifier *unifier, const struct process *process,
                           const struct comm_definition *comm, bool *is_second)
{
    const struct local_comm *parent = local_comm(process, comm->parent);
    struct name name = {.origin = comm->origin, .index = comm->index};
    name.scope = parent ? (int64_t)parent->comm : -1 - (int64_t)process->world;
    if (comm->origin == ORIGIN_SELF || (comm->origin == ORIGIN_CHILD && !parent))
        name.scope = -1 - TRACE_MOST_RANKS - (int64_t)process->rank;
    *is_second = false;
    if (comm->remote_size && comm->origin == ORIGIN_CHILD)
        *is_second = parent && parent->in_second_group;
    if (comm->remote_size && comm->origin == ORIGIN_GROUP)
        *is_second = comm->leader > comm->remote_leader;
    if (comm->origin == ORIGIN_NUMBERED) {
        *is_second = comm->remote_size && comm->leader == 1;
        name.scope = 0;
    } else {
        name.leaders[*is_second] = comm->leader;
        name.leaders[!*is_second] = comm->remote_leader;
    }
    name.sizes[*is_second] = comm->size;
    name.sizes[!*is_second] = comm->remote_size;
    if (comm->origin == ORIGIN_GROUP) {
        name.occurrence = process->rank;
        uint32_t *earlier = dictionary_at(&unifier->occurrences, &name, sizeof name);
        name.occurrence = ++*earlier;
    }
    return name;
}

/* The members, if they follow from how it was made. Then those of missing ranks are known too. */
static const uint32_t *implied_members(struct unifier *unifier, const struct process *process,
                                       const struct comm_definition *comm, const struct name *name)
{
    const struct local_comm *local = local_comm(process, comm->parent);
    const struct comm *parent = local ? &unifier->trace->comms.items[local->comm] : NULL;
    if (comm->origin == ORIGIN_CHILD && parent && comm->leader < 0 &&
        parent->size == name->sizes[0] && parent->second_size == name->sizes[1])
        return parent->members;
    const struct world *world = &unifier->reader->worlds.items[process->world];
    if (comm->origin != ORIGIN_WORLD || comm->size != world->size || comm->remote_size)
        return NULL;
    uint32_t *members = ARENA_NEW(&unifier->trace->arena, uint32_t, world->size);
    for (uint32_t i = 0; i < world->size; i++)
        members[i] = world->first_rank + i;
    return members;
}

static bool claim_members(struct reader *reader, const struct comm_definition *comm)
{
    bool possible = comm->size <= TRACE_MOST_RANKS && comm->remote_size <= TRACE_MOST_RANKS;
    return reader_claim(reader,
                        possible ? (uint64_t)(comm->size + comm->remote_size) * sizeof(uint32_t)
                                 : UINT64_MAX,
                        "members of communicators");
}

/* The half at which the process must wait for the other, or NONE. */
static uint32_t unify_comm(struct unifier *unifier, struct process *process,
                           const struct comm_definition *comm)
{
    if (comm->id < 0 || comm->size < 1 || comm->remote_size < 0 ||
        !reader_claim_ids(unifier->reader, process->comms.count, comm->id,
                          sizeof(struct local_comm)))
        return NONE;
    const struct local_comm *local = local_comm(process, comm->parent);
    uint32_t parent = local ? local->comm : NONE;
    bool is_second;
    struct name name = name_of(unifier, process, comm, &is_second);
    uint32_t *id = dictionary_at(&unifier->ids, &name, sizeof name);
    if (*id == NONE && !claim_members(unifier->reader, comm))
        return NONE;
    if (comm->origin != ORIGIN_HALF) {
        if (*id == NONE)
            *id = add_comm(unifier, comm, parent, is_second,
                           implied_members(unifier, process, comm, &name));
        join(unifier, process, comm, *id, is_second);
        return NONE;
    }
    if (*id == NONE) {
        *id = (uint32_t)unifier->halves.count;
        ARRAY_PUSH(unifier->halves,
                   (struct half){*comm, parent, process->world, false, NONE, false});
        ARRAY_PUSH(unifier->open_halves, *id);
    }
    struct half *half = &unifier->halves.items[*id];
    half->has_leader |= comm->rank == 0;
    if (half->comm != NONE)
        join(unifier, process, comm, half->comm, half->is_second);
    return half->comm == NONE ? *id : NONE;
}

/* False if it stopped at a half. */
static bool advance(struct unifier *unifier, struct walker *walker)
{
    if (walker->half < unifier->halves.count && unifier->halves.items[walker->half].comm == NONE)
        return false;
    for (;;) {
        struct scanner before = walker->in;
        struct definition definition;
        if (!definition_find(&walker->in, 1U << DEFINE_COMM, &definition))
            return true;
        walker->half = unify_comm(unifier, walker->process, &definition.comm);
        if (walker->half != NONE) {
            walker->in = before;
            return false;
        }
    }
}

/* From the surest evidence to none. */
enum evidence {
    BY_WAITING_LEADERS,
    BY_LEADERS,
    BY_SIZES, /* between worlds, whose ranks mean nothing to each other */
    ALONE
};

static bool are_twins(const struct half *a, const struct half *b, enum evidence evidence)
{
    const struct comm_definition *x = &a->definition;
    const struct comm_definition *y = &b->definition;
    if (b->comm != NONE || x->size != y->remote_size || x->remote_size != y->size)
        return false;
    if (evidence == BY_SIZES)
        return x->remote_leader < 0 && y->remote_leader < 0;
    return a->world == b->world && x->leader == y->remote_leader &&
           x->remote_leader == y->leader &&
           (evidence == BY_LEADERS || (a->has_leader && b->has_leader));
}

/* False if it joined none. ALONE, which comes when all else has failed, gives up on the first. */
static bool join_halves(struct unifier *unifier, enum evidence evidence)
{
    size_t count = unifier->open_halves.count;
    size_t left = 0;
    size_t strangers = evidence == ALONE ? count : unifier->strangers;
    unifier->strangers = 0;
    for (size_t i = 0; i < count; i++) {
        struct half *half = &unifier->halves.items[unifier->open_halves.items[i]];
        for (size_t j = MAX(i + 1, strangers); j < count && half->comm == NONE; j++) {
            struct half *twin = &unifier->halves.items[unifier->open_halves.items[j]];
            if (are_twins(half, twin, evidence)) {
                half->comm = add_comm(unifier, &half->definition, half->parent, false, NULL);
                twin->comm = half->comm;
                twin->is_second = true;
            }
        }
        if (evidence == ALONE && i == 0)
            half->comm = add_comm(unifier, &half->definition, half->parent, false, NULL);
        if (half->comm != NONE)
            continue;
        unifier->open_halves.items[left++] = unifier->open_halves.items[i];
        unifier->strangers += i < strangers;
    }
    unifier->open_halves.count = left;
    return left < count;
}

void reader_unify_comms(struct reader *reader)
{
    struct unifier unifier = {.reader = reader, .trace = reader->trace};
    size_t waiting = reader->processes.count;
    struct walker *walkers = NEW(struct walker, waiting);
    for (size_t i = 0; i < waiting; i++)
        walkers[i] =
            (struct walker){&reader->processes.items[i],
                            definitions_of(&reader->processes.items[i].definitions), NONE};
    while (waiting) {
        size_t still = 0;
        for (size_t i = 0; i < waiting; i++)
            if (!advance(&unifier, &walkers[i]))
                walkers[still++] = walkers[i];
        waiting = still;
        for (enum evidence evidence = 0; evidence <= ALONE; evidence++)
            if (join_halves(&unifier, evidence))
                break;
    }
    free(walkers);
    dictionary_free(&unifier.ids);
    dictionary_free(&unifier.occurrences);
    free(unifier.halves.items);
    free(unifier.open_halves.items);
}
