/* Inferring grids from messages, and reading tables of coordinates. */
#include <stdlib.h>
#include <string.h>

#include "analysis/grids.h"
#include "analysis/grids/infer.h"
#include "formats/coords.h"
#include "formats/open.h"
#include "model/save.h"
#include "screenplay.h"
#include "unit.h"

enum {
    MOST_RANKS = 400
};

/* Bytes from rank to rank, one message each. */
static uint64_t sent[MOST_RANKS][MOST_RANKS];

struct stencil {
    uint32_t sizes[4];
    bool periodic[4];
    uint64_t
        diagonal; /* bytes to a diagonal neighbour; a face gets 1000 times its axis's number */
};

static uint32_t axes_of(const struct stencil *stencil)
{
    uint32_t count = 0;
    while (count < 4 && stencil->sizes[count])
        count++;
    return count;
}

static uint32_t points_of(const struct stencil *stencil)
{
    uint32_t points = 1;
    for (uint32_t i = 0; i < axes_of(stencil); i++)
        points *= stencil->sizes[i];
    return points;
}

static uint64_t bytes_between(const struct stencil *stencil, uint32_t a, uint32_t b)
{
    uint32_t moves = 0;
    uint64_t face = 0;
    for (uint32_t i = axes_of(stencil); i-- > 0; a /= stencil->sizes[i], b /= stencil->sizes[i]) {
        uint32_t size = stencil->sizes[i];
        uint32_t steps = (uint32_t)abs((int)(a % size) - (int)(b % size));
        if (steps > 1 && !(stencil->periodic[i] && steps == size - 1))
            return 0;
        moves += steps > 0;
        face = steps ? 1000 * ((uint64_t)i + 1) : face;
    }
    return moves > 1 ? stencil->diagonal : face;
}

/* Point i is rank `ranks[i]`, or i. */
static void exchange(const struct stencil *stencil, const uint32_t *ranks)
{
    memset(sent, 0, sizeof sent);
    for (uint32_t a = 0; a < points_of(stencil); a++)
        for (uint32_t b = 0; b < points_of(stencil); b++)
            sent[ranks ? ranks[a] : a][ranks ? ranks[b] : b] = bytes_between(stencil, a, b);
}

static bool infer(uint32_t ranks, struct inference *found)
{
    ARRAY(struct pair) pairs = {0};
    for (uint32_t a = 0; a < ranks; a++)
        for (uint32_t b = 0; b < ranks; b++)
            if (sent[a][b])
                ARRAY_PUSH(pairs, (struct pair){a, b, 1, sent[a][b], 0});
    bool fits = infer_grid(found, ranks, pairs.items, pairs.count);
    free(pairs.items);
    return fits;
}

static void assert_rows(const struct stencil *stencil, uint32_t ranks, uint32_t first)
{
    struct inference found;
    assert_true(infer(ranks, &found));
    uint32_t axes = axes_of(stencil);
    if (found.dimension_count != axes)
        fail_msg("%u ranks have %u axes, not %u", ranks, found.dimension_count, axes);
    assert_memory_equal(found.sizes, stencil->sizes, axes * sizeof *found.sizes);
    assert_memory_equal(found.periodic, stencil->periodic, axes * sizeof *found.periodic);
    for (uint32_t rank = first; rank < ranks; rank++)
        for (uint32_t i = axes, rest = rank - first; i-- > 0; rest /= stencil->sizes[i])
            assert_int_equal(found.points[rank * axes + i], rest % stencil->sizes[i]);
    assert_true(!first || found.points[0] < 0);
    free(found.points);
}

static const struct stencil stencils[] = {
    {{2}, {0}, 0},
    {{3}, {1}, 0},
    {{4}, {1}, 0},
    {{12}, {0}, 0},
    {{64}, {1}, 0},
    {{2, 2}, {0}, 0},
    {{2, 3}, {0}, 0},
    {{3, 3}, {1, 1}, 0},
    {{4, 4}, {1, 1}, 0},
    {{4, 6}, {1, 0}, 0},
    {{6, 4}, {0, 1}, 0},
    {{2, 50}, {0}, 0},
    {{50, 2}, {0}, 0},
    {{2, 2, 2}, {0}, 0},
    {{3, 4, 5}, {0}, 0},
    {{5, 3, 6}, {1, 1, 1}, 0},
    {{2, 2, 2, 2}, {0}, 0},
    {{4, 4, 4, 4}, {1, 1, 1, 1}, 0},
    {{3, 5, 2, 6}, {1, 0, 0, 1}, 0},
    {{4, 6}, {0}, 1000},
    {{5, 5}, {1, 1}, 1000},
    {{2, 2, 2}, {0}, 10},
    {{3, 3, 3}, {1, 1, 1}, 10},
    {{4, 5, 6}, {1, 0, 1}, 1000},
};

