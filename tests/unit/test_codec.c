#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "store/decoder.h"
#include "store/intervals.h"
#include "store/stencil.h"
#include "unit.h"

enum {
    START = 1000,
    BATCH = 32
};

struct events {
    struct event *items;
    size_t count;
    size_t capacity;
};

static struct encoder *new_encoder(void)
{
    struct journal_shape shape = journal_shape_for_events(UINT64_MAX);
    struct journal *journal = memory_new(1, journal_bytes(shape));
    journal_init(journal, shape, 1, 0, (struct clock_pair){.ticks = START});
    struct encoder *encoder = NEW(struct encoder, 1);
    encoder_attach(encoder, journal);
    return encoder;
}

static void free_encoder(struct encoder *encoder)
{
    free(encoder->journal);
    encoder_free(encoder);
    free(encoder);
}

/* Turns the journal into a block, and appends what a decoder makes of that. */
static void seal(struct encoder *encoder, bool resuming, struct events *out)
{
    struct packer packer = {0};
    struct decoder decoder = {0};
    encoder_commit(encoder);
    assert_true(journal_pack(encoder->journal, &packer));
    const struct block_header *header = (void *)packer.out.data;
    assert_true(block_header_is_sound(header) && block_payload_is_sound(header, header + 1));
    assert_true(decoder_load(&decoder, header, header + 1, resuming));
    struct event batch[BATCH];
    for (size_t count; (count = decoder_read(&decoder, batch, BATCH));)
        for (size_t i = 0; i < count; i++)
            ARRAY_PUSH(*out, batch[i]);
    assert_false(decoder.failed);
    journal_reset(encoder->journal, true, (struct clock_pair){0});
    decoder_free(&decoder);
    packer_free(&packer);
}

static uint64_t random_bits(uint64_t *seed, unsigned most)
{
    unsigned bits = (unsigned)(next_random(seed) % (most + 1));
    return bits ? next_random(seed) >> (64 - bits) : 0;
}

static struct event random_event(uint64_t *seed, nanoseconds time, uint32_t depth)
{
    struct event event = {.time = time + (nanoseconds)random_bits(seed, 40)};
    do
        event.kind = (uint8_t)(next_random(seed) % EVENT_GAP);
    while ((event.kind == EVENT_LEAVE && !depth) || (event.kind == EVENT_ENTER && depth > 20));
    unsigned fields = event_fields(event.kind);
    event.operation = (uint8_t)(next_random(seed) % event_operation_count(event.kind));
    event.comm =
        fields & FIELD_COMM || event.kind == EVENT_ENTER ? (uint32_t)random_bits(seed, 32) : 0;
    event.peer = fields & FIELD_PEER ? (int32_t)random_bits(seed, 24) + PEER_ROOT : 0;
    event.tag = fields & FIELD_TAG ? (int32_t)random_bits(seed, 31) + TAG_ANY : 0;
    event.request = fields & FIELD_REQUEST ? random_bits(seed, 62) : 0;
    event.bytes = fields & FIELD_BYTES ? random_bits(seed, 64) : 0;
    event.received = fields & FIELD_RECEIVED ? random_bits(seed, 64) : 0;
    if (event.kind == EVENT_LEAVE)
        event.count = random_bits(seed, 3);
    if (event.kind == EVENT_OVERHEAD || event.kind == EVENT_COLLECTIVE ||
        (event.kind == EVENT_LEAVE && event.count > 1))
        event.duration = (nanoseconds)random_bits(seed, 9);
    return event;
}

static void assert_same_events(const struct events *found, const struct events *expected)
{
    assert_int_equal(found->count, expected->count);
    for (size_t i = 0; i < MIN(found->count, expected->count); i++) {
        const struct event *a = &found->items[i];
        const struct event *b = &expected->items[i];
        assert_true(a->kind == b->kind && a->operation == b->operation);
        assert_true(a->time == b->time && a->duration == b->duration);
        assert_true(a->comm == b->comm && a->peer == b->peer && a->tag == b->tag);
        assert_true(a->request == b->request && a->bytes == b->bytes &&
                    a->received == b->received);
    }
}

