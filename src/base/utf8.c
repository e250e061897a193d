#include "base/utf8.h"

#include <stdint.h>
#include <string.h>

#include "base/memory.h"

size_t utf8_length(const char *text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t *at = (const uint8_t *)text;
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc0 || at[0] >= 0xf8)
        return 0;
    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    uint32_t code = at[0] & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3fU);
    }
    int surrogate = code >= 0xd800 && code <= 0xdfff;
    return code >= least[length] && code <= 0x10ffff && !surrogate ? length : 0;
}

char *utf8_repair(const char *text)
{
    char *copy = memory_new(strlen(text) + 1, strlen(UTF8_REPLACEMENT));
    for (char *end = copy; *text;) {
        size_t length = utf8_length(text);
        end = length ? mempcpy(end, text, length) : stpcpy(end, UTF8_REPLACEMENT);
        text += length ? length : 1;
    }
    return copy;
}
