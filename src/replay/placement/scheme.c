#include "replay/placement/scheme.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/units.h"

const char placement_help[] =
    "A placement is SCHEME[,OPTION=VALUE...] or a map file. Schemes:\n"
    "  linear              rank after rank on slot after slot, as TraceR's NA\n"
    "  packed              fill a node, then the next\n"
    "  round-robin-router  packed, with successive nodes on successive routers\n"
    "  round-robin-group   packed, with successive nodes in successive groups\n"
    "  router-per-group    fill a router, then one in the next group\n"
    "  random-core         the slots of packed, with the ranks shuffled\n"
    "  random-node         packed on random nodes\n"
    "  random-router       packed on random routers\n"
    "  stencil             a box of a 3-D grid of ranks on each node and router\n"
    "  optimize            search for fewer hop-bytes\n"
    "Their options:\n"
    "  seed=N  cores=RANKS_A_NODE  nodes=NODES_A_ROUTER\n"
    "  alloc=contiguous|random|clustered  unit=node|router|group     what each job gets\n"
    "  grid=XxYxZ  box=XxYxZ  router-box=XxYxZ  shuffle=node|router  for stencil";

static const struct named_scheme {
    const char *name;
    enum node_order order;
    enum layout layout;
} schemes[] = {{"linear", ORDER_RISING, LAYOUT_BY_SLOT},
               {"packed", ORDER_RISING, LAYOUT_PACKED},
               {"round-robin", ORDER_OVER_ROUTERS, LAYOUT_PACKED},
               {"round-robin-router", ORDER_OVER_ROUTERS, LAYOUT_PACKED},
               {"round-robin-group", ORDER_OVER_GROUPS, LAYOUT_PACKED},
               {"router-per-group", ORDER_ROUTERS_OVER_GROUPS, LAYOUT_PACKED},
               {"random", ORDER_RANDOM_NODES, LAYOUT_PACKED},
               {"random-core", ORDER_RISING, LAYOUT_SHUFFLED},
               {"random-node", ORDER_RANDOM_NODES, LAYOUT_PACKED},
               {"random-router", ORDER_RANDOM_ROUTERS, LAYOUT_PACKED},
               {"stencil", ORDER_RISING, LAYOUT_STENCIL},
               {"optimize", ORDER_RISING, LAYOUT_OPTIMIZED}};

enum option {
    OPTION_SEED,
    OPTION_CORES,
    OPTION_NODES,
    OPTION_ALLOC,
    OPTION_UNIT,
    OPTION_GRID, /* from here on, the stencil's */
    OPTION_BOX,
    OPTION_ROUTER_BOX,
    OPTION_SHUFFLE
};

static const char *const options[] = {"seed", "cores", "nodes",      "alloc",  "unit",
                                      "grid", "box",   "router-box", "shuffle"};

static const struct named_scheme *find_scheme(const char *text)
{
    size_t length = strcspn(text, ",");
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (strlen(schemes[i].name) == length && strncmp(schemes[i].name, text, length) == 0)
            return &schemes[i];
    return NULL;
}

bool scheme_is_named(const char *text)
{
    return find_scheme(text);
}

bool placement_needs_traffic(const char *scheme)
{
    const struct named_scheme *found = find_scheme(scheme);
    return found && found->layout == LAYOUT_OPTIMIZED;
}

static bool choose(const char *word, const char *const *words, size_t count, unsigned *choice,
                   struct error *error)
{
    for (*choice = 0; *choice < count; ++*choice)
        if (strcmp(words[*choice], word) == 0)
            return true;
    return FAIL(error, "'%s' is unknown; the nearest known word is '%s'", word,
                text_nearest(word, words, count));
}

static bool parse_limit(const char *text, uint32_t *limit, struct error *error)
{
    uint64_t count;
    if (!units_parse_count(text, 1, NETWORK_MAX_SLOTS, &count, error))
        return false;
    *limit = (uint32_t)count;
    return true;
}

