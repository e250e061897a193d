/* Counts the operations within a call, and passes each to the part that matches it. */
#include "analysis/match/parts.h"

bool tally_after_gap(struct tally *tally, const struct scene *scene)
{
    const struct thread *thread = scene->thread;
    bool was_unknown = tally->unknown;
    /* The totals are each thread's own, and do not say how the threads took turns. */
    if (tally->user == NONE) {
        tally->unknown = true;
        return !was_unknown;
    }
    if (tally->gaps == thread->gaps)
        return false;
    uint32_t count = (uint32_t)thread->total.count;
    uint32_t sum = (uint32_t)thread->total.received;
    tally->gaps = thread->gaps;
    tally->unknown = thread->total.kind != EVENT_TOTAL;
    bool missed = was_unknown || tally->unknown || tally->count != count || tally->sum != sum;
    tally->count = count;
    tally->sum = sum;
    return missed;
}

static void add_traffic(struct scene *scene, enum standard_metric metric, uint64_t amount)
{
    *slot_traffic(scene->slot, metric, &scene->matcher->arena) += amount;
}

static void count_collective(struct scene *scene, const struct event *event)
{
    static const enum standard_metric by_direction[2][2] = {
        {METRIC_SYNCS_COLLECTIVE, METRIC_COMMS_DESTINATION},
        {METRIC_COMMS_SOURCE, METRIC_COMMS_EXCHANGE}};
    if (event->operation >= COLLECTIVE_CREATE)
        return;
    add_traffic(scene, by_direction[event->bytes > 0][event->received > 0], 1);
    add_traffic(scene, METRIC_BYTES_OUT, event->bytes);
    add_traffic(scene, METRIC_BYTES_IN, event->received);
}

static ALWAYS_INLINE void end_request(struct scene *scene, struct request *request,
                                      enum event_kind how)
{
    if (!request)
        return;
    if (request->kind == REQUEST_SEND)
        send_end(scene, request, how);
    else if (request->kind == REQUEST_RECV)
        receive_end(scene, request, how);
    else
        collective_end(scene, request, how);
}

static ALWAYS_INLINE struct request *take_request(struct scene *scene, const struct event *event)
{
    return event->request ? table_take(&scene->rank->requests, event->request) : NULL;
}

static ALWAYS_INLINE void follow_receive(struct scene *scene, const struct event *event)
{
    struct request *request = take_request(scene, event);
    if (UNLIKELY(request && request->kind != REQUEST_RECV)) {
        end_request(scene, request, EVENT_RELEASED);
        request = NULL;
    }
    scene->thread->messages.received++;
    add_traffic(scene, event->bytes ? METRIC_COMMS_RECV : METRIC_SYNCS_RECV, 1);
    add_traffic(scene, METRIC_BYTES_RECEIVED, event->bytes);
    receive_complete(scene, event, request);
}

static void follow_rare(struct scene *scene, const struct event *event, uint64_t first_posting)
{
    if (event->kind == EVENT_PROBE && !(scene->slot->traits & TRAIT_POLLS)) {
        receive_probe(scene, event, first_posting);
    } else if (event->kind == EVENT_RMA) {
        add_traffic(scene, METRIC_BYTES_PUT, event->bytes);
        add_traffic(scene, METRIC_BYTES_GET, event->received);
    } else if (event->kind == EVENT_IO && event->operation != IO_OTHER) {
        add_traffic(scene, event->operation == IO_READ ? METRIC_BYTES_READ : METRIC_BYTES_WRITTEN,
                    event->bytes);
    } else if (event->kind == EVENT_OVERHEAD) {
        scene->thread->overhead =
            time_clamp(scene->thread->overhead + time_clamp(event->duration));
    }
}

void operations_follow(struct scene *scene, const struct event *event, const struct event *end)
{
    uint64_t first_posting = scene->rank->postings;
    for (; event < end; event++) {
        switch (event->kind) {
        case EVENT_SEND:
            send_start(scene, event);
            break;
        case EVENT_RECV_POST:
        case EVENT_PENDING:
            receive_post(scene, event);
            break;
        case EVENT_RECV:
            follow_receive(scene, event);
            break;
        case EVENT_SEND_DONE:
        case EVENT_CANCELLED:
        case EVENT_RELEASED:
        case EVENT_COLLECTIVE_DONE:
            end_request(scene, take_request(scene, event), event->kind);
            break;
        case EVENT_COLLECTIVE:
        case EVENT_COLLECTIVE_START:
            count_collective(scene, event);
            collective_start(scene, event);
            break;
        case EVENT_TOTAL:
            scene->thread->total = *event;
            continue;
        default:
            follow_rare(scene, event, first_posting);
        }
        scene->thread->total.kind = EVENT_KINDS;
    }
}
