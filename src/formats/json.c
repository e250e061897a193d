#include "formats/json.h"

#include <math.h>
#include <stdlib.h>

#include "base/utf8.h"

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    char *mended = utf8_repair(text);
    json_t *string = json_string(mended);
    free(mended);
    return string;
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *json_number(double number)
{
    return json_real(isfinite(number) ? number : 0);
}

json_t *json_ranks(const uint32_t *ranks, size_t count)
{
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_integer(ranks[i]));
    return list;
}
