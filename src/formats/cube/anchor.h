/* A report's anchor.xml, reduced to the elements that define something. Each keeps its attributes
 * and the texts of its simple children alike, as named fields, and so our own `attr` children. */
#pragma once

#include "formats/cube/container.h"

enum element_kind {
    ELEMENT_CUBE, /* the root */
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
    /* Where a further cart belongs in the text, and how many bytes there it replaces. */
    struct cart_place {
        enum {
            CARTS_NOWHERE,
            CARTS_IN_LIST,  /* before the end of `topologies` */
            CARTS_NEED_LIST /* there is no such element, or an empty one that is replaced */
        } form;
        uint64_t offset;
        uint64_t size;
    } carts;
};

/* Gives the text of anchor.xml to `take` piece by piece, inflating it if need be. */
MUST_CHECK bool anchor_stream(const struct container *container,
                              bool (*take)(void *context, const uint8_t *text, size_t size,
                                           struct error *error),
                              void *context, struct error *error);

/* Free the anchor after a failure too. */
MUST_CHECK bool anchor_read(struct anchor *anchor, const struct container *container,
                            struct error *error);

/* "" if the element has no such field. */
const char *element_text(const struct element *element, const char *name);

/* NONE unless the field is a whole number below that. */
uint32_t element_number(const struct element *element, const char *name);

void anchor_free(struct anchor *anchor);
