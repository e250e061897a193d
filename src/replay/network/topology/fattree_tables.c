/* A fat-tree's linear forwarding tables: a file a switch, with a destination and a port a line. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "replay/network/topology/fattree.h"

enum {
    NODE_PREFIX = 64, /* the upper half of a node's address; a switch has its level + 1 there */
    NO_PORT = UINT16_MAX,
    MAX_ENTRIES = 1 << 28,
    MAX_TABLE_BYTES = 64 << 20
};

static bool read_line(const struct hardware *hardware, uint32_t router, char *line,
                      uint16_t *ports, struct error *error)
{
    line[strcspn(line, "#")] = 0;
    line = text_trim(line);
    if (!*line)
        return true;
    char *middle;
    char *end;
    uint64_t address = strtoull(line, &middle, 16);
    uint64_t port = strtoull(middle, &end, 10);
    uint32_t node = (uint32_t)address;
    if (end == middle || *end)
        return FAIL(error, "expected a hexadecimal destination and a port, but found '%.40s'",
                    line);
    /* Subnet managers list the ways to switches too. */
    if (address >> 32 != NODE_PREFIX)
        return true;
    if (node >= hardware->nodes)
        return FAIL(error, "there is no node %u; the last is %u", node, hardware->nodes - 1);
    struct port_range range = fattree_ports(hardware->shape, router, node);
    if (port <= range.first || port > range.first + range.count)
        return FAIL(error,
                    "port %" PRIu64 " is not on a shortest way to node %u; ports %u to %u are",
                    port, node, range.first + 1, range.first + range.count);
    ports[node] = (uint16_t)(port - 1);
    return true;
}

static bool read_table(const struct hardware *hardware, const char *folder, uint32_t router,
                       struct error *error)
{
    const struct fattree *tree = hardware->shape;
    uint32_t level = router < tree->leaves ? 1 : router < tree->first_top ? 2 : tree->levels;
    char path[PATH_MAX];
    struct text text;
    if (!path_format(path, "%s/0x%08x%08x.lft", folder, level, router))
        return FAIL(error, "the path is too long");
    if (!text_load(&text, path, MAX_TABLE_BYTES, error))
        return false;
    uint16_t *ports = &tree->ports[(size_t)router * hardware->nodes];
    memset(ports, 0xff, hardware->nodes * sizeof *ports);
    bool fine = true;
    for (char *line; fine && (line = text_line(&text));)
        fine = read_line(hardware, router, line, ports, error) ||
               FAIL_BECAUSE(error, "%s:%u", path, text.line);
    text_free(&text);
    for (uint32_t node = 0; fine && node < hardware->nodes; node++)
        fine = ports[node] != NO_PORT || FAIL(error, "%s has no port for node %u", path, node);
    return fine;
}

bool fattree_read_tables(struct hardware *hardware, struct settings *settings)
{
    struct fattree *tree = hardware->shape;
    const char *given = tree->adaptive ? "" : settings_text(settings, "routing_folder", "");
    char folder[PATH_MAX];
    struct error absent;
    if (!*given)
        return true;
    if (!path_search(folder, given, settings->source, settings->remarks, &absent)) {
        remarks_add(settings->remarks, true,
                    "routing_folder: %s; routing by the destination's number instead",
                    absent.message);
        return true;
    }
    size_t entries = (size_t)hardware->routers * hardware->nodes;
    if (entries > MAX_ENTRIES)
        return settings_refuse(settings, "routing_folder",
                               "the tables would have %zu entries, and the limit is %d; remove "
                               "routing_folder to route by the destination's number",
                               entries, MAX_ENTRIES);
    tree->ports = ARENA_NEW(&hardware->arena, uint16_t, entries);
    for (uint32_t router = 0; router < hardware->routers; router++)
        if (!read_table(hardware, folder, router, settings->error))
            return settings_blame(settings, "routing_folder");
    return true;
}
