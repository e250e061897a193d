/* Who sends how much to whom, read from the scripts without a network. */
#include "replay/collectives/gathering.h"
#include "replay/script/script.h"

enum {
    MAX_FLOWS = 1 << 24 /* as in an all-to-all of 4,096 ranks */
};

static void add_collective(struct script *script, const struct trace *trace, uint32_t rank,
                           const struct op *op, const struct protocol *protocol,
                           struct traffic *traffic)
{
    struct gathering gathering;
    uint32_t comm = (uint32_t)op->tag;
    gathering_locate(&gathering, trace, op->operation, comm, script_index_in(script, comm),
                     (int32_t)op->peer);
    gathering.block = op->bytes;
    struct walk walk = walk_begin(protocol, op->operation, &gathering);
    for (struct step step; walk_next(&walk, &gathering, &step);) {
        uint32_t to = step.to == NONE ? NONE : gathering_rank(&gathering, step.to);
        if (to < trace->ranks.count && step.bytes)
            traffic_add(traffic, rank, to, step.bytes);
    }
}

bool replay_traffic(const struct replay_job *job, const struct protocol *protocol,
                    struct traffic *traffic, struct error *error)
{
    struct replay_plan plan = {.protocol = protocol, .jobs = job, .job_count = 1};
    struct playbook playbook;
    playbook_open(&playbook, &plan, 0, NULL);
    for (uint32_t rank = 0; rank < job->trace->ranks.count && !playbook.failed; rank++) {
        struct script *script = script_open(&playbook, rank, NULL);
        if (!script)
            break;
        struct op *ops;
        for (size_t count; (count = script_read(script, &ops));) {
            for (const struct op *op = ops; op < ops + count; op++) {
                if (op->kind == OP_SEND && op->peer != rank)
                    traffic_add(traffic, rank, op->peer, op->bytes);
                else if (op->kind == OP_COLLECTIVE)
                    add_collective(script, job->trace, rank, op, protocol, traffic);
            }
        }
        script_close(script);
        if (traffic->flows.count > MAX_FLOWS) {
            playbook.failed = true;
            error_set(&playbook.error,
                      "%s: more than %s pairs of ranks exchange data, too many for optimize; "
                      "choose another placement",
                      job->trace->path, units_count(MAX_FLOWS).text);
        }
    }
    playbook_close(&playbook);
    if (playbook.failed)
        *error = playbook.error;
    return !playbook.failed;
}