static void random_events_come_back_as_they_were_put(void **state)
{
    (void)state;
    struct encoder *encoder = new_encoder();
    struct events put = {0};
    struct events read = {0};
    uint64_t seed = 7;
    nanoseconds time = START;
    for (int i = 0; i < 60000; i++) {
        if (encoder_is_full(encoder)) {
            seal(encoder, false, &read);
            encoder_restart(encoder, NULL, 0, false);
        }
        struct event event = random_event(&seed, time, encoder->depth);
        time = event.time;
        encoder_put_any(encoder, &event);
        ARRAY_PUSH(put, event);
    }
    seal(encoder, false, &read);
    assert_true(encoder->journal->sequence > 5);
    assert_same_events(&read, &put);
    free(put.items);
    free(read.items);
    free_encoder(encoder);
}

static void a_block_read_alone_tells_what_came_before_it(void **state)
{
    (void)state;
    struct encoder *encoder = new_encoder();
    struct events read = {0};
    struct event send = {.kind = EVENT_SEND, .time = START, .comm = 2, .peer = 5};
    encoder_put_any(encoder, &(struct event){.kind = EVENT_ENTER, .time = START, .site = 9});
    for (send.tag = 1; send.tag <= 2 * TAG_BUCKETS + 1; send.tag += TAG_BUCKETS)
        encoder_put_any(encoder, &send);
    seal(encoder, false, &read);
    encoder_restart(encoder, &(struct event){.request = 4, .comm = 2, .peer = PEER_ANY}, 1, false);
    encoder_put_any(encoder, &send);
    read.count = 0;
    seal(encoder, true, &read);

    uint32_t tags = event_tag_hash(1) + event_tag_hash(9) + event_tag_hash(17);
    struct event expected[] = {
        {.kind = EVENT_PENDING, .time = START, .request = 4, .comm = 2, .peer = PEER_ANY},
        {.kind = EVENT_ENTER, .time = START, .site = 9},
        {.kind = EVENT_TOTAL,
         .time = START,
         .comm = 2,
         .peer = 5,
         .tag = 25,
         .count = 3,
         .received = tags},
        send,
    };
    assert_same_events(&read, &(struct events){expected, COUNT_OF(expected), 0});
    free(read.items);
    free_encoder(encoder);
}

static void put_the_long_way(struct encoder *encoder, struct event event, nanoseconds entered,
                             nanoseconds left)
{
    event.time = event_is_at_entry(event.kind) ? entered : left;
    event.duration = event.kind == EVENT_COLLECTIVE ? left - entered : 0;
    encoder_put_any(encoder, &(struct event){.kind = EVENT_ENTER, .time = entered, .site = 300});
    encoder_put_any(encoder, &event);
    encoder_put_any(encoder, &(struct event){.kind = EVENT_LEAVE, .time = left, .count = 1});
}

static void a_stencil_writes_the_bytes_of_the_long_way(void **state)
{
    (void)state;
    const uint8_t kinds[] = {EVENT_SEND, EVENT_SEND_DONE, EVENT_RECV_POST, EVENT_RECV,
                             EVENT_COLLECTIVE};
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        struct encoder *quick = new_encoder();
        struct encoder *slow = new_encoder();
        struct event event = {.kind = kinds[k],
                              .comm = 200,
                              .peer = 70000,
                              .tag = 3,
                              .bytes = 1 << 20,
                              .received = 9};
        struct stencil stencil;
        put_the_long_way(quick, event, START + 1, START + 2);
        put_the_long_way(slow, event, START + 1, START + 2);
        assert_true(stencil_make(&stencil, quick, 300, &event));
        for (nanoseconds time = START + 10; time < START + 100; time += 10) {
            event.request = event.kind == EVENT_COLLECTIVE ? 0 : (uint64_t)(time * time);
            stencil_put(quick, &stencil, event.kind, (uint64_t)time, (uint64_t)time + 3, event);
            put_the_long_way(slow, event, time, time + 3);
        }
        /* The next block starts with the totals, which must agree too. */
        for (int round = 0; round < 2; round++) {
            encoder_commit(quick);
            encoder_commit(slow);
            assert_int_equal(quick->journal->fill, slow->journal->fill);
            assert_memory_equal(journal_codes(quick->journal), journal_codes(slow->journal),
                                journal_code_bytes(slow->journal));
            assert_memory_equal(journal_sizes(quick->journal), journal_sizes(slow->journal), 64);
            assert_memory_equal(journal_intervals(quick->journal),
                                journal_intervals(slow->journal), 128);
            for (struct encoder **each = (struct encoder *[]){quick, slow, NULL}; *each; each++) {
                encoder_restart(*each, NULL, 0, false);
                put_the_long_way(*each, event, START + 200, START + 201);
            }
        }
        free_encoder(quick);
        free_encoder(slow);
    }
}

