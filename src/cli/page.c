#include "cli/page.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "base/utf8.h"

enum {
    COLUMN_GAP = 2,
    NARROWEST_CUT = 16,
    SHORTEST_HEAD = 4
};

#define CUT_MARK ".."

static char *format_text(const char *format, va_list arguments)
{
    va_list copy;
    va_copy(copy, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, copy) + 1;
    va_end(copy);
    char *text = NEW(char, size);
    vsnprintf(text, size, format, arguments);
    return text;
}

/* The bytes of the character at `text`; 0 if a terminal would take it as a command, or garble it.
 */
static size_t printable_size(const char *text)
{
    enum {
        DELETE = 0x7f,
        C1_LEAD = 0xc2,
        C1_END = 0xa0
    };
    const unsigned char *bytes = (const unsigned char *)text;
    bool controls =
        bytes[0] < ' ' || bytes[0] == DELETE || (bytes[0] == C1_LEAD && bytes[1] < C1_END);
    return controls ? 0 : utf8_length(text);
}

/* The bytes that take one column. */
static size_t column_size(const char *text)
{
    size_t size = printable_size(text);
    return size ? size : 1;
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    for (; *text; text += column_size(text))
        width++;
    return width;
}

/* The number of bytes in the first `width` columns. */
static size_t bytes_of(const char *text, size_t width)
{
    size_t size = 0;
    for (; text[size] && width; width--)
        size += column_size(text + size);
    return size;
}

static void put_text(struct page *page, const char *text, size_t size)
{
    for (const char *end = text + size; text < end; text += column_size(text))
        buffer_put(&page->text, printable_size(text) ? text : "?", column_size(text));
}

static void put_blanks(struct page *page, size_t count)
{
    buffer_print(&page->text, "%*s", (int)count, "");
}

void page_skip_line(struct page *page)
{
    while (page->text.size && page->text.data[page->text.size - 1] == ' ')
        page->text.size--;
    buffer_put(&page->text, "\n", 1);
    page->lines++;
}

/* At a blank, but not between a number and its unit. */
static bool may_break_at(const char *text)
{
    if (*text != ' ')
        return false;
    size_t length = strcspn(text + 1, " ,.;");
    return !isdigit((unsigned char)text[-1]) || length > 3 || !strchr("sB", text[length]);
}

void page_say(struct page *page, const char *lead, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *paragraph = format_text(format, arguments);
    va_end(arguments);
    size_t indent = width_of(lead);
    put_text(page, lead, strlen(lead));
    for (const char *text = paragraph;; put_blanks(page, indent)) {
        size_t size = bytes_of(text, PAGE_WIDTH - indent);
        while (size && text[size] && !may_break_at(text + size))
            size--;
        if (!size)
            size = strcspn(text, " ");
        put_text(page, text, size);
        page_skip_line(page);
        text += size + strspn(text + size, " ");
        if (!*text)
            break;
    }
    free(paragraph);
}

void page_flush(struct page *page, FILE *out)
{
    if (out && page->text.size)
        fwrite(page->text.data, 1, page->text.size, out);
    buffer_free(&page->text);
    *page = (struct page){0};
}

void table_text(struct text_table *table, const char *text)
{
    ARRAY_PUSH(table->cells, memory_format("%s", text));
}

void table_cells(struct text_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *row = format_text(format, arguments);
    va_end(arguments);
    for (char *rest = row; rest;)
        table_text(table, strsep(&rest, "\t"));
    free(row);
}

/* Where a text that must lose its middle goes on: with a whole word, if one starts near. The
 * end of a name says the most, as it has the source line. */
static const char *find_tail(const char *text, size_t room)
{
    const char *tail = text + bytes_of(text, width_of(text) - (room - room / 4));
    const char *earlier = memrchr(text, ' ', (size_t)(tail - text));
    if (earlier && width_of(earlier + 1) + SHORTEST_HEAD <= room)
        return earlier + 1;
    const char *later = strchr(tail, ' ');
    return later && width_of(later + 1) >= room / 2 ? later + 1 : tail;
}

/* The bytes of its head, which also ends with a whole word if it has one. */
static size_t find_head(const char *text, size_t room)
{
    size_t size = bytes_of(text, room);
    const char *blank = memrchr(text, ' ', size + 1);
    return blank ? (size_t)(blank - text) : size;
}

static void put_cell(struct page *page, const char *text, size_t width, char layout)
{
    char *cut = NULL;
    if (width_of(text) > width) {
        size_t room = width - strlen(CUT_MARK);
        const char *tail = find_tail(text, room);
        size_t head = find_head(text, room - width_of(tail));
        text = cut = memory_format("%.*s" CUT_MARK "%s", (int)head, text, tail);
    }
    size_t own = width_of(text);
    put_blanks(page, layout == 'r' ? width - own : 0);
    put_text(page, text, strlen(text));
    put_blanks(page, COLUMN_GAP + (layout == 'r' ? 0 : width - own));
    free(cut);
}

void page_add_table(struct page *page, struct text_table *table)
{
    size_t columns = strlen(table->layout);
    size_t widths[TABLE_COLUMNS] = {0};
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % columns] = MAX(widths[i % columns], width_of(table->cells.items[i]));
    size_t total = COLUMN_GAP * (columns - 1);
    for (size_t column = 0; column < columns; column++)
        total += widths[column];
    size_t elastic = strcspn(table->layout, "L");
    if (elastic < columns && total > PAGE_WIDTH && widths[elastic] > NARROWEST_CUT)
        widths[elastic] -= MIN(total - PAGE_WIDTH, widths[elastic] - NARROWEST_CUT);
    for (size_t i = 0; i < table->cells.count; i++) {
        put_cell(page, table->cells.items[i], widths[i % columns], table->layout[i % columns]);
        if (i % columns == columns - 1)
            page_skip_line(page);
        free(table->cells.items[i]);
    }
    free(table->cells.items);
    *table = (struct text_table){.layout = table->layout};
}

struct label label_seconds(double seconds)
{
    nanoseconds time = units_from_seconds(seconds);
    return time ? units_time(time) : (struct label){"-"};
}

struct label label_share(double part, double whole)
{
    struct label label = {"-"};
    if (whole > 0)
        snprintf(label.text, sizeof label.text, "%.1f%%", 100 * MIN(part / whole, 1e6));
    return label;
}
