/* Placement schemes against their definitions, map files, and the search against known optima. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "networks.h"
#include "replay/placement/placement.h"
#include "samples.h"
#include "unit.h"

enum {
    MOST_JOBS = 4
};

/* 9 groups of 4 routers of 2 nodes of 2 cores. Core c of node n of router r is slot 4r + 2c + n.
 */
static struct network *machine(void)
{
    return network_sample("dragonfly", MODEL_DEFAULT, "ranks_per_node=2");
}

static void place(struct placement *placement, const struct network *network, const char *scheme)
{
    struct error error;
    if (!placement_make(placement, network, scheme, &error))
        fail_msg("%s", error.message);
    bool *taken = NEW(bool, network->slots);
    for (uint32_t job = 0; job < placement->job_count; job++) {
        for (uint32_t rank = 0; rank < placement->jobs[job].ranks; rank++) {
            uint32_t slot = placement->jobs[job].slots[rank];
            assert_true(slot < network->slots && !taken[slot]);
            taken[slot] = true;
        }
    }
    free(taken);
}

static void regular_schemes_follow_their_definitions(void **state)
{
    (void)state;
    static const struct {
        const char *scheme;
        uint32_t first[8];
        uint32_t second; /* the slot of the next job's rank */
    } cases[] = {{"linear", {0, 1, 2, 3, 4, 5, 6, 7}, 8},
                 {"linear,unit=group", {0, 1, 2, 3, 4, 5, 6, 7}, 16},
                 {"packed", {0, 2, 1, 3, 4, 6, 5, 7}, 8},
                 {"packed,cores=1", {0, 1, 4, 5, 8, 9, 12, 13}, 16},
                 {"packed,nodes=1", {0, 2, 4, 6, 8, 10, 12, 14}, 16},
                 {"round-robin-router", {0, 2, 4, 6, 8, 10, 12, 14}, 16},
                 {"round-robin-router,alloc=contiguous", {0, 2, 4, 6, 1, 3, 5, 7}, 8},
                 {"round-robin-group", {0, 2, 16, 18, 32, 34, 48, 50}, 64},
                 {"router-per-group", {0, 2, 1, 3, 16, 18, 17, 19}, 32}};
    struct network *network = machine();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct placed_job jobs[] = {{.ranks = 8}, {.ranks = 1}};
        struct placement placement = {jobs, 2};
        place(&placement, network, cases[i].scheme);
        assert_memory_equal(jobs[0].slots, cases[i].first, sizeof cases[i].first);
        assert_int_equal(jobs[1].slots[0], cases[i].second);
        placement_free(&placement);
    }
    network_close(network);
}

static void a_stencil_has_a_box_on_each_node_and_router(void **state)
{
    (void)state;
    struct network *network = machine();
    struct placed_job job = {.ranks = 8};
    struct placement placement = {&job, 1};
    place(&placement, network, "stencil,grid=2x2x2,box=1x1x2,router-box=1x2x1");
    assert_memory_equal(job.slots, ((uint32_t[]){0, 4, 1, 5, 2, 6, 3, 7}), 8 * sizeof(uint32_t));
    placement_free(&placement);
    network_close(network);

    network = network_sample("torus", MODEL_DEFAULT, "ranks_per_node=8");
    job.ranks = 64;
    place(&placement, network, "stencil");
    for (uint32_t rank = 0; rank < 64; rank++)
        assert_int_equal(job.slots[rank] / 8, rank % 4 / 2 + rank / 4 % 4 / 2 * 2 + rank / 32 * 4);
    placement_free(&placement);
    network_close(network);
}

static void random_schemes_keep_their_unit_whole_and_follow_the_seed(void **state)
{
    (void)state;
    static const struct {
        const char *scheme;
        uint32_t together; /* consecutive ranks, on nodes that differ by less than half that */
        bool spreads;
    } cases[] = {{"random-core", 1, false},
                 {"random-node", 2, true},
                 {"random-router", 4, true},
                 {"packed,alloc=random", 2, true},
                 {"packed,alloc=clustered,unit=router", 4, true},
                 {"packed,alloc=random,unit=group", 16, true}};
    struct network *network = machine();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct placed_job jobs[3] = {{.ranks = 64}, {.ranks = 64}, {.ranks = 64}};
        for (int j = 0; j < 3; j++) {
            char *scheme = memory_format("%s,seed=%d", cases[i].scheme, j / 2);
            place(&(struct placement){&jobs[j], 1}, network, scheme);
            free(scheme);
        }
        assert_memory_equal(jobs[0].slots, jobs[1].slots, 64 * sizeof(uint32_t));
        assert_memory_not_equal(jobs[0].slots, jobs[2].slots, 64 * sizeof(uint32_t));
        uint32_t highest = 0;
        uint32_t nodes = MAX(cases[i].together / 2, 1);
        for (uint32_t rank = 0; rank < 64; rank++) {
            uint32_t leader = rank - rank % cases[i].together;
            assert_int_equal(network_node_of(network, jobs[0].slots[rank]) / nodes,
                             network_node_of(network, jobs[0].slots[leader]) / nodes);
            highest = MAX(highest, jobs[0].slots[rank]);
        }
        assert_int_equal(highest > 63, cases[i].spreads);
        placement_free(&(struct placement){jobs, 3});
    }
    network_close(network);
}

