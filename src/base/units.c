#include "base/units.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct unit {
    const char *name;
    double factor;
};

static const struct unit size_units[] = {
    {"", 1},       {"B", 1},        {"K", 0x1p10}, {"KiB", 0x1p10}, {"kB", 1e3},
    {"M", 0x1p20}, {"MiB", 0x1p20}, {"MB", 1e6},   {"G", 0x1p30},   {"GiB", 0x1p30},
    {"GB", 1e9},   {"T", 0x1p40},   {"TB", 1e12},  {"TiB", 0x1p40}, {NULL, 0},
};

static const struct unit time_units[] = {
    {"", 1e9},    {"ns", 1},   {"us", 1e3},   {"\u00b5s", 1e3}, {"ms", 1e6},    {"s", 1e9},
    {"sec", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9},    {"d", 86400e9}, {NULL, 0},
};

#define LARGEST_AMOUNT 0x1p62

/* Reads a plain decimal number and a unit. Negative if the text is something else. */
static double parse_amount(const char *text, const struct unit *units)
{
    char *rest;
    double number = strtod(text, &rest);
    if (rest == text || strspn(text, "0123456789.eE+-") < (size_t)(rest - text))
        return -1;
    rest += strspn(rest, " ");
    for (; units->name; units++)
        if (strcasecmp(rest, units->name) == 0)
            return number * units->factor;
    return -1;
}

/* The preloaded library does without libm. */
static int64_t nearest(double amount)
{
    int64_t whole = (int64_t)amount;
    return whole + (amount - (double)whole >= 0.5);
}

bool units_parse_size(const char *text, uint64_t *bytes, struct error *error)
{
    double amount = parse_amount(text, size_units);
    if (amount < 0)
        return FAIL(error, "'%s' is not a size; write it like 4096, 512M or 2GiB", text);
    if (amount >= LARGEST_AMOUNT)
        return FAIL(error, "'%s' is too large: a size is below 4 EiB", text);
    *bytes = (uint64_t)nearest(amount);
    return true;
}

bool units_parse_time(const char *text, nanoseconds *time, struct error *error)
{
    double amount = parse_amount(text, time_units);
    if (amount < 0)
        return FAIL(error, "'%s' is not a time; write it like 1.5ms, 30s, 10min or 2h", text);
    if (amount >= LARGEST_AMOUNT)
        return FAIL(error, "'%s' is too large: a time is at most 146 years", text);
    *time = nearest(amount);
    return true;
}

bool units_parse_count(const char *text, uint64_t least, uint64_t most, uint64_t *count,
                       struct error *error)
{
    char *rest;
    errno = 0;
    *count = strtoull(text, &rest, 10);
    if (!isdigit((unsigned char)text[0]) || *rest || errno || *count < least || *count > most)
        return FAIL(error, "'%s' is not a whole number from %" PRIu64 " to %" PRIu64, text, least,
                    most);
    return true;
}

/* Three significant digits in the largest unit that fits. The first unit is whole. */
static struct label scale(double amount, const struct unit *units)
{
    const struct unit *unit = units;
    double magnitude = amount < 0 ? -amount : amount;
    while (unit[1].name && magnitude >= unit[1].factor * 0.9995)
        unit++;
    magnitude /= unit->factor;
    int decimals = unit == units || magnitude >= 99.95 ? 0 : magnitude >= 9.995 ? 1 : 2;
    struct label label;
    snprintf(label.text, sizeof label.text, "%.*f %s", decimals, amount / unit->factor,
             unit->name);
    return label;
}

struct label units_time(nanoseconds time)
{
    static const struct unit brief[] = {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {0}};
    static const struct unit lasting[] = {{"s", 1e9}, {"min", 60e9}, {"h", 3600e9}, {0}};
    return scale((double)time, time > -600 * SECOND && time < 600 * SECOND ? brief : lasting);
}

struct label units_size(uint64_t bytes)
{
    static const struct unit units[] = {{"B", 1},        {"KiB", 0x1p10}, {"MiB", 0x1p20},
                                        {"GiB", 0x1p30}, {"TiB", 0x1p40}, {"PiB", 0x1p50},
                                        {NULL, 0}};
    return scale((double)bytes, units);
}

struct label units_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct label label = {{0}};
    char *out = label.text;
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    return label;
}
