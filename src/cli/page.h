/* A page is text that is laid out for a terminal: paragraphs that wrap, and tables that shrink to
 * fit. Control characters and bytes that are not UTF-8 show as '?'. */
#pragma once

#include <stdio.h>

#include "base/bytes.h"
#include "base/memory.h"
#include "base/units.h"

enum {
    PAGE_WIDTH = 100,
    PAGE_HEIGHT = 45,
    TABLE_COLUMNS = 12
};

/* All zero is an empty page. */
struct page {
    struct buffer text;
    size_t lines;
};

/* Adds a paragraph whose first line starts with `lead`, and whose others are indented as far. */
void page_say(struct page *page, const char *lead, const char *format, ...) PRINTF_LIKE(3, 4);

void page_skip_line(struct page *page);

/* Writes the page, or drops it if `out` is NULL, and leaves it empty. */
void page_flush(struct page *page, FILE *out);

struct text_table {
    /* A letter for each column: 'l' or 'r' for its alignment, or 'L' for the one whose texts lose
     * their middle if the table is too wide. */
    const char *layout;
    ARRAY(char *) cells; /* row by row, the headings first */
};

/* Adds cells, which the format separates with tabs. */
void table_cells(struct text_table *table, const char *format, ...) PRINTF_LIKE(2, 3);

/* Adds one cell that may hold anything. */
void table_text(struct text_table *table, const char *text);

/* Moves the table to the page. */
void page_add_table(struct page *page, struct text_table *table);

/* "1.25 ms" for a time in seconds, and "-" for none. */
struct label label_seconds(double seconds);

/* "12.5%", or "-" for a part of nothing. */
struct label label_share(double part, double whole);

static inline const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}
