/* Makes a topology from the command line. */
#include <stdlib.h>
#include <string.h>

#include "cli/topology/survey.h"
#include "formats/coords.h"

enum {
    MOST_NAMED_RUNS = 8 /* of ranks in a warning */
};

/* Splits a list in the arena, and returns its length. */
static uint32_t split(const struct command *command, struct arena *arena, const char *list,
                      const char *separators, char *items[MOST_DIMENSIONS])
{
    uint32_t count = 0;
    for (char *rest = list ? arena_string(arena, list) : NULL; rest;) {
        if (count == MOST_DIMENSIONS)
            cli_usage_error(command, "a topology has at most %d dimensions", MOST_DIMENSIONS);
        items[count++] = text_trim(strsep(&rest, separators));
    }
    return count;
}

static void parse_sizes(const struct command *command, const char *dims, struct arena *arena,
                        struct coords *coords)
{
    char *items[MOST_DIMENSIONS];
    coords->dimension_count = split(command, arena, dims, "xX,*", items);
    for (uint32_t i = 0; i < coords->dimension_count; i++) {
        uint64_t size;
        struct error error;
        if (!units_parse_count(items[i], 1, INT32_MAX, &size, &error))
            cli_usage_error(command, "--dims: %s; write it like 4x6", error.message);
        coords->dimensions[i].size = (uint32_t)size;
    }
}

static bool parse_yes(const struct command *command, const char *word)
{
    static const char *const words[] = {"n", "y", "no", "yes", "0", "1", "false", "true"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(word, words[i]) == 0)
            return i % 2;
    cli_usage_error(command, "--periodic: '%s' is neither y nor n; write it like y,n", word);
}

static void describe_dimensions(const struct command *command, const struct addition *addition,
                                struct arena *arena, struct coords *coords)
{
    static const char axes[] = "xyzw";
    char *names[MOST_DIMENSIONS];
    char *flags[MOST_DIMENSIONS];
    uint32_t count = coords->dimension_count;
    uint32_t name_count = split(command, arena, addition->dim_names, ",", names);
    uint32_t flag_count = split(command, arena, addition->periodic, ",", flags);
    if (name_count && name_count != count)
        cli_usage_error(command, "--dim-names has %u name%s for %u dimension%s", name_count,
                        plural(name_count), count, plural(count));
    if (flag_count && flag_count != count)
        cli_usage_error(command, "--periodic has %u value%s for %u dimension%s", flag_count,
                        plural(flag_count), count, plural(count));
    for (uint32_t i = 0; i < count; i++) {
        struct dimension *dimension = &coords->dimensions[i];
        if (i < name_count)
            dimension->name = names[i];
        else if (!dimension->name)
            dimension->name = count < sizeof axes ? arena_format(arena, "%c", axes[i])
                                                  : arena_format(arena, "dimension %u", i);
        dimension->periodic = i < flag_count && parse_yes(command, flags[i]);
    }
}

/* The last dimension runs fastest, as in MPI. */
static bool place_in_order(struct coords *coords, const char *dims,
                           const struct trace *definitions, struct arena *arena,
                           struct error *error)
{
    double points = 1;
    for (uint32_t i = 0; i < coords->dimension_count; i++)
        points *= coords->dimensions[i].size;
    size_t threads = 0;
    for (size_t i = 0; i < definitions->locations.count; i++)
        threads += definitions->locations.items[i].kind == LOCATION_THREAD;
    bool by_rank = points == (double)definitions->ranks.count;
    if (!by_rank && points != (double)threads)
        return FAIL(
            error,
            "--dims %s has %.15g points, but %s has %zu rank%s and %zu thread%s; give sizes "
            "that match either, or place them with --coords",
            dims, points, definitions->path, definitions->ranks.count,
            plural(definitions->ranks.count), threads, plural(threads));
    struct grid_place *places = ARENA_NEW(arena, struct grid_place, threads);
    for (uint32_t id = 0; id < definitions->locations.count; id++) {
        if (definitions->locations.items[id].kind != LOCATION_THREAD)
            continue;
        int32_t *point = ARENA_NEW(arena, int32_t, coords->dimension_count);
        uint32_t rest = by_rank ? definitions->locations.items[id].rank : coords->place_count;
        for (uint32_t i = coords->dimension_count; i-- > 0; rest /= coords->dimensions[i].size)
            point[i] = (int32_t)(rest % coords->dimensions[i].size);
        places[coords->place_count++] = (struct grid_place){id, point};
    }
    coords->places = places;
    return true;
}

static bool place_by_table(struct coords *coords, const char *path,
                           const struct trace *definitions, struct arena *arena,
                           struct error *error)
{
    struct text text;
    if (!text_load(&text, path, COORDS_MOST_BYTES, error))
        return false;
    bool fine = coords_parse(coords, &text, definitions, arena, error);
    text_free(&text);
    return fine || FAIL_BECAUSE(error, "cannot use %s", path);
}

static void tell_omissions(const struct grid *grid, const struct coords *coords, const char *path,
                           const struct trace *definitions)
{
    ARRAY(uint32_t) left = {0};
    for (uint32_t rank = 0; rank < definitions->ranks.count; rank++)
        if (!grid_rank_point(grid, definitions, rank) &&
            !definitions->ranks.items[rank].unselected)
            ARRAY_PUSH(left, rank);
    if (left.count) {
        struct buffer list = {0};
        rank_list_print(&list, left.items, left.count, MOST_NAMED_RUNS);
        cli_say("warning: %s has no coordinates for %s%s", path, buffer_text(&list),
                coords->other_hosts ? "; it names hosts that the run did not use" : "");
        buffer_free(&list);
    }
    free(left.items);
}

/* A topology that came by itself gives way to one of its name. */
static bool free_name(struct grids *grids, const char *name, const struct trace *definitions,
                      struct error *error)
{
    bool is_stored = false;
    for (size_t i = 0; i < definitions->topologies.count; i++)
        is_stored |= strcmp(definitions->topologies.items[i].name, name) == 0;
    size_t kept = 0;
    for (size_t i = 0; i < grids->list.count; i++) {
        struct grid grid = grids->list.items[i];
        if (strcmp(grid.name, name) != 0)
            grids->list.items[kept++] = grid;
        else
            is_stored |= grid.origin == GRID_DECLARED;
    }
    grids->list.count = kept;
    return !is_stored || FAIL(error, "%s has a topology named '%s' already; choose another name",
                              definitions->path, name);
}

bool addition_make(const struct command *command, const struct addition *addition,
                   const struct trace *definitions, struct grids *grids, struct error *error)
{
    struct arena *arena = &grids->arena;
    struct coords coords = {0};
    parse_sizes(command, addition->dims, arena, &coords);
    if (!free_name(grids, addition->name, definitions, error))
        return false;
    if (addition->coords ? !place_by_table(&coords, addition->coords, definitions, arena, error)
                         : !place_in_order(&coords, addition->dims, definitions, arena, error))
        return false;
    describe_dimensions(command, addition, arena, &coords);
    struct dimension *dimensions = ARENA_NEW(arena, struct dimension, coords.dimension_count);
    memcpy(dimensions, coords.dimensions, coords.dimension_count * sizeof *dimensions);
    struct grid grid = {addition->name, GRID_DECLARED,     "", dimensions, coords.dimension_count,
                        coords.places,  coords.place_count};
    if (addition->coords)
        tell_omissions(&grid, &coords, addition->coords, definitions);
    ARRAY_PUSH(grids->list, grid);
    return true;
}
