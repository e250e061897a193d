/* Turns the records of OpenMP's teams and tasks into events. */
#include "formats/otf2/reader.h"

static OTF2_CallbackCode on_fork(RECORD, OTF2_Paradigm paradigm, uint32_t threads)
{
    (void)paradigm, (void)threads;
    struct reader *reader = READ_RECORD();
    reader->threading.has_forked = true;
    reader->threading.fork_time = reader->time;
    return read_done(reader);
}

/* All members count the uses of a team's communicator alike. The master's event has the time of
 * its fork, so that it precedes the others'. */
static OTF2_CallbackCode on_team_begin(RECORD, OTF2_CommRef comm)
{
    struct reader *reader = READ_RECORD();
    struct threading *threading = &reader->threading;
    uint32_t uses = map_get(&threading->team_uses, comm) + 1;
    map_put(&threading->team_uses, comm, uses % INT32_MAX);
    transcript_put(
        &reader->transcript,
        (struct event){.kind = EVENT_TEAM,
                       .time = threading->has_forked ? threading->fork_time : reader->time,
                       .request = (uint64_t)comm << 32 | (uses + 1),
                       .tag = !threading->has_forked});
    threading->has_forked = false;
    return read_done(reader);
}

/* Generation 0 is a thread's implicit task. */
static uint64_t task_id(OTF2_CommRef team, uint32_t creator, uint32_t generation)
{
    return generation ? (uint64_t)team << 48 ^ (uint64_t)creator << 32 ^ generation : 0;
}

static OTF2_CallbackCode on_task_create(RECORD, OTF2_CommRef team, uint32_t creator,
                                        uint32_t generation)
{
    struct reader *reader = READ_RECORD();
    read_put(reader, (struct event){.kind = EVENT_TASK_CREATE,
                                    .operation = SCOPE_RANK,
                                    .request = task_id(team, creator, generation)});
    return read_done(reader);
}

static OTF2_CallbackCode on_task_switch(RECORD, OTF2_CommRef team, uint32_t creator,
                                        uint32_t generation)
{
    struct reader *reader = READ_RECORD();
    reader->threading.task = task_id(team, creator, generation);
    return read_done(reader);
}

static OTF2_CallbackCode on_parameter(RECORD, OTF2_ParameterRef parameter, uint64_t value)
{
    (void)parameter, (void)value;
    struct reader *reader = READ_RECORD();
    read_noted_event(reader);
    return read_done(reader);
}

void read_task_run(struct reader *reader, uint32_t site)
{
    const struct trace *trace = reader->trace;
    if (site != NONE && trace->regions.items[trace->sites.items[site].region].role == ROLE_TASK)
        read_put(reader, (struct event){.kind = EVENT_TASK_RUN,
                                        .operation = SCOPE_RANK,
                                        .request = reader->threading.task});
    reader->threading.task = 0;
}

void read_thread_callbacks(OTF2_EvtReaderCallbacks *callbacks)
{
    ON_RECORD(ThreadFork, on_fork);
    ON_RECORD(ThreadTeamBegin, on_team_begin);
    ON_RECORD(ThreadTaskCreate, on_task_create);
    ON_RECORD(ThreadTaskSwitch, on_task_switch);
    ON_RECORD(ParameterUnsignedInt, on_parameter);
}
