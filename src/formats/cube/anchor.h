/* A report's anchor.xml, reduced to the elements that define something. Each keeps its attributes
 * and the texts of its simple children alike, as named fields. */
#pragma once

#include "formats/cube/container.h"

enum element_kind {
    ELEMENT_METRIC,
    ELEMENT_REGION,
    ELEMENT_CNODE,
    ELEMENT_TREE_NODE,
    ELEMENT_GROUP,
    ELEMENT_LOCATION,
    ELEMENT_CART,
    ELEMENT_DIM,
    ELEMENT_COORD, /* its own text is the field "" */
    ELEMENT_KINDS
};

struct element {
    const struct field *fields;
    /* The place of the element around it, in the list of the kind that belongs there, or NONE. */
    uint32_t parent;
    uint32_t line;
};

struct anchor {
    struct element_list {
        struct element *items; /* in the order of their opening tags */
        size_t count;
        size_t capacity;
    } lists[ELEMENT_KINDS];
    struct arena arena;
};

/* Free the anchor after a failure too. */
MUST_CHECK bool anchor_read(struct anchor *anchor, const struct container *container,
                            struct error *error);

/* "" if the element has no such field. */
const char *element_text(const struct element *element, const char *name);

/* NONE unless the field is a whole number below that. */
uint32_t element_number(const struct element *element, const char *name);

void anchor_free(struct anchor *anchor);
