/* Splits a table of coordinates into rows whose key comes first, however its columns were laid
 * out. coords.c gives the rows their meaning. */
#pragma once

#include "base/text.h"
#include "model/topology.h"

#define DIGITS "0123456789"

/* A line that is not empty and no comment. */
struct row {
    unsigned line;
    uint32_t indent; /* empty cells before the key */
    uint32_t count;  /* of cells after the key */
    bool is_heading; /* it may well name the columns */
    const char *key;
    const char **cells;
};

struct sheet {
    ARRAY(struct row) rows;
    struct dictionary hosts; /* the run's, in lower case and without their domains */
    struct arena scratch;
};

void sheet_read(struct sheet *sheet, struct text *text, const struct trace *definitions);
void sheet_free(struct sheet *sheet);

/* A copy in lower case, which lasts as long as the sheet. */
const char *sheet_lower(struct sheet *sheet, const char *name);

bool sheet_is_host(struct sheet *sheet, const char *name);

/* The length of a name without its domain. An address has none. */
size_t host_short_length(const char *name);

/* Spreadsheets may write 3 as 3.0. */
bool cell_parse(const char *cell, long long *value);

/* Whether there are cells after the key, and all are whole numbers. */
bool row_is_numbers(const struct row *row);
