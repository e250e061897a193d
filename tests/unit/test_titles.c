#include "unit.h"

#include <string.h>

#include "analysis/titles.h"

static void function_names_keep_their_class_and_lose_the_rest(void **state)
{
    (void)state;
    static const char *const names[][2] = {
        {"main", "main"},
        {"", ""},
        {"solve(int, double (*) [3])", "solve"},
        {"void sim::Grid<std::pair<int, int> >::swap(int) const", "Grid::swap"},
        {"a::b::c::d()", "c::d"},
        {"solver::step", "solver::step"},
        {"Matrix::operator<(Matrix const&)", "Matrix::operator<(Matrix const&)"},
        {"!$omp do @solve.f90:51", "!$omp do @solve.f90:51"},
        {"phase 1: set up", "phase 1: set up"},
        {"time step (outer)", "time step (outer)"},
        {"cut(short", "cut(short"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_string_equal(title_of_function(names[i][0]).text, names[i][1]);
}

static void any_name_is_safe(void **state)
{
    (void)state;
    uint64_t random = 1;
    for (unsigned round = 0; round < 20000; round++) {
        char name[600] = {0};
        for (size_t i = next_random(&random) % (round % 10 ? 12 : sizeof name); i-- > 0;)
            name[i] = "aaa::: ()<>"[next_random(&random) % (round % 3 ? 11 : 6)];
        assert_true(strlen(title_of_function(name).text) <= strlen(name));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(function_names_keep_their_class_and_lose_the_rest),
        cmocka_unit_test(any_name_is_safe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
