#include "view/html/bundle.h"

#include <stdlib.h>

#include "base/affixes.h"
#include "base/memory.h"
#include "view/script.h"

#define STYLE_TAG "<link rel=\"stylesheet\" href=\""
#define SCRIPT_TAG "<script type=\"module\" src=\""
#define SCRIPT_END "</script>"

void put_base64(struct buffer *out, const uint8_t *data, size_t size)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *at = buffer_must_reserve(out, (size + 2) / 3 * 4);
    for (size_t i = 0; i < size; i += 3, out->size += 4) {
        size_t count = MIN(size - i, 3);
        uint32_t bits = 0;
        for (size_t k = 0; k < count; k++)
            bits |= (uint32_t)data[i + k] << (16 - 8 * k);
        for (size_t k = 0; k < 4; k++)
            *at++ = (char)(k <= count ? digits[bits >> (18 - 6 * k) & 63] : '=');
    }
}

/* In base64, so that nothing in the code can end its tag. */
static bool put_script(struct buffer *out, const struct asset *entry, struct error *error)
{
    struct buffer code = {0};
    bool fine = script_join(&code, entry, error);
    buffer_print(out, SCRIPT_TAG "data:text/javascript;charset=utf-8;base64,");
    put_base64(out, code.data, code.size);
    buffer_print(out, "\">" SCRIPT_END);
    buffer_free(&code);
    return fine;
}

/* The file that a tag names between `start` and the next quote, or NULL. */
static const struct asset *named_asset(const char *start)
{
    char *name = memory_format("%.*s", (int)strcspn(start, "\""), start);
    const struct asset *asset = asset_find(name);
    free(name);
    return asset;
}

bool bundle_page(struct buffer *before, struct buffer *after, struct error *error)
{
    const struct asset *page = asset_find("index.html");
    struct buffer *out = before;
    for (const char *at = page ? page->text : ""; *at;) {
        bool is_style = text_starts_with(at, STYLE_TAG);
        if (!is_style && !text_starts_with(at, SCRIPT_TAG)) {
            buffer_put(out, at++, 1);
            continue;
        }
        const char *closing = is_style ? ">" : SCRIPT_END;
        const char *end = strstr(at, closing);
        const struct asset *asset = named_asset(at + strlen(is_style ? STYLE_TAG : SCRIPT_TAG));
        if (!asset || !end)
            return FAIL(error, "this ranktrace was built without a file that its page names");
        if (is_style) {
            buffer_print(out, "<style>\n%s</style>", asset->text);
        } else {
            out = after;
            if (!put_script(out, asset, error))
                return false;
        }
        at = end + strlen(closing);
    }
    return out == after || FAIL(error, "this ranktrace was built without its page");
}
