/* A few bytes can claim any amount of memory: by unpacking to more, or by naming ranks, members or
 * ids that the trace does not hold. What is granted grows with the bytes that are really there. */
#include "model/rtrace/reader.h"

enum {
    GRANTED_A_BYTE = 1024,
    PART_OF_MEMORY = 16 /* analysing a rank takes about twelve times what reading it does */
};

#define UNPACKED_ANYWAY (8 * MIB)
/* Enough for a job of a million ranks of which one node's files are left. */
#define CLAIMED_ANYWAY (512 * MIB)

struct packing {
    uint64_t stored;
    uint64_t unpacked;
};

static void add_block(struct packing *packing, const struct stored_block *block)
{
    if (!block->copy)
        return;
    packing->stored += block->size;
    packing->unpacked += inventory_unpacked_size(block);
}

bool reader_grant(struct reader *reader, struct error *error)
{
    struct packing packing = {0};
    for (size_t i = 0; i < reader->inventory.processes.count; i++) {
        const struct stored_process *process = &reader->inventory.processes.items[i];
        for (size_t j = 0; j < process->definitions.blocks.count; j++)
            add_block(&packing, &process->definitions.blocks.items[j]);
        for (size_t j = 0; j < process->threads.count; j++)
            add_block(&packing, &process->threads.items[j].state);
        add_block(&packing, &process->definitions.state);
    }
    uint64_t spare = memory_limit() / PART_OF_MEMORY;
    reader->allowance = MIN(CLAIMED_ANYWAY, spare) + GRANTED_A_BYTE * packing.stored;
    return packing.unpacked <= UNPACKED_ANYWAY + GRANTED_A_BYTE * packing.stored ||
           FAIL(error,
                "its %s of definitions and states claim to unpack to %s, which is over the "
                "limit; no recording does that",
                units_size(packing.stored).text, units_size(packing.unpacked).text);
}

bool reader_claim(struct reader *reader, uint64_t bytes, const char *what)
{
    if (!reader->excess && bytes > reader->allowance)
        reader->excess = what;
    if (reader->excess)
        return false;
    reader->allowance -= bytes;
    return true;
}

bool reader_claim_ids(struct reader *reader, size_t count, int64_t id, size_t size)
{
    uint64_t skipped = (uint64_t)id > count ? (uint64_t)id - count : 0;
    return reader_claim(reader, id < SITE_FILTERED ? skipped * size : UINT64_MAX, "ids");
}

bool reader_claims_hold(const struct reader *reader, struct error *error)
{
    return !reader->excess ||
           FAIL(error,
                "it claims more %s than the limit for a trace of its size in this much memory; "
                "if files of it are missing, put them back",
                reader->excess);
}
