#include <stdlib.h>
#include <string.h>

#include "analysis/diff.h"
#include "base/file.h"

enum {
    BUILD_ID_DIGITS = 12
};

/* Properties that begin so; any other is about the run as a whole. */
static const struct {
    const char *prefix;
    enum change_kind kind;
    const char *name; /* or NULL for the rest of the property's name */
} known[] = {
    {"cpus", CHANGE_BINDING, "CPUs"},
    {"cpu", CHANGE_HOSTS, "processor"},
    {"library.", CHANGE_LIBRARY, NULL},
    {"mpi.library", CHANGE_LIBRARY, "MPI"},
    {"mpi.version", CHANGE_LIBRARY, "MPI standard"},
    {"mpi.threads", CHANGE_SETTING, "MPI thread level"},
    {"env.", CHANGE_SETTING, NULL},
};

/* One subject of one run: its different values, and who has them. */
struct subject {
    enum change_kind kind;
    const char *name;
    ARRAY(struct variant {
        const char *value;
        ARRAY(uint32_t) ranks;
    })
    variants;
    struct dictionary by_value;
};

struct setup {
    ARRAY(struct subject) subjects;
    struct dictionary by_name[CHANGE_KINDS];
    struct arena *texts;
};

static void note(struct setup *setup, enum change_kind kind, const char *name, const char *value,
                 uint32_t rank)
{
    uint32_t *id = dictionary_at(&setup->by_name[kind], name, strlen(name));
    if (*id == NONE) {
        *id = (uint32_t)setup->subjects.count;
        ARRAY_PUSH(setup->subjects,
                   (struct subject){.kind = kind, .name = arena_string(setup->texts, name)});
    }
    struct subject *subject = &setup->subjects.items[*id];
    id = dictionary_at(&subject->by_value, value, strlen(value));
    if (*id == NONE) {
        *id = (uint32_t)subject->variants.count;
        ARRAY_PUSH(subject->variants,
                   (struct variant){.value = arena_string(setup->texts, value)});
    }
    ARRAY_PUSH(subject->variants.items[*id].ranks, rank);
}

/* A library goes by its name without folder and version, so that an upgrade is one change. */
static void note_library(struct setup *setup, const char *path, const char *build, uint32_t rank)
{
    const char *file = path_name(path);
    const char *end = strstr(file, ".so");
    char *name = memory_format("%.*s", (int)(end ? (size_t)(end - file) : strlen(file)), file);
    char *value = build[0] ? memory_format("%s, build %.*s", path, BUILD_ID_DIGITS, build)
                           : memory_format("%s", path);
    note(setup, CHANGE_LIBRARY, name, value, rank);
    free(name);
    free(value);
}

static void note_property(struct setup *setup, const struct property *property, uint32_t rank)
{
    /* That is chance, not setup. */
    if (text_starts_with(property->name, RAN_ON))
        return;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        size_t length = strlen(known[i].prefix);
        if (strncmp(property->name, known[i].prefix, length) != 0)
            continue;
        if (known[i].kind == CHANGE_LIBRARY && !known[i].name)
            note_library(setup, property->name + length, property->value, rank);
        else
            note(setup, known[i].kind, known[i].name ? known[i].name : property->name + length,
                 property->value, rank);
        return;
    }
    note(setup, CHANGE_RUN, property->name, property->value, rank);
}

static void read_setup(struct setup *setup, const struct trace *trace, bool with_properties)
{
    note(setup, CHANGE_RUN, "ranks", units_count(trace->ranks.count).text, 0);
    if (with_properties)
        note(setup, CHANGE_RUN, "launch", trace->command, 0);
    for (uint32_t id = 0; id < trace->ranks.count; id++) {
        const struct rank *rank = &trace->ranks.items[id];
        if (rank->fate != RANK_MISSING)
            note(setup, CHANGE_HOSTS, "nodes", trace->nodes.items[rank->node].name, id);
        for (uint32_t i = 0; i < rank->property_count && with_properties; i++)
            note_property(setup, &rank->properties[i], id);
    }
}

/* "value", or "one (rank 0); other (ranks 1-3)". */
static const char *describe(const struct subject *subject, struct arena *texts)
{
    if (subject->variants.count == 1)
        return subject->variants.items[0].value;
    struct buffer text = {0};
    for (size_t i = 0; i < subject->variants.count; i++) {
        const struct variant *variant = &subject->variants.items[i];
        buffer_print(&text, "%s%s (", i ? "; " : "", variant->value);
        rank_list_print(&text, variant->ranks.items, variant->ranks.count, SIZE_MAX);
        buffer_print(&text, ")");
    }
    const char *copy = arena_string(texts, buffer_text(&text));
    buffer_free(&text);
    return copy;
}

static int change_order(const void *left, const void *right)
{
    const struct change *a = left;
    const struct change *b = right;
    return a->kind != b->kind ? COMPARE(a->kind, b->kind) : strcmp(a->name, b->name);
}

/* Lists every subject of one run as a change. */
static void list_setup(struct changes *changes, const struct trace *trace, unsigned run)
{
    struct setup setup = {.texts = &changes->texts};
    read_setup(&setup, trace, changes->knows_settings);
    for (size_t i = 0; i < setup.subjects.count; i++) {
        struct subject *subject = &setup.subjects.items[i];
        struct change change = {.kind = subject->kind, .name = subject->name};
        change.values[run] = describe(subject, &changes->texts);
        ARRAY_PUSH(changes->list, change);
        for (size_t k = 0; k < subject->variants.count; k++)
            free(subject->variants.items[k].ranks.items);
        free(subject->variants.items);
        dictionary_free(&subject->by_value);
    }
    free(setup.subjects.items);
    for (unsigned kind = 0; kind < CHANGE_KINDS; kind++)
        dictionary_free(&setup.by_name[kind]);
}

static bool has_properties(const struct trace *trace)
{
    for (size_t rank = 0; rank < trace->ranks.count; rank++)
        if (trace->ranks.items[rank].property_count)
            return true;
    return false;
}

void diff_setups(struct changes *changes, const struct trace *before, const struct trace *after)
{
    *changes = (struct changes){.knows_settings = has_properties(before) && has_properties(after)};
    list_setup(changes, before, 0);
    list_setup(changes, after, 1);
    ARRAY_SORT(changes->list, change_order);
    struct change *items = changes->list.items;
    size_t kept = 0;
    for (size_t i = 0; i < changes->list.count; i++) {
        struct change change = items[i];
        if (i + 1 < changes->list.count && change_order(&change, &items[i + 1]) == 0) {
            unsigned other = change.values[0] != NULL;
            change.values[other] = items[++i].values[other];
        }
        if (!change.values[0] || !change.values[1] || strcmp(change.values[0], change.values[1]))
            items[kept++] = change;
    }
    changes->list.count = kept;
}

void changes_free(struct changes *changes)
{
    free(changes->list.items);
    arena_free(&changes->texts);
}
