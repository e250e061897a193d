/* Prints rows of named values to standard output as they come: as text, CSV or JSON lines. Any
 * bytes in a string give valid UTF-8, and no CSV cell starts a spreadsheet's formula. */
#pragma once

#include "base/bytes.h"
#include "base/units.h"

/* In the order of ROW_FORMAT_NAMES. */
enum row_format {
    ROWS_TEXT,
    ROWS_CSV,
    ROWS_JSONL
};

#define ROW_FORMAT_NAMES "text|csv|jsonl"

struct row_column {
    const char *key;
    /* In text: the width of a value that stands without its key, negative to align it left; 0 for
     * key=value, where an empty string is left out. */
    int width;
};

struct rows {
    enum row_format format;
    const struct row_column *columns;
    unsigned column_count;
    struct buffer output;
    struct buffer value;
    bool started;    /* the row has a value */
    unsigned column; /* of the latest value */
    char closer;     /* of the list or object that is open, or 0 */
    size_t items;    /* in it */
};

/* Prints a heading, if the format has one. */
void rows_open(struct rows *rows, enum row_format format, const struct row_column *columns,
               unsigned column_count);

/* A row's values come in the order of their columns. In a list, `column` is ignored. */
void rows_number(struct rows *rows, unsigned column, uint64_t number);
void rows_signed(struct rows *rows, unsigned column, int64_t number);
void rows_real(struct rows *rows, unsigned column, double number); /* null unless it is finite */
void rows_seconds(struct rows *rows, unsigned column, nanoseconds time);
void rows_flag(struct rows *rows, unsigned column, bool flag);
void rows_null(struct rows *rows, unsigned column);
void rows_string(struct rows *rows, unsigned column, const char *text);

/* The values up to rows_end_nested are one list, and the pairs one object. They do not nest. */
void rows_begin_list(struct rows *rows, unsigned column);
void rows_begin_object(struct rows *rows, unsigned column);
void rows_pair(struct rows *rows, const char *name, const char *text);
void rows_end_nested(struct rows *rows);

/* False once standard output has failed. */
bool rows_end_row(struct rows *rows);

void rows_close(struct rows *rows);

/* Appends one CSV cell, for tables whose columns are not known beforehand. */
void rows_csv_text(struct buffer *output, const char *text);
