#include "view/html/bundle.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/memory.h"
#include "view/assets.h"

/* A module in a data: address cannot import by a relative name, so each gets a bare one. */
#define MODULE_PREFIX "ranktrace/"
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

/* The length of the folder, with its slash, that holds the first `length` bytes of `name`. */
static size_t folder_length(const char *name, size_t length)
{
    while (length && name[length - 1] != '/')
        length--;
    return length;
}

static void put_module(struct buffer *out, const struct asset *module)
{
    const char from[] = "from \"";
    struct buffer code = {0};
    const char *rest = module->text;
    for (const char *found; (found = strstr(rest, from));) {
        found += strlen(from);
        buffer_put(&code, rest, (size_t)(found - rest));
        size_t folder = folder_length(module->name, strlen(module->name));
        rest = found + (strncmp(found, "./", 2) == 0 ? 2 : 0);
        for (; folder && strncmp(rest, "../", 3) == 0; rest += 3)
            folder = folder_length(module->name, folder - 1);
        if (rest > found)
            buffer_print(&code, MODULE_PREFIX "%.*s", (int)folder, module->name);
    }
    buffer_print(&code, "%s", rest);
    buffer_print(out, "\"" MODULE_PREFIX "%s\":\"data:text/javascript;charset=utf-8;base64,",
                 module->name);
    put_base64(out, code.data, code.size);
    buffer_print(out, "\"");
    buffer_free(&code);
}

static void put_modules(struct buffer *out, const struct asset *entry)
{
    const char *separator = "";
    buffer_print(out, "<script type=\"importmap\">{\"imports\":{");
    for (const struct asset *asset = assets; asset->name; asset++) {
        if (!text_ends_with(asset->name, ".js"))
            continue;
        buffer_print(out, "%s\n", separator);
        put_module(out, asset);
        separator = ",";
    }
    buffer_print(out,
                 "}}</script>\n<script type=\"module\">import \"" MODULE_PREFIX "%s\";</script>",
                 entry->name);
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
        bool is_style = strncmp(at, STYLE_TAG, strlen(STYLE_TAG)) == 0;
        if (!is_style && strncmp(at, SCRIPT_TAG, strlen(SCRIPT_TAG)) != 0) {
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
            put_modules(out, asset);
        }
        at = end + strlen(closing);
    }
    return out == after || FAIL(error, "this ranktrace was built without its page");
}