static void a_grid_in_rank_order_is_found_as_it_is(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(stencils); i++) {
        exchange(&stencils[i], NULL);
        assert_rows(&stencils[i], points_of(&stencils[i]), 0);
    }
}

static void other_traffic_does_not_bend_it(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(stencils); i++) {
        uint32_t ranks = points_of(&stencils[i]);
        exchange(&stencils[i], NULL);
        for (uint32_t a = 0; a < ranks; a++)
            for (uint32_t b = 0; b < ranks; b++)
                sent[a][b] += b == 0 ? 20 : 1;
        assert_rows(&stencils[i], ranks, 0);
    }
}

static void a_master_stands_beside_the_grid(void **state)
{
    (void)state;
    const struct stencil stencil = {{4, 6}, {0}, 0};
    uint32_t ranks[MOST_RANKS] = {0};
    for (uint32_t i = 0; i < 24; i++)
        ranks[i] = i + 1;
    exchange(&stencil, ranks);
    for (uint32_t i = 1; i <= 24; i++)
        sent[i][0] = 100;
    assert_rows(&stencil, 25, 1);
}

/* The axes may come out turned, so the test is that exactly the partners are neighbours. */
static void shuffled_ranks_are_put_back(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (const struct stencil *stencil = stencils; !stencil->diagonal; stencil++) {
        uint32_t count = points_of(stencil);
        uint32_t ranks[MOST_RANKS] = {0};
        for (uint32_t i = 0; i < count; i++) {
            uint32_t other = (uint32_t)(next_random(&seed) % (i + 1));
            ranks[i] = other < i ? ranks[other] : 0;
            ranks[other] = i;
        }
        exchange(stencil, ranks);
        struct inference found;
        assert_true(infer(count, &found));
        struct stencil result = {0};
        memcpy(result.sizes, found.sizes, found.dimension_count * sizeof *found.sizes);
        memcpy(result.periodic, found.periodic, sizeof found.periodic);
        uint32_t places[MOST_RANKS] = {0};
        for (uint32_t i = 0; i < count * found.dimension_count; i++) {
            uint32_t *place = &places[i / found.dimension_count];
            *place = *place * found.sizes[i % found.dimension_count] + (uint32_t)found.points[i];
        }
        for (uint32_t a = 0; a < count; a++)
            for (uint32_t b = 0; b < count; b++)
                assert_int_equal(sent[a][b] > 0, bytes_between(&result, places[a], places[b]) > 0);
        free(found.points);
    }
}

static void nothing_is_inferred_where_no_grid_fits(void **state)
{
    (void)state;
    static const uint32_t counts[] = {4, 8, 9, 16, 27, 64, 256};
    enum {
        SILENCE,
        ALL_TO_ALL,
        STAR,
        PAIRS,
        TREE,
        RANDOM
    };
    uint64_t seed = 1;
    for (const uint32_t *count = counts; count < counts + COUNT_OF(counts); count++)
        for (int pattern = SILENCE; pattern <= (*count > 4 ? RANDOM : PAIRS); pattern++) {
            for (uint32_t a = 0; a < *count; a++)
                for (uint32_t b = 0; b < *count; b++)
                    sent[a][b] = pattern == ALL_TO_ALL || (pattern == STAR && !b) ||
                                 (pattern == PAIRS && b == (a ^ 1)) ||
                                 (pattern == TREE && a && b == (a - 1) / 2) ||
                                 (pattern == RANDOM && next_random(&seed) % *count < 3);
            struct inference found;
            if (infer(*count, &found))
                fail_msg("pattern %d of %u ranks has %u axes", pattern, *count,
                         found.dimension_count);
        }
}