static void the_sites_of_a_run_of_polls_span_it_exactly(void **state)
{
    (void)state;
    struct poll_run run = {100, 1100, 3, {{7, 4, 40}, {8, 1, 10}, {9, 6, 50}}};
    /* The 900 ticks outside MPI lie in 10 gaps: 3 at site 7, 5 at site 9, and 2 between sites. */
    const nanoseconds expected[][3] = {{100, 410, 40}, {500, 510, 0}, {600, 1100, 50}};
    for (uint32_t i = 0; i < run.site_count; i++) {
        struct event enter;
        struct event leave;
        poll_run_events(&run, i, &enter, &leave);
        assert_true(enter.time == expected[i][0] && leave.time == expected[i][1]);
        assert_true(leave.duration == expected[i][2] && leave.count == run.sites[i].count);
    }
}

static void series_stay_bounded_and_freed_communicators_make_room(void **state)
{
    (void)state;
    struct series_table table = {0};
    for (uint32_t comm = 0; comm < 100000; comm++) {
        assert_non_null(series_find(&table, series_key(REQUEST_SEND, comm, 1, 0)));
        series_retire(&table, comm);
    }
    size_t counted = 0;
    for (int32_t peer = 0; peer < 100000; peer++)
        counted += series_find(&table, series_key(REQUEST_SEND, 100000, peer, 0)) != NULL;
    assert_in_range(counted, 4096, 16384);
    assert_non_null(series_find(&table, series_key(REQUEST_SEND, 100000, 0, 0)));
    series_free(&table);
}

/* Checksums keep such blocks from a reader, but a decoder must not depend on that. */
static void a_scrambled_payload_never_leads_the_decoder_astray(void **state)
{
    (void)state;
    uint64_t seed = 3;
    size_t refused = 0;
    for (int round = 0; round < 2000; round++) {
        struct encoder *encoder = new_encoder();
        struct packer packer = {0};
        struct decoder decoder = {0};
        for (int i = 0; i < 30; i++) {
            struct event event = random_event(&seed, (nanoseconds)encoder->time, encoder->depth);
            encoder_put_any(encoder, &event);
        }
        encoder_commit(encoder);
        assert_true(journal_pack(encoder->journal, &packer));
        struct block_header *header = (void *)packer.out.data;
        ((uint8_t *)(header + 1))[next_random(&seed) % header->size] = (uint8_t)next_random(&seed);
        bool loaded = decoder_load(&decoder, header, header + 1, true);
        struct event batch[BATCH];
        for (size_t count; loaded && (count = decoder_read(&decoder, batch, BATCH));)
            for (size_t i = 0; i < count; i++)
                assert_true(batch[i].kind < EVENT_KINDS &&
                            batch[i].operation < event_operation_count(batch[i].kind));
        refused += !loaded || decoder.failed;
        decoder_free(&decoder);
        packer_free(&packer);
        free_encoder(encoder);
    }
    assert_true(refused > 0);
}

static void runs_of_short_intervals_come_back_among_long_ones(void **state)
{
    (void)state;
    uint64_t random = 1;
    uint32_t intervals[1000];
    for (size_t i = 0; i < COUNT_OF(intervals); i++)
        intervals[i] = (uint32_t)(i == 300 ? 8 : next_random(&random) % (i % 131 ? 8 : 1 << 20));
    struct packer packer = {0};
    struct buffer classes = {0};
    intervals_pack(&packer, intervals, COUNT_OF(intervals));
    buffer_put(&packer.out, (char[INTERVAL_SLACK]){0}, INTERVAL_SLACK);
    struct scanner in = scanner_over(packer.out.data, packer.out.size);
    assert_true(section_unpack(&in, COUNT_OF(intervals), &classes));
    const uint8_t *bits = scanner_take(&in, scanner_varint(&in));
    for (size_t i = 0, position = 0; i < COUNT_OF(intervals); i++)
        assert_int_equal(interval_unpack(classes.data[i], bits, &position), intervals[i]);
    buffer_free(&classes);
    packer_free(&packer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_events_come_back_as_they_were_put),
        cmocka_unit_test(runs_of_short_intervals_come_back_among_long_ones),
        cmocka_unit_test(a_block_read_alone_tells_what_came_before_it),
        cmocka_unit_test(a_stencil_writes_the_bytes_of_the_long_way),
        cmocka_unit_test(the_sites_of_a_run_of_polls_span_it_exactly),
        cmocka_unit_test(series_stay_bounded_and_freed_communicators_make_room),
        cmocka_unit_test(a_scrambled_payload_never_leads_the_decoder_astray),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
