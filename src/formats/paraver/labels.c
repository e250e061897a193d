#include "formats/paraver/labels.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "base/utf8.h"

/* U+2400 to U+241F are these two bytes, and then 0x80 plus the control character. */
#define PICTURE_START "\xe2\x90"

const char *labels_clean(struct arena *arena, const char *text)
{
    char *valid = utf8_repair(text);
    struct buffer label = {0};
    for (const char *at = text_trim(valid); *at; at++) {
        if ((uint8_t)*at < ' ')
            buffer_print(&label, PICTURE_START "%c", 0x80 + *at);
        else
            buffer_put(&label, at, 1);
    }
    const char *copy = label.size ? arena_copy(arena, label.data, label.size) : "(no name)";
    buffer_free(&label);
    free(valid);
    return copy;
}

char *labels_restore(struct arena *arena, const char *label)
{
    char *text = arena_string(arena, label);
    char *to = text;
    for (const char *at = label; *at; at++) {
        bool is_picture =
            strncmp(at, PICTURE_START, 2) == 0 && (uint8_t)at[2] > 0x80 && (uint8_t)at[2] < 0xa0;
        at += is_picture ? 2 : 0;
        *to++ = (char)(is_picture ? *at & 0x1f : *at);
    }
    *to = 0;
    return text;
}

struct prv_type *labels_find_type(const struct prv_labels *labels, int64_t type)
{
    uint32_t at = map_get(&labels->by_type, (uint64_t)type);
    return at == NONE ? NULL : &labels->types.items[at];
}

static uint32_t list_of(const struct prv_labels *labels, int64_t type)
{
    if (type == LABELS_OF_STATES)
        return 0;
    const struct prv_type *found = labels_find_type(labels, type);
    return found ? found->list : NONE;
}

void labels_add_type(struct prv_labels *labels, int64_t type, const char *label, int64_t sharing)
{
    if (list_of(labels, type) != NONE)
        return;
    uint32_t at = (uint32_t)labels->types.count;
    struct prv_type added = {type, labels_clean(&labels->arena, label), 0,
                             sharing == type ? at + 1 : list_of(labels, sharing)};
    ARRAY_PUSH(labels->types, added);
    map_put(&labels->by_type, (uint64_t)type, at);
}

void labels_add_value(struct prv_labels *labels, int64_t type, int64_t value, const char *label)
{
    uint32_t list = list_of(labels, type);
    const int64_t key[] = {list, value};
    uint32_t *at = dictionary_at(&labels->by_value, key, sizeof key);
    if (*at != NONE)
        return;
    *at = (uint32_t)labels->values.count;
    ARRAY_PUSH(labels->values,
               (struct prv_value){list, value, labels_clean(&labels->arena, label)});
}

const char *labels_of_type(const struct prv_labels *labels, int64_t type)
{
    const struct prv_type *found = labels_find_type(labels, type);
    return found ? found->label : NULL;
}

const char *labels_of_value(const struct prv_labels *labels, int64_t type, int64_t value)
{
    const int64_t key[] = {list_of(labels, type), value};
    uint32_t at = dictionary_get(&labels->by_value, key, sizeof key);
    return at == NONE ? NULL : labels->values.items[at].label;
}

void labels_free(struct prv_labels *labels)
{
    free(labels->types.items);
    free(labels->values.items);
    map_free(&labels->by_type);
    dictionary_free(&labels->by_value);
    map_free(&labels->colours);
    arena_free(&labels->arena);
}

double labels_scale(const struct prv_labels *labels, int64_t type)
{
    const struct prv_type *known = labels_find_type(labels, type);
    double scale = 1;
    for (uint32_t i = 0; known && i < known->decimals; i++)
        scale *= 10;
    return scale;
}
