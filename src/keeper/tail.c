#include "keeper/tail.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"

static bool pack_journals(struct keeper *keeper)
{
    const struct live_header *header = keeper->live.header;
    bool packed = keeper_pack_definitions(keeper);
    for (struct slot slot = {0}; packed && live_peek_slot(keeper->live_file, header, &slot);) {
        struct clock_pair now = clock_read_pair(&header->clock);
        const struct journal *journal =
            slot.in_use ? live_copy(keeper->live_file, &slot, &keeper->copy) : NULL;
        packed = !journal || (journal_pack(journal, &keeper->packer) &&
                              journal_pack_state(journal, &keeper->packer, now, true));
    }
    return packed;
}

/* Older blocks that stay in the file do no harm: readers take the latest copy of each. */
static bool write_half(struct tail *tail, int file, const struct keeper *keeper)
{
    const struct buffer *blocks = &keeper->packer.out;
    /* The size bound has promised this much; journals shrink to less unless they hold noise. */
    uint64_t wanted = MAX(keeper->live.header->slots_end / 4, blocks->size);
    if (wanted > tail->half_size &&
        file_zero_at(file, 2 * (wanted - tail->half_size), 2 * tail->half_size))
        tail->half_size = wanted;
    if (blocks->size > tail->half_size)
        return file_write_at(file, blocks->data, blocks->size, 0);
    tail->turn ^= 1;
    return file_write_at(file, blocks->data, blocks->size, tail->turn * tail->half_size);
}

bool tail_write(struct tail *tail, struct keeper *keeper)
{
    char path[PATH_MAX];
    if (!pack_journals(keeper) ||
        !live_node_path(path, keeper->trace, keeper->live.header, TAIL_SUFFIX))
        return false;
    /* Readers date the journal of a dead rank by the heartbeat, and must prefer it to this copy.
     */
    keeper->live.header->heartbeat = clock_read_pair(&keeper->live.header->clock);
    /* The blocks before the tail reach the disk first, so that a node's death leaves no gap. */
    for (enum node_file kind = 0; kind < NODE_FILES && !keeper->settings.spool[0]; kind++)
        fdatasync(outlet_descriptor(&keeper->outlet, kind));
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (file < 0)
        return false;
    bool written = write_half(tail, file, keeper) && fdatasync(file) == 0;
    return close(file) == 0 && written;
}

void tail_remove(const struct keeper *keeper)
{
    char path[PATH_MAX];
    if (live_node_path(path, keeper->trace, keeper->live.header, TAIL_SUFFIX))
        unlink(path);
}
