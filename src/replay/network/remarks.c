#include "replay/network/remarks.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
    MOST_REMARKS = 100
};

bool remarks_are_full(const struct remarks *remarks)
{
    return remarks->list.count > MOST_REMARKS;
}

void remarks_add(struct remarks *remarks, bool warning, const char *format, ...)
{
    if (remarks_are_full(remarks))
        return;
    char text[sizeof(struct error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < remarks->list.count; i++)
        if (strcmp(remarks->list.items[i].text, text) == 0)
            return;
    if (remarks->list.count == MOST_REMARKS)
        snprintf(text, sizeof text, "further notes and warnings are not shown");
    ARRAY_PUSH(remarks->list, (struct remark){warning, memory_format("%s", text)});
}

void remarks_free(struct remarks *remarks)
{
    for (size_t i = 0; i < remarks->list.count; i++)
        free(remarks->list.items[i].text);
    free(remarks->list.items);
    *remarks = (struct remarks){0};
}

static bool exists_at(char found[PATH_MAX], const char *folder, int length, const char *path)
{
    return *path && path_format(found, "%.*s%s", length, folder, path) && access(found, F_OK) == 0;
}

bool path_search(char found[PATH_MAX], const char *path, const char *config,
                 struct remarks *remarks, struct error *error)
{
    if (strlen(path) >= PATH_MAX)
        return FAIL(error, "'%.40s...' is too long for a path", path);
    int folder = (int)(path_name(config) - config);
    if (exists_at(found, "", 0, path) || (*path != '/' && exists_at(found, config, folder, path)))
        return true;
    /* Longer endings first: every OTF2 archive's last part is traces.otf2. */
    for (const char *ending = path; (ending = strchr(ending, '/'));) {
        ending += strspn(ending, "/");
        if (exists_at(found, config, folder, ending)) {
            remarks_add(remarks, false, "%s: there is no %s; using %s", config, path, found);
            return true;
        }
    }
    return FAIL(error, "cannot find '%s' from the working directory or beside %s", path, config);
}
