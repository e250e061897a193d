#include "replay/placement/hosts.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"

enum {
    MAX_FILE_BYTES = 64 << 20,
    MAX_HOSTS = 1 << 20
};

/* As in node1:32, for MPICH. An IPv6 address has more colons. */
static void cut_count(char *name)
{
    char *colon = strchr(name, ':');
    if (colon && !colon[1 + strspn(colon + 1, "0123456789")])
        *colon = 0;
}

static bool read_line(struct host_list *hosts, struct dictionary *seen, char *line,
                      struct error *error)
{
    line[strcspn(line, "#")] = 0;
    char *name = text_word(&line);
    if (!name)
        return true;
    cut_count(name);
    if (!*name || strpbrk(name, "[,;=\""))
        return FAIL(error,
                    "'%.80s' is not the name of one host; write one a line, as 'scontrol show "
                    "hostnames' does",
                    name);
    uint32_t *place = dictionary_at(seen, name, strlen(name));
    if (*place != NONE)
        return true;
    *place = (uint32_t)hosts->names.count;
    ARRAY_PUSH(hosts->names, name);
    return hosts->names.count <= MAX_HOSTS ||
           FAIL(error, "a list may have at most %d hosts", MAX_HOSTS);
}

bool host_list_read(struct host_list *hosts, const char *path, struct error *error)
{
    *hosts = (struct host_list){0};
    if (!text_load(&hosts->text, path, MAX_FILE_BYTES, error))
        return false;
    struct dictionary seen = {0};
    bool fine = true;
    for (char *line; fine && (line = text_line(&hosts->text));)
        fine = read_line(hosts, &seen, line, error) ||
               FAIL_BECAUSE(error, "%s:%u", path, hosts->text.line);
    dictionary_free(&seen);
    return fine && (hosts->names.count || FAIL(error, "%s names no host; write one a line", path));
}

void host_list_free(struct host_list *hosts)
{
    free(hosts->names.items);
    text_free(&hosts->text);
}
