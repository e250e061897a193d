/* What the parts of the .cubex reader share. */
#pragma once

#include "formats/cube/anchor.h"
#include "formats/cube/words.h"
#include "model/profile.h"

/* The orders in which a metric's rows may be numbered. */
enum row_order {
    ORDER_EXCLUSIVE,
    ORDER_INCLUSIVE,
    ORDER_SIMPLE,
    ROW_ORDERS
};

struct report {
    struct container container;
    struct anchor anchor;
    struct profile *profile;    /* its call paths are the cnodes, in the order of their tags */
    uint32_t *columns;          /* for each location id of the file, the profile's location */
    uint32_t *rows[ROW_ORDERS]; /* for each row number, the call path */
    uint32_t *first_child;      /* by call path */
    uint32_t *next_sibling;
};

/* Opens the file and reads all but its values. Close the report after a failure too; that frees
 * its profile, unless that was taken and set to NULL. */
MUST_CHECK bool report_open(struct report *report, const char *path, struct error *error);
void report_close(struct report *report);

/* Adds nodes, ranks, locations and topologies, and fills `columns`. */
MUST_CHECK bool report_read_system(struct report *report, struct error *error);

/* Adds regions, sites and call paths, and fills `rows` and the links between paths. */
MUST_CHECK bool report_read_program(struct report *report, struct error *error);

/* Adds the metrics with their values. */
MUST_CHECK bool report_read_metrics(struct report *report, struct error *error);

/* An element's field as a string of the profile's. */
const char *report_text(const struct report *report, const struct element *element,
                        const char *name);

/* Says what is wrong with an element, and where it is. */
#define FAIL_AT(error, element, format, ...)                                                      \
    FAIL(error, "anchor.xml, line %u: " format, (element)->line, ##__VA_ARGS__)
