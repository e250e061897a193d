/* OpenMP's threads and the graph of tasks, on traces whose times are made up. */
#include <string.h>

#include "analysis/findings.h"
#include "analysis/task_use.h"
#include "analysis/threads.h"
#include "formats/foreign_region.h"
#include "model/selection.h"
#include "screenplay.h"
#include "unit.h"

#define PARALLEL "!$omp parallel"
#define JOIN "!$omp implicit barrier"
#define TASK "!$omp task"
#define assert_close(value, expected) assert_float_equal((float)(value), (float)(expected), 1e-4F)

static struct trace *trace;
static struct analysis *analysis;
static struct task_graph graph;
static struct task_use use;
static struct components components;
static struct breakdown breakdown;
static struct findings findings;

/* Names that start with a capital are types of declared tasks. */
static void pass(uint32_t location, enum event_kind kind, const char *name, nanoseconds time,
                 uint64_t count)
{
    uint32_t site = screenplay_site(trace, name);
    struct region *region = &trace->regions.items[site];
    foreign_region_adopt(region);
    if (region->paradigm == PARADIGM_USER && name[0] >= 'A' && name[0] <= 'Z')
        region->role = ROLE_TASK;
    screenplay_put(
        trace, location,
        (struct event){
            .kind = (uint8_t)kind, .time = time, .site = site, .region = site, .count = count});
}

static void enter(uint32_t location, const char *name, nanoseconds time)
{
    pass(location, EVENT_ENTER, name, time, 0);
}

static void leave(uint32_t location, const char *name, nanoseconds time)
{
    pass(location, EVENT_LEAVE, name, time, 1);
}

static void visit(uint32_t location, const char *name, nanoseconds begin, nanoseconds end)
{
    enter(location, name, begin);
    leave(location, name, end);
}

#define PUT(location, what, at, ...)                                                              \
    screenplay_put(trace, location, (struct event){.kind = (what), .time = (at), __VA_ARGS__})

static void join_team(uint32_t location, uint64_t team, nanoseconds time)
{
    PUT(location, EVENT_TEAM, time, .request = team,
        .tag = (int32_t)trace->locations.items[location].thread);
    enter(location, PARALLEL, time);
}

static void create(uint32_t location, uint64_t id, nanoseconds time)
{
    PUT(location, EVENT_TASK_CREATE, time, .operation = SCOPE_RANK, .request = id);
}

static void begin_task(uint32_t location, const char *type, uint64_t id, nanoseconds time)
{
    enter(location, type, time);
    PUT(location, EVENT_TASK_RUN, time, .operation = type[0] == '!' ? SCOPE_RANK : SCOPE_TRACE,
        .request = id);
}

static void run(uint32_t location, const char *type, uint64_t id, nanoseconds begin,
                nanoseconds end)
{
    begin_task(location, type, id, begin);
    leave(location, type, end);
}

static void depend(uint32_t location, uint64_t id, uint64_t on, uint64_t bytes, nanoseconds time)
{
    PUT(location, EVENT_TASK_DEPEND, time, .request = id, .received = on, .bytes = bytes);
}

static void study(void)
{
    struct error error;
    analysis = analysis_run(trace, &(struct analysis_options){0}, &error);
    struct analysis *shared = analysis_run(trace, &(struct analysis_options){.jobs = 3}, &error);
    assert_same_analysis(analysis, shared);
    analysis_free(shared);
    assert_true(task_graph_build(&graph, trace, &error));
    task_use_measure(&use, &graph, trace, NULL);
    components_find(&components, trace, NULL);
    breakdown_init(&breakdown, analysis->profile, analysis);
    breakdown.tasks = &use;
    findings_make(&findings, &breakdown, &components);
}

static int release(void **state)
{
    (void)state;
    findings_free(&findings);
    breakdown_free(&breakdown);
    components_free(&components);
    task_use_free(&use);
    task_graph_free(&graph);
    analysis_free(analysis);
    trace_close(trace);
    return 0;
}

static void assert_ids(const uint32_t *tasks, size_t count, const char *digits)
{
    assert_int_equal(count, strlen(digits));
    for (size_t i = 0; i < count; i++)
        assert_int_equal(graph.tasks.items[tasks[i]].id, digits[i] - '0');
}

static void assert_predecessors(uint64_t id, const char *digits)
{
    uint32_t found[10];
    size_t count = 0;
    for (size_t i = 0; i < graph.edges.count; i++)
        if (graph.tasks.items[graph.edges.items[i].to].id == id)
            found[count++] = graph.edges.items[i].from;
    assert_ids(found, count, digits);
}

/* Each rank: 200 serial, a region of 400 in which the threads work 380 and 180 and then need 20 to
 * leave the barrier, and 400 in MPI. */
