/* Each module becomes a block, after those that it imports, and leaves its exports in a table. */
#include "view/script.h"

#include <stdlib.h>

#include "base/affixes.h"
#include "base/memory.h"

#define TABLE "joinedModules"
#define IMPORT "import "
#define FROM " from \""
#define EXPORT "export "

struct joining {
    struct buffer *out;
    ARRAY(const struct asset *) begun;
    struct error *error;
};

static bool put_module(struct joining *joining, const struct asset *module);

/* The length of the folder, with its slash, that holds the first `length` bytes of `name`. */
static size_t folder_length(const char *name, size_t length)
{
    while (length && name[length - 1] != '/')
        length--;
    return length;
}

/* The module that a relative name, which ends at a quote, means in `importer`; or NULL. */
static const struct asset *resolve(const struct asset *importer, const char *relative)
{
    size_t folder = folder_length(importer->name, strlen(importer->name));
    relative += text_starts_with(relative, "./") ? 2 : 0;
    for (; folder && text_starts_with(relative, "../"); relative += 3)
        folder = folder_length(importer->name, folder - 1);
    char *name = memory_format("%.*s%.*s", (int)folder, importer->name,
                               (int)strcspn(relative, "\""), relative);
    const struct asset *found = asset_find(name);
    free(name);
    return found;
}

/* Joins what the statement at `at` imports, and returns where that ends; NULL on failure. */
static const char *put_import(struct joining *joining, const struct asset *module, const char *at,
                              struct buffer *code)
{
    const char *names = at + strlen(IMPORT);
    const char *from = strstr(names, FROM);
    const struct asset *imported = from ? resolve(module, from + strlen(FROM)) : NULL;
    if (!imported) {
        (void)FAIL(joining->error, "this ranktrace was built without a file that %s imports",
                   module->name);
        return NULL;
    }
    buffer_print(code, "const %.*s = " TABLE "[\"%s\"];", (int)(from - names), names,
                 imported->name);
    return put_module(joining, imported) ? from + strcspn(from, "\n") : NULL;
}

/* Appends the name that a declaration gives, and a comma. */
static void put_declared(struct buffer *names, const char *declaration)
{
    const char *end = declaration + strcspn(declaration, "(={\n");
    const char *name =
        declaration + (text_starts_with(declaration, "async ") ? strlen("async ") : 0);
    name += strcspn(name, " ") + 1;
    if (name < end)
        buffer_print(names, "%.*s, ", (int)strcspn(name, " ("), name);
}

static bool put_module(struct joining *joining, const struct asset *module)
{
    for (size_t i = 0; i < joining->begun.count; i++)
        if (joining->begun.items[i] == module)
            return true;
    ARRAY_PUSH(joining->begun, module);
    struct buffer code = {0};
    struct buffer names = {0};
    const char *at = module->text;
    while (at && *at) {
        if (text_starts_with(at, IMPORT)) {
            at = put_import(joining, module, at, &code);
            continue;
        }
        if (text_starts_with(at, EXPORT)) {
            at += strlen(EXPORT);
            put_declared(&names, at);
        }
        size_t length = strcspn(at, "\n");
        length += at[length] == '\n';
        buffer_print(&code, "%.*s", (int)length, at);
        at += length;
    }
    buffer_print(joining->out, "{\n%s\n" TABLE "[\"%s\"] = { %s};\n}\n", buffer_text(&code),
                 module->name, buffer_text(&names));
    joining->out->failed |= code.failed || names.failed;
    buffer_free(&code);
    buffer_free(&names);
    return at != NULL;
}

bool script_join(struct buffer *out, const struct asset *entry, struct error *error)
{
    struct joining joining = {.out = out, .error = error};
    buffer_print(out, "const " TABLE " = {};\n");
    bool fine = put_module(&joining, entry);
    free((void *)joining.begun.items);
    return fine && (!out->failed || FAIL(error, "there is no memory for the page's code"));
}
