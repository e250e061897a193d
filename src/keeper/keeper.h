/* The keeper tends one node's recording, so that no rank has to: it saves the journals of ranks
 * that died, copies those of the living to the trace each second, names call sites, and watches
 * for a request to stop. The node's first rank starts it, and it ends after the last. */
#pragma once

#include "store/outlet.h"

struct keeper {
    const char *trace;
    struct settings settings;
    struct live live;
    int live_file;
    struct outlet outlet;
    struct packer packer;
    struct buffer copy;        /* of one journal */
    struct buffer definitions; /* its own, not yet written */
    uint64_t process;          /* under which it writes them */
    uint32_t sequence;
};

/* Runs to the end, on the live file that is open as KEEPER_LIVE_FILE. */
MUST_CHECK bool keeper_run(const char *trace, struct error *error);

/* For its parts. */

/* Makes its own definitions the packer's only block. */
MUST_CHECK bool keeper_pack_definitions(struct keeper *keeper);

/* Writes them; they wait for the next call if that fails. */
void keeper_flush(struct keeper *keeper);

/* Tells the user, through a rank's standard error, and notes it in the trace. */
void keeper_tell(struct keeper *keeper, const char *format, ...) PRINTF_LIKE(2, 3);

/* Sets a member of the state in a journal. */
#define KEEPER_SET(keeper, slot, member, value)                                                   \
    keeper_set(keeper, (slot)->offset + offsetof(struct journal, state.member),                   \
               &(__typeof__((struct state){0}.member)){value}, sizeof((struct state){0}.member))
void keeper_set(const struct keeper *keeper, uint64_t offset, const void *value, size_t size);

/* Steps to the next journal of a living process, as live_next_slot does. */
bool keeper_next_process(const struct keeper *keeper, struct slot *slot);