static void hybrid_efficiency_splits_the_time_of_all_threads(void **state)
{
    (void)state;
    trace = screenplay_new(2, 2);
    for (uint32_t main = 0; main < 4; main += 2) {
        CALL(trace, main, "MPI_Init", 0, 0);
        enter(main, "solve", 0);
        for (uint32_t thread = main; thread < main + 2; thread++) {
            join_team(thread, 1, 200);
            visit(thread, JOIN, thread == main ? 580 : 380, 600);
            leave(thread, PARALLEL, 600);
        }
        leave(main, "solve", 600);
        CALL(trace, main, "MPI_Barrier", 600, 1000, BARRIER);
        CALL(trace, main, "MPI_Finalize", 1000, 1000);
    }
    study();
    assert_close(value_at(analysis, METRIC_OMP_IMPLICIT_WAIT, JOIN, 0), 0);
    assert_close(value_at(analysis, METRIC_OMP_IMPLICIT_WAIT, JOIN, 1), 200);
    assert_close(value_at(analysis, METRIC_OMP_IMPLICIT_BARRIER, JOIN, 1), 220);
    assert_close(value_at(analysis, METRIC_OMP_IDLE, "idle threads", 3), 600);
    for (uint32_t path = 0; path < analysis->profile->paths.count; path++)
        if (strcmp(profile_path_name(analysis->profile, path), PARALLEL) == 0)
            assert_string_equal(
                profile_path_name(analysis->profile, analysis->profile->paths.items[path].parent),
                "solve");
    struct thread_use threads = thread_use_measure(&breakdown, &components.shown);
    assert_int_equal(threads.threads, 4);
    assert_close(threads.parallel, 760 / 2000.0);
    assert_close(threads.mpi, 0.6);
    assert_close(threads.serial, 1000 / 1200.0);
    assert_close(threads.load_balance, 800 / 1000.0);
    assert_close(threads.scheduling, 760 / 800.0);
    unsigned kinds = 0;
    for (size_t i = 0; i < findings.list.count; i++)
        kinds |= 1U << findings.list.items[i].kind;
    assert_int_equal(kinds, 1U << FINDING_COLLECTIVES | 1U << FINDING_IDLE_THREADS |
                                1U << FINDING_THREAD_IMBALANCE);
}

static void a_barrier_waits_for_the_last_task_and_not_during_its_own(void **state)
{
    (void)state;
    trace = screenplay_new(1, 2);
    for (uint32_t thread = 0; thread < 2; thread++) {
        join_team(thread, 1, 0);
        enter(thread, "!$omp barrier", 10);
        run(thread, TASK, 1 + thread, 20, thread ? 90 : 50);
        leave(thread, "!$omp barrier", 100);
        leave(thread, PARALLEL, 100);
    }
    study();
    assert_close(value_at(analysis, METRIC_OMP_EXPLICIT_WAIT, "!$omp barrier", 0), 10 + 40);
    assert_close(value_at(analysis, METRIC_OMP_EXPLICIT_WAIT, "!$omp barrier", 1), 10);
}

static void clauses_order_tasks_that_have_long_finished(void **state)
{
    (void)state;
    const uint8_t clauses[] = {DEPEND_OUT, DEPEND_IN,        DEPEND_IN,        DEPEND_OUT,
                               DEPEND_OUT, DEPEND_MUTEX_SET, DEPEND_MUTEX_SET, DEPEND_IN};
    trace = screenplay_new(1, 1);
    for (uint32_t id = 1; id <= COUNT_OF(clauses); id++) {
        create(0, id, 100 * id);
        PUT(0, EVENT_TASK_DEPEND, 100 * id, .operation = clauses[id - 1], .request = id,
            .received = 0x1000);
        run(0, TASK, id, 100 * id, 101 * id);
    }
    /* The same address, under another parent. */
    join_team(0, 1, 900);
    create(0, 9, 900);
    PUT(0, EVENT_TASK_DEPEND, 900, .operation = DEPEND_OUT, .request = 9, .received = 0x1000);
    run(0, TASK, 9, 900, 909);
    leave(0, PARALLEL, 909);
    study();
    const char *expected[] = {"", "1", "1", "23", "4", "5", "5", "67", ""};
    for (unsigned id = 1; id <= COUNT_OF(expected); id++)
        assert_predecessors(id, expected[id - 1]);
    assert_ids(graph.critical_path.items, graph.critical_path.count, "134578");
    assert_int_equal(graph.critical_length, 1 + 3 + 4 + 5 + 7 + 8);
}