static void assert_refused(const struct network *network, uint32_t ranks, const char *scheme,
                           const char *cause)
{
    struct placed_job job = {.ranks = ranks};
    struct error error;
    assert_false(placement_make(&(struct placement){&job, 1}, network, scheme, &error));
    if (!strstr(error.message, cause))
        fail_msg("\"%s\" lacks \"%s\"", error.message, cause);
}

static void bad_schemes_are_refused(void **state)
{
    (void)state;
    struct network *network = machine();
    assert_refused(network, 145, "linear", "more ranks (145) than slots (144)");
    assert_refused(network, 73, "packed,cores=1", "its 73 ranks do not fit");
    assert_refused(network, 8, "pakced", "the nearest scheme is 'packed'");
    assert_refused(network, 8, "packed,sead=1", "the nearest known word is 'seed'");
    assert_refused(network, 8, "packed,box=2", "of stencil only");
    assert_refused(network, 8, "stencil,grid=3x3", "grid holds 9 ranks, but the job has 8");
    assert_refused(network, 9, "stencil,grid=3x3,box=2", "box does not tile");
    assert_refused(network, 8, "stencil,box=2x2", "room for only 2");
    network_close(network);
}

static void a_map_file_of_any_kind_is_read_and_checked(void **state)
{
    (void)state;
    static const struct {
        uint32_t words[6];
        size_t size;
        const char *cause;
    } cases[] = {{{9, 1, 0, 5, 0, 0}, 24, NULL},
                 {{5, 9}, 8, NULL},
                 {{0x390a0d35}, 4, NULL}, /* "5\r\n9" */
                 {{5, 5}, 8, "rank 1: slot 5 has a rank already"},
                 {{5, 144}, 8, "has 144 slots, so no slot 144"},
                 {{5, 0, 0, 9, 0, 0}, 24, "byte 12: rank 0 of job 0 has a slot already"},
                 {{5, 0, 0, 9, 2, 0}, 24, "job 0 has 2 ranks, so no rank 2"},
                 {{5, 0, UINT32_MAX}, 12, "there is no job -1"},
                 {{5, 0, 0}, 12, "no slot for rank 1 of job 0"},
                 {{5, 0, 0}, 13, "13 bytes are not whole records"}};
    struct network *network = machine();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *path = scratch_file("map", cases[i].words, cases[i].size);
        struct placed_job job = {.ranks = 2};
        if (cases[i].cause) {
            assert_refused(network, 2, path, cases[i].cause);
        } else {
            place(&(struct placement){&job, 1}, network, path);
            assert_memory_equal(job.slots, cases[1].words, 8);
        }
        free(job.slots);
        free(path);
    }
    network_close(network);
}

static void tracers_maps_must_agree(void **state)
{
    (void)state;
    char paths[3][PATH_MAX];
    sample_path(paths[0], "tracer/stencil4d-otf/global_map.bin");
    sample_path(paths[1], "tracer/stencil4d-otf/job0");
    sample_path(paths[2], "tracer/stencil4d-otf/job1");
    struct network *network = machine();
    struct placed_job jobs[] = {{.ranks = 64}, {.ranks = 32}};
    struct placement placement = {jobs, 2};
    struct error error;
    const char *maps[] = {paths[1], paths[2]};
    assert_true(placement_read(&placement, network, paths[0], maps, &error));
    assert_int_equal(jobs[1].slots[31], 95);
    char *other = scratch_file("job1", jobs[0].slots, 32 * sizeof(uint32_t));
    maps[1] = other;
    placement_free(&placement);
    assert_false(placement_read(&placement, network, paths[0], maps, &error));
    assert_non_null(strstr(error.message, "job1 puts rank 0 on slot 0, and"));
    free(other);
    network_close(network);
}

static char *write_map(const struct placement *placement, const struct network *network,
                       enum placement_format format, uint32_t job)
{
    struct buffer bytes = {0};
    struct error error;
    char name[32];
    assert_true(placement_format(placement, network, format, job, NULL, 0, &bytes, &error));
    snprintf(name, sizeof name, "map%d-%u", format, job);
    char *path = scratch_file(name, bytes.data, bytes.size);
    buffer_free(&bytes);
    return path;
}

