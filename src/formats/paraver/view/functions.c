/* The functions of timelines. Each gives what Paraver's own gives, in its odd cases too. */
#include <math.h>
#include <string.h>

#include "formats/paraver/extrae.h"
#include "formats/paraver/view/cfg.h"

static bool is_listed(const struct arguments *in, double value)
{
    for (size_t i = 0; i < in->parameters[0].count; i++)
        if (in->parameters[0].items[i] == value)
            return true;
    return false;
}

static double first_parameter(const struct arguments *in)
{
    return in->parameters[0].items[0];
}

static double state_as_is(struct arguments *in)
{
    return in->latest.exists && in->latest.value != STATE_ENDS ? in->latest.value : 0;
}

static double useful(struct arguments *in)
{
    return state_as_is(in) == STATE_RUNNING;
}

static double state_sign(struct arguments *in)
{
    return state_as_is(in) != 0;
}

static double given_state(struct arguments *in)
{
    return is_listed(in, state_as_is(in)) ? state_as_is(in) : 0;
}

static double in_state(struct arguments *in)
{
    return in->latest.exists && is_listed(in, state_as_is(in));
}

static double distance(const struct arguments *in)
{
    return in->next.exists ? (double)(in->next.time - in->latest.time) / in->unit : 0;
}

static double state_length(struct arguments *in)
{
    if (in_state(in) == 0)
        return 0;
    return in->latest.value == STATE_ENDS ? distance(in) : (double)in->latest.detail / in->unit;
}

static double last_value(struct arguments *in)
{
    return in->latest.exists ? in->latest.value : 0;
}

static double last_type(struct arguments *in)
{
    return in->latest.exists ? (double)in->latest.detail : 0;
}

static double between_events(struct arguments *in)
{
    return in->latest.exists ? distance(in) : 0;
}

static double next_value(struct arguments *in)
{
    return in->next.exists ? in->next.value : 0;
}

static double next_rate(struct arguments *in)
{
    return distance(in) != 0 ? next_value(in) * first_parameter(in) / distance(in) : 0;
}

static double as_is(struct arguments *in)
{
    return in->values[0];
}

static double sign(struct arguments *in)
{
    return in->values[0] != 0;
}

static double no_sign(struct arguments *in)
{
    return in->values[0] == 0;
}

static double stacked(struct arguments *in)
{
    if (in->values[0] != 0)
        ARRAY_PUSH(in->stack, in->values[0]);
    else if (in->stack.count)
        in->stack.count--;
    return in->stack.count ? in->stack.items[in->stack.count - 1] : 0;
}

static double nesting(struct arguments *in)
{
    in->depth = in->values[0] != 0 ? in->depth + 1 : in->depth - (in->depth > 0);
    return (double)in->depth;
}

static double is_equal_sign(struct arguments *in)
{
    return is_listed(in, in->values[0]);
}

static double is_equal(struct arguments *in)
{
    return is_listed(in, in->values[0]) ? in->values[0] : 0;
}

static double is_in_range(struct arguments *in)
{
    const struct numbers *most = &in->parameters[0];
    const struct numbers *least = &in->parameters[1];
    for (size_t i = 0; i < MIN(most->count, least->count); i++)
        if (in->values[0] >= least->items[i] && in->values[0] <= most->items[i])
            return 1;
    return 0;
}

static double select_range(struct arguments *in)
{
    return is_in_range(in) != 0 ? in->values[0] : 0;
}

static double times_constant(struct arguments *in)
{
    return in->values[0] * first_parameter(in);
}

static double over_constant(struct arguments *in)
{
    return first_parameter(in) != 0 ? in->values[0] / first_parameter(in) : fmod(in->values[0], 1);
}

static double plus_constant(struct arguments *in)
{
    return in->values[0] + first_parameter(in);
}

static double minus_constant(struct arguments *in)
{
    return in->values[0] - first_parameter(in);
}

static double sum(struct arguments *in)
{
    double total = 0;
    for (size_t i = 0; i < in->count; i++)
        total += in->values[i];
    return total;
}

static double average(struct arguments *in)
{
    return sum(in) / (double)in->count;
}

static double greatest_member(struct arguments *in)
{
    double most = 0;
    for (size_t i = 0; i < in->count; i++)
        most = MAX(most, in->values[i]);
    return most;
}

/* A zero stands for "none so far", so the members before one do not count. */
static double least_member(struct arguments *in)
{
    double least = 0;
    for (size_t i = 0; i < in->count; i++)
        least = least == 0 ? in->values[i] : MIN(least, in->values[i]);
    return least;
}

static double one_member(struct arguments *in)
{
    double place = first_parameter(in);
    return place >= 1 && place <= (double)in->count ? in->values[(size_t)place - 1] : 0;
}

static double product(struct arguments *in)
{
    return in->values[0] * in->values[1];
}

static double difference(struct arguments *in)
{
    return in->values[0] - in->values[1];
}

static double quotient(struct arguments *in)
{
    return in->values[1] != 0 ? in->values[0] / in->values[1] : 0;
}

static double greater(struct arguments *in)
{
    return MAX(in->values[0], in->values[1]);
}

static double lesser(struct arguments *in)
{
    return MIN(in->values[0], in->values[1]);
}

