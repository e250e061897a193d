#include "record/ring.h"

#include "base/file.h"

enum {
    /* Each stretch adds this part to the ring, so few are needed and little lies unused. */
    GROWTH_PART = 12
};

static bool add_stretch(struct ring *ring, struct outlet *outlet, uint64_t size)
{
    struct stretch stretch = {.size = size / BLOCK_ALIGNMENT * BLOCK_ALIGNMENT};
    errno = EDQUOT_BOUND;
    if (ring->count == RING_STRETCHES ||
        !outlet_reserve(outlet, NODE_DATA, stretch.size, URGENCY_EVENTS, &stretch.offset))
        return false;
    ring->current = ring->count;
    ring->stretches[ring->count++] = stretch;
    ring->head = ring->intact = 0;
    ring->total += stretch.size;
    return true;
}

void ring_begin(struct ring *ring, struct outlet *outlet, uint64_t size)
{
    if (!ring->count)
        add_stretch(ring, outlet, size);
}

/* Wipes the blocks that start before `end`, so that no part of one is left to look like damage. */
static bool clear_until(struct ring *ring, struct outlet *outlet, uint64_t end)
{
    const struct stretch *stretch = &ring->stretches[ring->current];
    int file = outlet_descriptor(outlet, NODE_DATA);
    uint64_t from = MAX(ring->intact, ring->head);
    for (ring->intact = from; ring->intact < MIN(end, stretch->used);) {
        struct block_header header;
        bool found = file_read_at(file, &header, sizeof header, stretch->offset + ring->intact) ==
                         sizeof header &&
                     block_header_is_sound(&header);
        ring->intact =
            found ? MIN(ring->intact + sizeof header + header.size, stretch->used) : stretch->used;
    }
    return file_zero_at(file, ring->intact - from, stretch->offset + from);
}

static bool write_at_head(struct ring *ring, struct outlet *outlet, const struct buffer *block)
{
    struct stretch *stretch = &ring->stretches[ring->current];
    if (!clear_until(ring, outlet, ring->head + block->size) ||
        !outlet_write(outlet, NODE_DATA, block, stretch->offset + ring->head)) {
        /* What was never written has no disk space behind it. */
        stretch->size = stretch->used;
        ring->cause = ring->cause ? ring->cause : errno;
        return false;
    }
    ring->head += block->size;
    stretch->used = MAX(stretch->used, ring->head);
    return true;
}

bool ring_append(struct ring *ring, struct outlet *outlet, const struct buffer *block)
{
    for (uint32_t visited = 0; visited <= ring->count + 1; visited++) {
        if (ring->count && ring->head + block->size <= ring->stretches[ring->current].size &&
            write_at_head(ring, outlet, block))
            return true;
        if (!ring->cause &&
            (add_stretch(ring, outlet, MAX(4 * block->size, ring->total / GROWTH_PART)) ||
             add_stretch(ring, outlet, block->size + block->size / 4)))
            continue;
        ring->cause = ring->cause ? ring->cause : errno;
        if (!ring->count || !clear_until(ring, outlet, UINT64_MAX))
            break;
        ring->current = (ring->current + 1) % ring->count;
        ring->head = ring->intact = 0;
    }
    errno = ring->cause;
    return false;
}