/* As is usual, all are created long before they run. The interval begins in the second. */
static void an_interval_keeps_the_edges_between_its_tasks(void **state)
{
    (void)state;
    trace = screenplay_new(1, 1);
    for (uint32_t id = 1; id <= 5; id++) {
        create(0, id, id);
        PUT(0, EVENT_TASK_DEPEND, id, .operation = DEPEND_OUT, .request = id, .received = 0x1000);
    }
    for (uint32_t id = 1; id <= 5; id++)
        run(0, TASK, id, 100 * id, 100 * id + 90);
    trace = selection_open(trace, &(struct selection){.from = 250, .to = 420});
    study();
    assert_predecessors(2, "");
    assert_predecessors(3, "2");
    assert_predecessors(4, "3");
    assert_ids(graph.critical_path.items, graph.critical_path.count, "234");
    assert_int_equal(graph.critical_length, 40 + 90 + 20);
    assert_int_equal(graph.tasks.items[0].begin, 250);
    assert_int_equal(graph.never_ran, 0);
    assert_true(use.all.count == 3 && use.workers.items[0].count == 3 && use.unfinished == 1);
    assert_true(use.all.delay.count == 2 && use.all.delay.total == 10 + 10);
}

static void a_selection_keeps_the_dependences_that_were_declared_outside_it(void **state)
{
    (void)state;
    trace = screenplay_new(2, 1);
    depend(1, 2, 1, 0, 0);
    for (uint32_t id = 1; id <= 3; id++)
        run(0, "Work", id, 100 * id, 100 * id + 90);
    depend(0, 3, 2, 0, 900);
    trace = selection_open(trace, &(struct selection){50, 500, {(bool[]){true, false}, 2}});
    study();
    assert_predecessors(2, "1");
    assert_predecessors(3, "2");
}

/* The first of those that write and the last of those that read take longest. */
static void many_tasks_after_many_need_no_edge_for_each_pair(void **state)
{
    (void)state;
    enum {
        MANY = 1000
    };
    trace = screenplay_new(1, 1);
    for (uint32_t id = 1; id <= 2 * MANY; id++) {
        create(0, id, 100 * id);
        PUT(0, EVENT_TASK_DEPEND, 100 * id, .operation = id <= MANY ? DEPEND_SET : DEPEND_IN,
            .request = id);
        run(0, TASK, id, 100 * id, 100 * id + (id == 1 || id == 2 * MANY ? 50 : 1));
    }
    study();
    assert_int_equal(graph.edges.count, MANY + (MANY - 1) * 64);
    assert_int_equal(graph.critical_length, 100);
}

/* Task 1 works 10, creates task 2, works 5, waits for it, works 7, is suspended, and works 3 more
 * on the other thread. Task 3 is created after a barrier. */
static void the_critical_path_goes_through_children_waits_and_barriers(void **state)
{
    (void)state;
    trace = screenplay_new(1, 2);
    join_team(0, 1, 0);
    join_team(1, 1, 0);
    create(0, 1, 0);
    enter(0, JOIN, 0);
    enter(1, JOIN, 0);
    begin_task(0, TASK, 1, 100);
    create(0, 2, 110);
    visit(0, "!$omp taskwait", 115, 200);
    run(1, TASK, 2, 120, 150);
    pass(0, EVENT_LEAVE, TASK, 207, 0);
    run(1, TASK, 1, 210, 213);
    leave(0, JOIN, 300);
    leave(1, JOIN, 300);
    create(1, 3, 310);
    run(1, TASK, 3, 320, 324);
    leave(0, PARALLEL, 400);
    leave(1, PARALLEL, 400);
    study();
    const struct task *first = graph.tasks.items;
    assert_int_equal(graph.tasks.count, 3);
    assert_int_equal(first->time, 10 + 5 + 7 + 3);
    assert_int_equal(first->last_location, 1);
    assert_true(first->finished);
    assert_int_equal(graph.tasks.items[1].parent, 0);
    assert_int_equal(graph.critical_length, 10 + 30 + 7 + 3 + 4);
    assert_int_equal(first->critical, 10 + 7 + 3);
}

static void a_task_group_awaits_grandchildren(void **state)
{
    (void)state;
    trace = screenplay_new(1, 1);
    enter(0, "!$omp taskgroup", 0);
    create(0, 1, 0);
    begin_task(0, TASK, 1, 10);
    create(0, 2, 12);
    leave(0, TASK, 13);
    run(0, TASK, 2, 20, 40);
    leave(0, "!$omp taskgroup", 50);
    create(0, 3, 50);
    run(0, TASK, 3, 60, 65);
    study();
    assert_int_equal(graph.critical_length, 2 + 20 + 5);
}

