#include "cli/rows.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/utf8.h"

enum {
    FLUSH_BYTES = 32 << 10,
    SECOND_DIGITS = 9
};

/* Rows are made of very short pieces, for which the call of buffer_put would be the main cost. */
static ALWAYS_INLINE void append(struct buffer *buffer, const void *data, size_t size)
{
    if (UNLIKELY(size > buffer->capacity - buffer->size) && !buffer_reserve(buffer, size))
        return;
    if (size)
        memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
}

static ALWAYS_INLINE void put(struct buffer *buffer, const char *text)
{
    append(buffer, text, strlen(text));
}

static ALWAYS_INLINE void put_repeated(struct buffer *buffer, char letter, size_t count)
{
    while (count--)
        append(buffer, &letter, 1);
}

static void put_digits(struct buffer *buffer, uint64_t number, size_t least)
{
    char digits[20];
    size_t at = sizeof digits;
    for (; number || sizeof digits - at < least; number /= 10)
        digits[--at] = (char)('0' + number % 10);
    append(buffer, digits + at, sizeof digits - at);
}

/* With `escape`, as the inside of a JSON string, which also keeps control codes off a terminal. */
static void put_valid(struct buffer *buffer, const char *text, bool escape)
{
    while (*text) {
        size_t plain = 0;
        while (text[plain] >= ' ' && text[plain] <= '~' && text[plain] != '"' &&
               text[plain] != '\\')
            plain++;
        append(buffer, text, plain);
        text += plain;
        if (!*text)
            return;
        size_t length = utf8_length(text);
        uint8_t last = (uint8_t)text[length ? length - 1 : 0];
        bool control = length == 1 || (length == 2 && text[0] == '\xc2' && last < 0xa0);
        if (!length)
            put(buffer, UTF8_REPLACEMENT);
        else if (!escape || !control)
            append(buffer, text, length);
        else if (last == '"' || last == '\\' || last == '\n')
            buffer_print(buffer, "\\%c", last == '\n' ? 'n' : last);
        else
            buffer_print(buffer, "\\u%04x", last);
        text += length ? length : 1;
    }
}

static void put_string(struct rows *rows, const char *text)
{
    bool quoted = rows->format == ROWS_JSONL || (rows->format == ROWS_TEXT && strpbrk(text, " ="));
    put_repeated(&rows->value, '"', quoted);
    put_valid(&rows->value, text, rows->format != ROWS_CSV);
    put_repeated(&rows->value, '"', quoted);
}

static void put_csv_cell(struct buffer *output, const struct buffer *cell, bool is_text)
{
    bool quoted = false;
    for (size_t i = 0; is_text && i < cell->size; i++)
        quoted |= strchr(",\";\t\r\n", cell->data[i]) != NULL;
    put_repeated(output, '"', quoted);
    size_t first = 0;
    while (first + 1 < cell->size && cell->data[first] == ' ')
        first++;
    if (is_text && cell->size && strchr("=+-@\t\r\n", cell->data[first]))
        put(output, "'");
    for (size_t i = 0; quoted && i < cell->size; i++)
        put_repeated(output, (char)cell->data[i], cell->data[i] == '"' ? 2 : 1);
    if (!quoted)
        append(output, cell->data, cell->size);
    put_repeated(output, '"', quoted);
}

void rows_csv_text(struct buffer *output, const char *text)
{
    struct buffer cell = {0};
    put_valid(&cell, text, false);
    put_csv_cell(output, &cell, true);
    buffer_free(&cell);
}

static void put_aligned(struct buffer *output, const void *text, size_t size, int width)
{
    size_t padding = (size_t)abs(width) > size ? (size_t)abs(width) - size : 0;
    put_repeated(output, ' ', width > 0 ? padding : 0);
    append(output, text, size);
    put_repeated(output, ' ', width < 0 ? padding : 0);
}

static void begin_value(struct rows *rows, unsigned column)
{
    if (rows->closer) {
        if (rows->items++)
            put(&rows->value, rows->format == ROWS_CSV ? " " : ",");
        return;
    }
    if (rows->format == ROWS_CSV)
        put_repeated(&rows->output, ',', column - rows->column);
    rows->column = column;
    rows->value.size = 0;
}

static void end_value(struct rows *rows, bool is_text)
{
    const struct row_column *column = &rows->columns[rows->column];
    struct buffer *output = &rows->output;
    if (rows->closer || (rows->format == ROWS_TEXT && !rows->value.size))
        return;
    if (rows->format == ROWS_CSV) {
        put_csv_cell(output, &rows->value, is_text);
    } else if (rows->format == ROWS_TEXT && column->width) {
        put_repeated(output, ' ', rows->started);
        put_aligned(output, rows->value.data, rows->value.size, column->width);
    } else {
        put(output, rows->format == ROWS_TEXT ? " " : rows->started ? ",\"" : "{\"");
        put(output, column->key);
        put(output, rows->format == ROWS_TEXT ? "=" : "\":");
        append(output, rows->value.data, rows->value.size);
    }
    rows->started = true;
}

