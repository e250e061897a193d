#include "store/outlet.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static int64_t limit_for(const struct outlet *outlet, enum urgency urgency)
{
    /* This part of the pool is left to definitions and symbols, which come at any time. */
    enum {
        DEFINITIONS_PART = 8
    };
    const struct live_header *header = outlet->live->header;
    int64_t limit = __atomic_load_n(&header->pool, __ATOMIC_RELAXED);
    /* Several worlds on one node would each bring the whole bound. */
    limit = MIN(limit, header->bound);
    if (urgency == URGENCY_EVENTS)
        limit -= __atomic_load_n(&header->reserved, __ATOMIC_RELAXED) + limit / DEFINITIONS_PART;
    return limit;
}

bool outlet_has_room(const struct outlet *outlet, uint64_t size)
{
    errno = EDQUOT_BOUND;
    return __atomic_load_n(&outlet->live->header->used, __ATOMIC_RELAXED) + (int64_t)size <=
           limit_for(outlet, URGENCY_EVENTS);
}

bool outlet_reserve(struct outlet *outlet, enum node_file file, uint64_t size,
                    enum urgency urgency, uint64_t *offset)
{
    struct live_header *header = outlet->live->header;
    int64_t limit = limit_for(outlet, urgency);
    if (__atomic_add_fetch(&header->used, (int64_t)size, __ATOMIC_RELAXED) > limit) {
        __atomic_fetch_sub(&header->used, (int64_t)size, __ATOMIC_RELAXED);
        errno = EDQUOT_BOUND;
        return false;
    }
    *offset = __atomic_fetch_add(&header->ends[file], size, __ATOMIC_RELAXED);
    return true;
}

int outlet_descriptor(struct outlet *outlet, enum node_file file)
{
    struct outlet_file *known = &outlet->files[file];
    struct stat status;
    if (known->open && fstat(known->descriptor, &status) == 0 && status.st_dev == known->device &&
        status.st_ino == known->inode)
        return known->descriptor;
    char path[PATH_MAX];
    known->open = false;
    if (!path_format(path, "%s%s", outlet->live->stem, node_file_suffix(file)))
        return -1;
    int opened = open(path, O_RDWR | O_CLOEXEC);
    if (opened < 0)
        return -1;
    /* A program without standard streams must not find ours in their place. */
    int descriptor = fcntl(opened, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(opened);
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return -1;
    *known = (struct outlet_file){true, descriptor, status.st_dev, status.st_ino};
    return descriptor;
}

bool outlet_write(struct outlet *outlet, enum node_file file, const struct buffer *blocks,
                  uint64_t offset)
{
    int descriptor = outlet_descriptor(outlet, file);
    if (descriptor < 0 || !file_may_reach(offset + blocks->size))
        return false;
    if (file_write_at(descriptor, blocks->data, blocks->size, offset))
        return true;
    int cause = errno;
    file_zero_at(descriptor, blocks->size, offset);
    errno = cause;
    return false;
}

bool outlet_append(struct outlet *outlet, enum node_file file, const struct buffer *blocks,
                   enum urgency urgency)
{
    uint64_t offset;
    return !blocks->size || (outlet_reserve(outlet, file, blocks->size, urgency, &offset) &&
                             outlet_write(outlet, file, blocks, offset));
}

bool outlet_append_twice(struct outlet *outlet, const struct buffer *blocks)
{
    if (!outlet_append(outlet, NODE_DEFS, blocks, URGENCY_ESSENTIAL))
        return false;
    /* With the disk full, one copy is better than none. */
    bool copied = outlet_append(outlet, NODE_DATA, blocks, URGENCY_ESSENTIAL);
    (void)copied;
    return true;
}

bool outlet_save_state(struct outlet *outlet, struct packer *packer, const struct journal *journal,
                       struct clock_pair now)
{
    packer->out.size = 0;
    if (!journal_pack_state(journal, packer, now, true))
        return false;
    if (journal->state.limit != LIMITED_NOT || !journal->state.tally_count)
        return outlet_append_twice(outlet, &packer->out);
    if (!outlet_append(outlet, NODE_DEFS, &packer->out, URGENCY_ESSENTIAL))
        return false;
    packer->out.size = 0;
    return journal_pack_state(journal, packer, now, false) &&
           outlet_append(outlet, NODE_DATA, &packer->out, URGENCY_ESSENTIAL);
}

bool outlet_save_contents(struct outlet *outlet, struct packer *packer,
                          const struct journal *journal)
{
    packer->out.size = 0;
    if (!journal_pack(journal, packer))
        return false;
    return journal->thread == WHOLE_PROCESS
               ? outlet_append_twice(outlet, &packer->out)
               : outlet_append(outlet, NODE_DATA, &packer->out, URGENCY_ESSENTIAL);
}

const char *outlet_cause(int number)
{
    return number == EDQUOT_BOUND ? "the trace has reached its size bound" : strerror(number);
}