/* A diamond, in microseconds: 0 before 1 and 2, and those before 3. */
static void declared_tasks_of_all_ranks_form_one_graph(void **state)
{
    (void)state;
    const nanoseconds us = MICROSECOND;
    trace = screenplay_new(3, 1);
    for (uint64_t id = 0; id < 5; id++)
        PUT(2, EVENT_TASK_CREATE, 0, .request = id);
    depend(2, 1, 0, 100, 0);
    depend(2, 2, 0, 20, 0);
    run(0, "Read", 0, 0, 100 * us);
    run(0, "Work", 1, 100 * us, 300 * us);
    run(1, "Work", 2, 200 * us, 700 * us);
    depend(0, 3, 1, 3, 730 * us);
    depend(0, 3, 2, 4, 730 * us);
    run(0, "Write", 3, 730 * us, 1000 * us);
    study();
    assert_ids(graph.critical_path.items, graph.critical_path.count, "023");
    assert_int_equal(graph.critical_length, 870 * us);
    for (size_t i = 0; i < graph.edges.count; i++)
        assert_int_equal(graph.edges.items[i].critical,
                         graph.edges.items[i].bytes == 20 || graph.edges.items[i].bytes == 4);
    assert_int_equal(graph.never_ran, 1);
    assert_int_equal(use.bytes, 127);
    assert_int_equal(use.bytes_between_ranks, 24);
    assert_int_equal(use.workers.count, 2);
    assert_close(task_use_share(&use), 1070 / 2000.0);
    assert_int_equal(use.all.delay.total, 130 * us);
    assert_int_equal(use.idle_while_ready, 130 * us);
    assert_string_equal(trace->regions.items[use.types.items[0].region].name, "Work");
    assert_int_equal(use.types.items[0].time, 700 * us);
    assert_int_equal(findings.list.count, 2);
    assert_int_equal(findings.list.items[0].kind, FINDING_TASK_CHAIN);
    assert_close(findings.list.items[0].share, 800 / 2000.0);
    assert_int_equal(findings.list.items[1].kind, FINDING_TASK_DELAY);
}

static void tasks_need_neither_ids_nor_edges(void **state)
{
    (void)state;
    trace = screenplay_new(2, 1);
    visit(0, "Work", 0, 40);
    visit(0, "Work", 50, 100);
    enter(1, "Work", 0);
    PUT(1, EVENT_LEAVE, 100, .count = 7, .duration = 30);
    study();
    assert_int_equal(use.all.count, 9);
    assert_int_equal(use.all.folded, 7);
    assert_close(task_use_share(&use), 0.6);
    assert_int_equal(use.all.delay.count, 0);
    assert_int_equal(graph.critical_path.count, 0);
    assert_int_equal(graph.repeated_ids, 0);
}

static void circles_and_repeated_ids_are_counted(void **state)
{
    (void)state;
    trace = screenplay_new(1, 1);
    depend(0, 1, 2, 0, 0);
    depend(0, 2, 1, 0, 0);
    run(0, "Work", 1, 0, 10);
    run(0, "Work", 2, 10, 30);
    begin_task(0, "Work", 2, 30);
    study();
    assert_int_equal(graph.cyclic_edges, 1);
    assert_int_equal(graph.repeated_ids, 1);
    assert_int_equal(graph.critical_length, 30);
    assert_int_equal(use.unfinished, 1);
}

/* A pause has cut the barrier short. */
static void a_declared_task_s_own_team_is_part_of_it(void **state)
{
    (void)state;
    trace = screenplay_new(1, 2);
    PUT(0, EVENT_TASK_CREATE, 0, .request = 1);
    begin_task(0, "Work", 1, 0);
    for (uint32_t thread = 0; thread < 2; thread++) {
        join_team(thread, 1, 10);
        enter(thread, JOIN, 20);
        pass(thread, EVENT_LEAVE, JOIN, 90, 0);
        pass(thread, EVENT_LEAVE, PARALLEL, 90, 0);
    }
    leave(0, "Work", 100);
    study();
    assert_int_equal(use.workers.count, 1);
    assert_int_equal(graph.critical_length, 100);
    assert_int_equal(graph.cyclic_edges, 0);
}

int main(void)
{
#define TEST(name) cmocka_unit_test_teardown(name, release)
    const struct CMUnitTest tests[] = {
        TEST(hybrid_efficiency_splits_the_time_of_all_threads),
        TEST(a_barrier_waits_for_the_last_task_and_not_during_its_own),
        TEST(clauses_order_tasks_that_have_long_finished),
        TEST(an_interval_keeps_the_edges_between_its_tasks),
        TEST(a_selection_keeps_the_dependences_that_were_declared_outside_it),
        TEST(many_tasks_after_many_need_no_edge_for_each_pair),
        TEST(the_critical_path_goes_through_children_waits_and_barriers),
        TEST(a_task_group_awaits_grandchildren),
        TEST(declared_tasks_of_all_ranks_form_one_graph),
        TEST(tasks_need_neither_ids_nor_edges),
        TEST(a_declared_task_s_own_team_is_part_of_it),
        TEST(circles_and_repeated_ids_are_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