void rows_open(struct rows *rows, enum row_format format, const struct row_column *columns,
               unsigned column_count)
{
    *rows = (struct rows){.format = format, .columns = columns, .column_count = column_count};
    bool text_heading = format == ROWS_TEXT && column_count > 1 && columns[1].width;
    if (format != ROWS_CSV && !text_heading)
        return;
    for (unsigned i = 0; i < column_count; i++)
        if (format == ROWS_CSV || columns[i].width)
            rows_string(rows, i, columns[i].key);
    rows_end_row(rows);
}

void rows_number(struct rows *rows, unsigned column, uint64_t number)
{
    begin_value(rows, column);
    put_digits(&rows->value, number, 1);
    end_value(rows, false);
}

static uint64_t put_sign(struct buffer *buffer, int64_t number)
{
    put_repeated(buffer, '-', number < 0);
    return number < 0 ? -(uint64_t)number : (uint64_t)number;
}

void rows_signed(struct rows *rows, unsigned column, int64_t number)
{
    begin_value(rows, column);
    put_digits(&rows->value, put_sign(&rows->value, number), 1);
    end_value(rows, false);
}

void rows_real(struct rows *rows, unsigned column, double number)
{
    if (!isfinite(number)) {
        rows_null(rows, column);
        return;
    }
    /* The shorter form, if it reads back as the same number. */
    char text[32];
    snprintf(text, sizeof text, "%.15g", number);
    if (strtod(text, NULL) != number)
        snprintf(text, sizeof text, "%.17g", number);
    begin_value(rows, column);
    put(&rows->value, text);
    end_value(rows, false);
}

void rows_seconds(struct rows *rows, unsigned column, nanoseconds time)
{
    begin_value(rows, column);
    uint64_t size = put_sign(&rows->value, time);
    put_digits(&rows->value, size / SECOND, 1);
    put(&rows->value, ".");
    put_digits(&rows->value, size % SECOND, SECOND_DIGITS);
    end_value(rows, false);
}

void rows_flag(struct rows *rows, unsigned column, bool flag)
{
    begin_value(rows, column);
    put(&rows->value, flag ? "true" : "false");
    end_value(rows, false);
}

void rows_null(struct rows *rows, unsigned column)
{
    begin_value(rows, column);
    put(&rows->value, rows->format == ROWS_JSONL ? "null" : rows->closer ? "?" : "");
    end_value(rows, false);
}

void rows_string(struct rows *rows, unsigned column, const char *text)
{
    begin_value(rows, column);
    put_string(rows, text);
    end_value(rows, true);
}

static void begin_nested(struct rows *rows, unsigned column, const char brackets[2])
{
    begin_value(rows, column);
    put_repeated(&rows->value, brackets[0], rows->format == ROWS_JSONL);
    rows->closer = brackets[1];
    rows->items = 0;
}

void rows_begin_list(struct rows *rows, unsigned column)
{
    begin_nested(rows, column, "[]");
}

void rows_begin_object(struct rows *rows, unsigned column)
{
    begin_nested(rows, column, "{}");
}

/* Outside JSON each pair has a line of its own. */
void rows_pair(struct rows *rows, const char *name, const char *text)
{
    static const char *const separators[] = {"\n    ", "\n", ","};
    if (rows->items++ || rows->format == ROWS_TEXT)
        put(&rows->value, separators[rows->format]);
    put_string(rows, name);
    put(&rows->value, rows->format == ROWS_JSONL ? ":" : "=");
    put_string(rows, text);
}

void rows_end_nested(struct rows *rows)
{
    put_repeated(&rows->value, rows->closer, rows->format == ROWS_JSONL);
    rows->closer = 0;
    end_value(rows, true);
}

static bool flush(struct rows *rows)
{
    if (rows->output.failed || rows->value.failed)
        memory_exhausted(MAX(rows->output.size, rows->value.size), 1);
    size_t size = rows->output.size;
    rows->output.size = 0;
    return !size || fwrite(rows->output.data, size, 1, stdout) == 1;
}

bool rows_end_row(struct rows *rows)
{
    struct buffer *output = &rows->output;
    if (rows->format == ROWS_CSV)
        put_repeated(output, ',', rows->column_count - 1 - rows->column);
    while (rows->format == ROWS_TEXT && output->size && output->data[output->size - 1] == ' ')
        output->size--;
    put(output, rows->format == ROWS_JSONL ? "}\n" : "\n");
    rows->started = false;
    rows->column = 0;
    return output->size < FLUSH_BYTES || flush(rows);
}

void rows_close(struct rows *rows)
{
    flush(rows);
    buffer_free(&rows->output);
    buffer_free(&rows->value);
}
