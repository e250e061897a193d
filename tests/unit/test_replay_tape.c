/* A tape gives back what was recorded, and a slab's blocks never overlap. */
#include <stdlib.h>

#include "replay/engine/tape.h"
#include "unit.h"

enum {
    BATCH = 500
};

static void assert_plays_back(struct tape tape, const struct shapes *shapes, uint32_t rank,
                              const struct op *ops)
{
    for (const struct op *given = ops; given < ops + BATCH; given++) {
        struct op op;
        tape.next = tape_peek(&tape, shapes, rank, &op);
        assert_true(op.work == given->work && op.id == given->id && op.bytes == given->bytes &&
                    op.peer == given->peer && op.tag == given->tag && op.site == given->site &&
                    op.kind == given->kind && op.flags == given->flags &&
                    op.operation == given->operation);
    }
    assert_ptr_equal(tape.next, tape.end);
}

static void any_operation_comes_back_even_when_the_shapes_run_out(void **state)
{
    (void)state;
    static struct shapes shapes;
    struct slab slab = {0};
    struct tape tape = {0};
    struct op ops[BATCH];
    for (uint32_t rank = 0; rank < 400; rank++) {
        for (uint32_t i = 0; i < BATCH; i++) {
            uint64_t random = hash_mix(rank * BATCH + i + 1);
            ops[i] = (struct op){.work = (picoseconds)(random >> (1 + i % 63)),
                                 .id = random,
                                 .bytes = i % 3 ? random : UINT64_MAX,
                                 .peer = random & 1 ? NONE : rank + 1,
                                 .tag = random & 2 ? TAG_ANY : 7,
                                 .site = random >> 2 & 1,
                                 .kind = (uint8_t)(i % (OP_GAP + 1)),
                                 .flags = random >> 3 & 1,
                                 .operation = random >> 4 & 1};
        }
        tape_record(&tape, &shapes, &slab, rank, ops, BATCH);
        assert_plays_back(tape, &shapes, rank, ops);
    }
    assert_int_equal(shapes.known.count, (1 << SHAPE_BITS) - 1);
    shapes_free(&shapes);
    slab_free(&slab);
}

static void blocks_keep_their_bytes_while_others_come_and_go(void **state)
{
    (void)state;
    enum {
        BLOCKS = 64
    };
    struct slab slab = {0};
    uint8_t *blocks[BLOCKS] = {0};
    size_t sizes[BLOCKS] = {0};
    for (uint64_t step = 1; step < 2000; step++) {
        uint64_t random = hash_mix(step);
        size_t at = random % BLOCKS;
        size_t kept = 0;
        while (kept < sizes[at] && blocks[at][kept] == at)
            kept++;
        assert_int_equal(kept, sizes[at]);
        slab_give(&slab, blocks[at], sizes[at]);
        sizes[at] = random >> (45 + step % 19);
        blocks[at] = memset(slab_take(&slab, sizes[at]), (int)at, sizes[at]);
        assert_int_equal((uintptr_t)blocks[at] % SLAB_LINE, 0);
    }
    slab_free(&slab);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_operation_comes_back_even_when_the_shapes_run_out),
        cmocka_unit_test(blocks_keep_their_bytes_while_others_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