/* Three ranks of two threads; the last is on the second node. */
static struct trace *small_run(void)
{
    struct trace *trace = trace_new("run");
    ARRAY_PUSH(trace->nodes, (struct node){"n01.cluster", 0});
    ARRAY_PUSH(trace->nodes, (struct node){"card 2", 0});
    for (uint32_t rank = 0; rank < 3; rank++)
        trace_add_rank(trace, rank / 2, 2);
    return trace;
}

/* Each location's two coordinates as digits, with ".." for none; or else the error. */
static void assert_table(const char *table, const char *expected)
{
    struct trace *trace = small_run();
    struct coords coords = {.dimensions = {{.size = 4}, {.size = 4}}, .dimension_count = 2};
    struct text text;
    struct error error = {""};
    assert_true(text_copy(&text, table, strlen(table), &error));
    struct buffer result = {0};
    bool parsed = coords_parse(&coords, &text, trace, &trace->arena, &error);
    for (uint32_t i = 0; parsed && i < 6; i++) {
        const int32_t *point = grid_place_find(coords.places, coords.place_count, i);
        buffer_print(&result, "%c%c ", point ? '0' + point[0] : '.', point ? '0' + point[1] : '.');
    }
    const char *got = parsed ? buffer_text(&result) : error.message;
    if (strncmp(got, expected, strlen(expected)) != 0)
        fail_msg("%s\ngives '%s', not '%s'", table, got, expected);
    buffer_free(&result);
    text_free(&text);
    trace_close(trace);
}

static void a_table_reads_the_same_however_it_is_written(void **state)
{
    (void)state;
    static const char *const tables[] = {
        "0,0,1\n1,0,1\n2,3,2\n",
        "\xef\xbb\xbfrank;x;y\r\n0;0;1\r\n;;\r\n1;0;1\r\n\r\n2;3;2",
        "Mesh of 2024\n\nrank\tx\ty\n2\t3\t2\n0\t0\t1\n1\t0\t1\n",
        "3 ranks on a mesh\n  0   0  1\n# moved\n 1 0 1\n2 (3, 2)\n",
        "Mesh 2024\nhost,x,y,,\n\"N01\",0,1,,\ncard 2,3.0,2.0,,\nn77,1,1,,\n",
        "x,y,rank\n0,1,0\n0,1,1\n3,2,2\n",
        "My mesh\nx hostname y\n0 n01 1\n3 'card 2' 2\n",
        "host,rank,x,y\nn01,0,0,1\nn01,1,0,1\ncard 2,2,3,2\n",
        "rank host x y\n0 n01 0 1\n1 n01 0 1\n2 'card 2' 3 2\n",
        "n77 1 1\nn01.cluster 0 1\n\"card 2\" 3 2\n",
        "x,y,node\n0,1,n01\n3,2,\"card 2\"\n",
        "Mesh X;Mesh Y;Rank ID\n0;1;0\n0;1;1\n3;2;2\n",
        "MPI rank\tHost name\tdim 0\tdim 1\n0\tn01\t0\t1\n1\tn01\t0\t1\n2\t\"card 2\"\t3\t2\n",
        ",rank,x,y\n0,2,3,2\n1,0,0,1\n2,1,0,1\n",
        "\"\",\"host\",\"x\",\"y\"\n\"1\",\"n01\",0,1\n\"2\",\"card 2\",3,2\n",
        ",x,y\n0,0,1\n1,0,1\n2,3,2\n",
        "rank,node,core\n0,0,1 # two share a core\n1,0,1\n2,3,2,# last\n",
        "rank,thread,x,y\n0,0,0,1\n0,1,0,1\n1,,0,1\n2,,3,2\n",
        "0.00e+00 0.00e+00 1.00e+00\n1.00e+00 0.00e+00 1.00e+00\n2.00e+00 3.00e+00 2.00e+00\n",
        "rank,x,y\r0,0,1\r1,0,1\r2,3,2\r",
        "2024\n0 0 1\n1 0 1\n2 3 2\n",
        "Mesh 4 4\n0 0 1\n1 0 1\n2 3 2\n",
        "Mesh 4 4\nx y rank\n0 1 0\n0 1 1\n3 2 2\n",
        "0.0,0,1\n0.1,0,1\n1,0,1\nn01,2,2\n2,3,2\n",
    };
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_table(tables[i], "01 01 01 01 32 32 ");
    assert_table("1 0 0\n1.1 2 3\n", ".. .. 00 23 .. .. ");
}