static const struct function functions[] = {
    {"State As Is", FUNCTION_OF_STATES, MEANS_STATE, state_as_is, {0}},
    {"Useful", FUNCTION_OF_STATES, MEANS_STATE, useful, {0}},
    {"State Sign", FUNCTION_OF_STATES, MEANS_NUMBER, state_sign, {0}},
    {"Given State", FUNCTION_OF_STATES, MEANS_STATE, given_state, {1}},
    {"In State", FUNCTION_OF_STATES, MEANS_NUMBER, in_state, {1}},
    {"State Record Dur.", FUNCTION_OF_STATES, MEANS_TIME, state_length, {1}},
    {"Last Evt Val", FUNCTION_OF_EVENTS, MEANS_EVENT_VALUE, last_value, {0}},
    {"Last Evt Type", FUNCTION_OF_EVENTS, MEANS_EVENT_TYPE, last_type, {0}},
    {"Int. Between Evt", FUNCTION_OF_EVENTS, MEANS_TIME, between_events, {0}},
    {"Next Evt Val", FUNCTION_OF_EVENTS, MEANS_EVENT_VALUE, next_value, {0}},
    {"Avg Next Evt Val", FUNCTION_OF_EVENTS, MEANS_NUMBER, next_rate, {1}},
    {"Comm Partner", FUNCTION_OF_SENDS, MEANS_OBJECT, last_value, {0}},

    {"As Is", FUNCTION_COMPOSE, MEANS_SAME, as_is, {0}},
    {"Sign", FUNCTION_COMPOSE, MEANS_NUMBER, sign, {0}},
    {"1-Sign", FUNCTION_COMPOSE, MEANS_NUMBER, no_sign, {0}},
    {"Stacked Val", FUNCTION_COMPOSE, MEANS_SAME, stacked, {0}},
    {"Nesting level", FUNCTION_COMPOSE, MEANS_NUMBER, nesting, {0}},
    {"Is Equal", FUNCTION_COMPOSE, MEANS_SAME, is_equal, {1}},
    {"Is Equal (Sign)", FUNCTION_COMPOSE, MEANS_NUMBER, is_equal_sign, {1}},
    {"Select Range", FUNCTION_COMPOSE, MEANS_SAME, select_range, {1, 0}},
    {"Is In Range", FUNCTION_COMPOSE, MEANS_NUMBER, is_in_range, {1, 0}},
    {"Prod", FUNCTION_COMPOSE, MEANS_NUMBER, times_constant, {0}},
    {"Div", FUNCTION_COMPOSE, MEANS_NUMBER, over_constant, {1}},
    {"Add", FUNCTION_COMPOSE, MEANS_NUMBER, plus_constant, {0}},
    {"Subs", FUNCTION_COMPOSE, MEANS_NUMBER, minus_constant, {0}},

    {"Active Thd", FUNCTION_OF_CPU, MEANS_SAME, as_is, {0}},
    {"Active Thd Sign", FUNCTION_OF_CPU, MEANS_NUMBER, sign, {0}},
    {"Active Thd Val", FUNCTION_OF_CPU, MEANS_SAME, is_equal, {1}},
    {"Active Thd Val Sign", FUNCTION_OF_CPU, MEANS_NUMBER, is_equal_sign, {1}},

    {"Adding", FUNCTION_GROUP, MEANS_NUMBER, sum, {0}},
    {"Average", FUNCTION_GROUP, MEANS_NUMBER, average, {0}},
    {"Maximum", FUNCTION_GROUP, MEANS_SAME, greatest_member, {0}},
    {"Minimum", FUNCTION_GROUP, MEANS_SAME, least_member, {0}},
    {"Thread i", FUNCTION_GROUP, MEANS_SAME, one_member, {1}},

    {"product", FUNCTION_OPERATION, MEANS_SAME, product, {0}},
    {"add", FUNCTION_OPERATION, MEANS_SAME, sum, {0}},
    {"substract", FUNCTION_OPERATION, MEANS_SAME, difference, {0}},
    {"divide", FUNCTION_OPERATION, MEANS_SAME, quotient, {0}},
    {"maximum", FUNCTION_OPERATION, MEANS_SAME, greater, {0}},
    {"minimum", FUNCTION_OPERATION, MEANS_SAME, lesser, {0}},
};

static bool is_of_kind(const struct function *function, enum function_kind kind)
{
    return MAX(function->kind, FUNCTION_OF_SENDS) == MAX(kind, FUNCTION_OF_SENDS);
}

const struct function *function_find(enum function_kind kind, const char *name)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (is_of_kind(&functions[i], kind) && (!name || strcmp(functions[i].name, name) == 0))
            return &functions[i];
    return NULL;
}

void function_list(enum function_kind kind, struct buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        if (is_of_kind(&functions[i], kind))
            buffer_print(out, "%s%s", out->size ? ", " : "", functions[i].name);
}

bool filter_passes(const struct filter *filter, double value)
{
    const double *operands = filter->operands.items;
    size_t count = filter->operands.count;
    if (filter->comparison <= PASS_NONE)
        return filter->comparison == PASS_ALL;
    if (filter->comparison == PASS_BETWEEN)
        return count && value >= operands[0] && (count < 2 || value <= operands[1]);
    for (size_t i = 0; i < count; i++) {
        if (filter->comparison == PASS_LESS      ? value >= operands[i]
            : filter->comparison == PASS_GREATER ? value <= operands[i]
                                                 : value == operands[i])
            return filter->comparison == PASS_EQUAL;
    }
    return count && filter->comparison != PASS_EQUAL;
}