static void assert_maps_come_back(const struct placement *written, const struct network *network)
{
    struct placed_job jobs[MOST_JOBS];
    struct placement read = {jobs, written->job_count};
    char *maps[MOST_JOBS];
    char *global = write_map(written, network, PLACEMENT_GLOBAL_MAP, 0);
    for (uint32_t job = 0; job < read.job_count; job++) {
        jobs[job].ranks = written->jobs[job].ranks;
        maps[job] = write_map(written, network, PLACEMENT_JOB_MAP, job);
    }
    /* As TraceR's form reads them, and as --place does. */
    for (int way = 0; way < 2; way++) {
        struct error error;
        if (way)
            place(&read, network, read.job_count == 1 ? maps[0] : global);
        else
            assert_true(placement_read(&read, network, global, (const char *const *)maps, &error));
        for (uint32_t job = 0; job < read.job_count; job++)
            assert_memory_equal(jobs[job].slots, written->jobs[job].slots,
                                jobs[job].ranks * sizeof(uint32_t));
        placement_free(&read);
    }
    for (uint32_t job = 0; job < read.job_count; job++)
        free(maps[job]);
    free(global);
}

static void written_maps_read_back_the_same(void **state)
{
    (void)state;
    struct network *network = network_sample("simplenet", MODEL_DEFAULT, "repetitions=200000");
    uint64_t random = 5;
    for (uint32_t round = 0; round < 40; round++) {
        struct placed_job jobs[MOST_JOBS];
        uint32_t slots[MOST_JOBS][50];
        uint32_t slot = (uint32_t)next_random(&random) % network->slots;
        for (uint32_t job = 0; job < MOST_JOBS; job++) {
            jobs[job] =
                (struct placed_job){1 + (uint32_t)next_random(&random) % 50, NULL, slots[job]};
            /* Too few steps to come full circle. */
            for (uint32_t rank = 0; rank < jobs[job].ranks; rank++)
                slots[job][rank] =
                    (slot += 1 + (uint32_t)next_random(&random) % 999) % network->slots;
        }
        assert_maps_come_back(&(struct placement){jobs, 1 + round % MOST_JOBS}, network);
    }
    /* This one is also valid UTF-16, with a byte-order mark. */
    struct placed_job job = {2, NULL, (uint32_t[]){0x1feff, 0x10031}};
    assert_maps_come_back(&(struct placement){&job, 1}, network);
    network_close(network);
}

/* A grid without wrap-around, a byte along each edge, with its ranks numbered at random. */
static void add_shuffled_grid(struct traffic *traffic, const uint32_t sides[3], uint32_t ranks)
{
    uint32_t *names = NEW(uint32_t, ranks);
    uint64_t random = 3;
    for (uint32_t i = 0; i < ranks; i++) {
        uint32_t other = (uint32_t)(next_random(&random) % (i + 1));
        names[i] = names[other];
        names[other] = i;
    }
    for (uint32_t i = 0; i < ranks; i++)
        for (uint32_t axis = 0, stride = 1; axis < 3; stride *= sides[axis++])
            if (i / stride % sides[axis] + 1 < sides[axis])
                traffic_add(traffic, names[i], names[i + stride], 1);
    free(names);
}

static void optimize_comes_near_the_best_mapping_of_a_shuffled_grid(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        const char *settings;
        uint32_t sides[3];
        double best;
    } cases[] = {/* Each edge on one link. */
                 {"torus", "dim_length=4x4x4", {4, 4, 4}, 144},
                 {"torus", "dim_length=8x8", {4, 4, 1}, 24},
                 /* A 2x2x2 box a node. */
                 {"torus", "dim_length=2x2x2 ranks_per_node=8", {4, 4, 4}, 48},
                 /* 2x2 a leaf, 4x4 a pod: 64 edges cross 2 links, 32 cross 4, and 16 cross 6. */
                 {"fattree", "switch_radix=8 switch_count=16", {8, 8, 1}, 352}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct network *network = network_sample(cases[i].name, MODEL_DEFAULT, cases[i].settings);
        const uint32_t *sides = cases[i].sides;
        struct traffic traffic = {0};
        struct placed_job job = {sides[0] * sides[1] * sides[2], &traffic, NULL};
        struct placement placement = {&job, 1};
        add_shuffled_grid(&traffic, sides, job.ranks);
        place(&placement, network, "optimize");
        assert_near(cases[i].settings, placement_hop_bytes(&placement, network), cases[i].best,
                    0.05);
        placement_free(&placement);
        traffic_free(&traffic);
        network_close(network);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(regular_schemes_follow_their_definitions),
        cmocka_unit_test(a_stencil_has_a_box_on_each_node_and_router),
        cmocka_unit_test(random_schemes_keep_their_unit_whole_and_follow_the_seed),
        cmocka_unit_test(bad_schemes_are_refused),
        cmocka_unit_test(a_map_file_of_any_kind_is_read_and_checked),
        cmocka_unit_test(tracers_maps_must_agree),
        cmocka_unit_test(written_maps_read_back_the_same),
        cmocka_unit_test(optimize_comes_near_the_best_mapping_of_a_shuffled_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