static bool parse_box(char *text, struct box *box, struct error *error)
{
    *box = (struct box){{1, 1, 1}};
    uint64_t volume = 1;
    for (size_t i = 0; text && i < COUNT_OF(box->sides); i++) {
        if (!parse_limit(strsep(&text, "x"), &box->sides[i], error))
            return false;
        if ((volume *= box->sides[i]) > NETWORK_MAX_SLOTS)
            return FAIL(error, "a box may hold at most %d", NETWORK_MAX_SLOTS);
    }
    return !text || FAIL(error, "a box has at most three sides, as in 4x4x2");
}

static bool parse_value(struct scheme *scheme, enum option option, char *value,
                        struct error *error)
{
    static const char *const allocations[] = {"contiguous", "random", "clustered"};
    static const char *const units[] = {"node", "router", "group"};
    unsigned choice = 0;
    bool fine = true;
    switch (option) {
    case OPTION_SEED:
        return units_parse_count(value, 0, INT64_MAX, &scheme->seed, error);
    case OPTION_CORES:
        return parse_limit(value, &scheme->cores, error);
    case OPTION_NODES:
        return parse_limit(value, &scheme->nodes, error);
    case OPTION_GRID:
        return parse_box(value, &scheme->grid, error);
    case OPTION_BOX:
        return parse_box(value, &scheme->node_box, error);
    case OPTION_ROUTER_BOX:
        return parse_box(value, &scheme->router_box, error);
    case OPTION_ALLOC:
        fine = choose(value, allocations, COUNT_OF(allocations), &choice, error);
        scheme->allocation = ALLOCATE_CONTIGUOUS + choice;
        break;
    case OPTION_UNIT:
        fine = choose(value, units, COUNT_OF(units), &choice, error);
        scheme->unit = choice;
        scheme->allocation = MAX(scheme->allocation, ALLOCATE_CONTIGUOUS);
        break;
    case OPTION_SHUFFLE:
        fine = choose(value, units, UNIT_GROUP, &choice, error);
        scheme->order = ORDER_RANDOM_NODES + choice;
        break;
    }
    return fine;
}

static bool parse_option(struct scheme *scheme, char *text, struct error *error)
{
    const char *name = strsep(&text, "=");
    unsigned option;
    if (!choose(name, options, COUNT_OF(options), &option, error))
        return false;
    if (!text)
        return FAIL(error, "%s needs a value, as in %s=...", name, name);
    if (option >= OPTION_GRID && scheme->layout != LAYOUT_STENCIL)
        return FAIL(error, "%s is an option of stencil only", name);
    scheme->whole_nodes |= option != OPTION_SEED;
    return parse_value(scheme, option, text, error) || FAIL_BECAUSE(error, "%s", name);
}

bool scheme_parse(struct scheme *scheme, const char *text, struct error *error)
{
    const struct named_scheme *named = find_scheme(text);
    char *copy = memory_format("%s", text);
    char *rest = copy;
    const char *name = strsep(&rest, ",");
    bool fine = named;
    if (named) {
        *scheme = (struct scheme){.order = named->order,
                                  .layout = named->layout,
                                  .whole_nodes = named->layout != LAYOUT_BY_SLOT &&
                                                 named->layout != LAYOUT_OPTIMIZED,
                                  .cores = NETWORK_MAX_SLOTS,
                                  .nodes = NETWORK_MAX_SLOTS};
    } else {
        const char *names[COUNT_OF(schemes)];
        for (size_t i = 0; i < COUNT_OF(schemes); i++)
            names[i] = schemes[i].name;
        error_set(error, "it is neither a file nor a scheme; the nearest scheme is '%s'",
                  text_nearest(name, names, COUNT_OF(names)));
    }
    while (fine && rest)
        fine = parse_option(scheme, strsep(&rest, ","), error);
    free(copy);
    return fine;
}