static void a_faulty_table_is_refused_with_its_line(void **state)
{
    (void)state;
    assert_table("rank,x,y\n0,0,0\n\n00,1,1\n",
                 "line 4: rank 00 is listed twice, first on line 2");
    assert_table("n01,0,0\nN01,0,0\n", "line 2: host N01 is listed twice");
    assert_table("n01,0,0\nn01.cluster,1,0\n", "line 2: host n01.cluster is listed twice");
    assert_table("0,0,0\nn77,0,0\nn77,0,0\n", "line 3: host n77 is listed twice");
    assert_table("0.1,0,0\n0.1,1,0\n", "line 2: thread 0.1 is listed twice");
    assert_table("0,0,4\n", "line 1: coordinate 4 is out of range");
    assert_table("0,0,0\n1,-1,0\n", "line 2: coordinate -1 is out of range");
    assert_table("0,0,99999999999999999999\n", "line 1: coordinate 99999999999999999999 is out");
    assert_table("0,0,0\n3,0,0\n", "line 2: there is no rank 3");
    assert_table("0,0,0\nn/a,1,0\n", "line 2: 'n/a' is neither a rank nor a host of the run");
    assert_table("0.2,0,0\n", "line 1: there is no thread 0.2");
    assert_table("0,0,x\n1,0,0\n", "line 1: 'x' is not a whole number");
    assert_table("0,0,x\n1,0,y\n2,0,0\n", "line 1: 'x' is not a whole number");
    assert_table("0,,1\n1,0,0\n", "line 1: '' is not a whole number");
    assert_table("rank,x,y\n0\n1,0,0\n", "line 2: '0' has no coordinates");
    assert_table("0,0,0\n1,0.5,0\n", "line 2: '0.5' is not a whole number");
    assert_table("0,0,0\n1,1.55e+01,0\n", "line 2: '1.55e+01' is not a whole number");
    assert_table("0,0,0\n1,0\n", "line 2: '1' has 1 coordinate,");
    assert_table("rank,x,y\n", "it has no row of coordinates");
    assert_table("n77,0,0\n", "it names no host of the run");
}

static void threads_keep_their_places_in_our_format(void **state)
{
    (void)state;
    static const struct dimension line = {"along", 4, true};
    struct trace *trace = screenplay_new(2, 2);
    struct topology_plan plan = {.name = "own", .dimensions = &line, .dimension_count = 1};
    for (int32_t location = 0; location < 4; location++) {
        CALL(trace, (uint32_t)location, "work", 0, 10);
        if (location != 2)
            topology_plan_place(&plan, trace, (uint32_t)location, &(int32_t){3 - location});
    }
    topology_plan_add(&plan, trace);
    free(plan.places.items);
    char *path = scratch_path("placed.rtrace");
    struct error error;
    assert_true(trace_save(trace, path, LAYOUT_FILE, &(struct progress){0}, &error));
    trace_close(trace);
    trace = formats_open_trace(path, &error);
    struct grids grids;
    grids_find(&grids, trace, NULL);
    const struct grid *grid = grids.list.items;
    assert_string_equal(grid->name, "own");
    assert_true(grid->dimensions->periodic);
    assert_int_equal(*grid_point(grid, 1), 2);
    assert_null(grid_point(grid, 2));
    assert_int_equal(*grid_rank_point(grid, trace, 1), 0);
    grids_free(&grids);
    trace_close(trace);
    free(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_grid_in_rank_order_is_found_as_it_is),
        cmocka_unit_test(other_traffic_does_not_bend_it),
        cmocka_unit_test(a_master_stands_beside_the_grid),
        cmocka_unit_test(shuffled_ranks_are_put_back),
        cmocka_unit_test(nothing_is_inferred_where_no_grid_fits),
        cmocka_unit_test(a_table_reads_the_same_however_it_is_written),
        cmocka_unit_test(a_faulty_table_is_refused_with_its_line),
        cmocka_unit_test(threads_keep_their_places_in_our_format),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
