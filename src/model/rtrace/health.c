#include <inttypes.h>

#include "model/rtrace/reader.h"

enum {
    MOST_TOLD = 5 /* faults and losses in warnings; `check` lists all */
};

static void add_loss(struct reader *reader, const struct strand *strand, uint64_t from,
                     uint64_t to)
{
    const struct process *process = strand->process;
    ARRAY_PUSH(reader->health.losses,
               (struct rtrace_loss){process->rank, reader_time(reader, process, from),
                                    reader_time(reader, process, to)});
}

static void find_losses(struct reader *reader, const struct strand *strand)
{
    uint32_t expected = 0;
    uint64_t reached = strand->first_time;
    for (size_t i = 0; i < strand->stored->blocks.count; i++) {
        const struct stored_block *block = &strand->stored->blocks.items[i];
        if (block->sequence != expected && !(strand->overwrites && i == 0))
            add_loss(reader, strand, reached, block->begin);
        expected = block->sequence + 1;
        reached = block->end;
    }
    if (expected < strand->blocks && !(strand->overwrites && !expected))
        add_loss(reader, strand, reached, strand->last_time);
}

/* A write may have been cut short wherever a process did not exit in good order. */
static void mark_unsettled_files(struct reader *reader)
{
    struct inventory *inventory = &reader->inventory;
    for (size_t i = 0; i < reader->processes.count; i++) {
        const struct process *process = &reader->processes.items[i];
        const struct rank *rank = &reader->trace->ranks.items[process->rank];
        const struct stored_stream *definitions = &process->stored->definitions;
        if (rank->fate == RANK_EXITED)
            continue;
        if (process->stored->file != NONE)
            inventory->files.items[process->stored->file].unsettled = true;
        if (definitions->state.copy)
            inventory->files.items[definitions->state.file].unsettled = true;
    }
}

static void sort_out_faults(struct reader *reader)
{
    const struct inventory *inventory = &reader->inventory;
    bool overwrites = inventory->settings.when_full == WHEN_FULL_KEEP_LAST;
    mark_unsettled_files(reader);
    for (size_t i = 0; i < inventory->faults.count; i++) {
        const struct stored_fault *fault = &inventory->faults.items[i];
        if (inventory->files.items[fault->file].unsettled && (fault->torn || overwrites) &&
            !reader->health.losses.count)
            reader->health.unfinished++;
        else
            ARRAY_PUSH(reader->health.faults, fault->fault);
    }
}

static void warn_of_damage(struct reader *reader)
{
    const struct rtrace_health *health = &reader->health;
    for (size_t i = 0; i < MIN(health->faults.count, MOST_TOLD); i++)
        trace_warn(reader->trace, "%s: the block at byte %" PRIu64 " %s",
                   health->faults.items[i].file, health->faults.items[i].offset,
                   health->faults.items[i].what);
    for (size_t i = 0; i < MIN(health->losses.count, MOST_TOLD); i++)
        trace_warn(reader->trace, "rank %u lacks its events from %.6f s to %.6f s",
                   health->losses.items[i].rank, units_seconds(health->losses.items[i].from),
                   units_seconds(health->losses.items[i].to));
    if (health->faults.count > MOST_TOLD || health->losses.count > MOST_TOLD)
        trace_warn(reader->trace, "'ranktrace check' lists all the damage");
    if (health->losses.count && reader->inventory.settings.spool[0])
        trace_warn(reader->trace, "events that no keeper has moved yet are in %s on each node",
                   reader->inventory.settings.spool);
}

static void warn_of_worlds(struct reader *reader)
{
    size_t count = 0;
    size_t ranks = 0;
    for (size_t i = 0; i < reader->worlds.count; i++) {
        count += reader->worlds.items[i].uses_mpi;
        ranks += reader->worlds.items[i].uses_mpi ? reader->worlds.items[i].size : 0;
    }
    if (count > 1 && count == ranks)
        trace_warn(reader->trace,
                   "the trace holds %zu jobs of one rank each, numbered as they started; if one "
                   "job was meant, the launcher belongs to another MPI than the program",
                   count);
    else if (count > 1)
        trace_warn(reader->trace,
                   "the trace holds %zu MPI jobs; the ranks of each follow those of the one that "
                   "started before it",
                   count);
}

void reader_judge_health(struct reader *reader)
{
    reader->health.blocks = reader->inventory.blocks;
    for (size_t i = 0; i < reader->strands.count && reader->with_events; i++)
        if (reader->strands.items[i].stored)
            find_losses(reader, &reader->strands.items[i]);
    sort_out_faults(reader);
    reader->trace->damaged |= reader->health.losses.count > 0 || reader->unreadable_states;
    if (reader->unreadable_states)
        trace_warn(reader->trace,
                   "the last states and totals of %zu threads or processes make no sense, and are "
                   "left out",
                   reader->unreadable_states);
    if (reader->inventory.settings_trouble)
        trace_warn(reader->trace, "%s: %s", reader->trace->path,
                   reader->inventory.settings_trouble);
    warn_of_damage(reader);
    warn_of_worlds(reader);
}
