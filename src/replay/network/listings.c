/* Names a network's links, and lists them as a graph and as tables of their use. */
#include <inttypes.h>
#include <stdio.h>

#include "base/file.h"
#include "base/units.h"
#include "replay/network/hardware.h"

/* As "node 3" or "leaf 2", with `blank` between the words. */
static struct label end_name(const struct network *network, uint32_t link, bool far, char blank)
{
    const struct hardware *hardware = network->hardware;
    const struct link *ends = hardware_link(network->hardware, link);
    uint32_t rail = (uint32_t)(link / hardware->links.count);
    uint32_t number = far ? ends->to : ends->from;
    struct label name;
    if (ends->kind == (far ? LINK_EJECTION : LINK_INJECTION)) {
        snprintf(name.text, sizeof name.text, "node%c%u", blank,
                 hardware_on_rail(hardware, number, rail));
        return name;
    }
    const char *level =
        hardware->topology->level ? hardware->topology->level(hardware, &number) : "router";
    if (hardware->rails > 1)
        snprintf(name.text, sizeof name.text, "rail%c%u%c%s%c%u", blank, rail % MAX_RAILS, blank,
                 level, blank, number);
    else
        snprintf(name.text, sizeof name.text, "%s%c%u", level, blank, number);
    return name;
}

/* How many links of its router lead to the same one, up to and with this one. */
static uint32_t parallel_number(const struct hardware *hardware, const struct link *link)
{
    if (link->kind < LINK_LOCAL)
        return 1;
    uint32_t number = 0;
    for (const struct link *other = &hardware->links.items[hardware->first_link[link->from]];
         other <= link; other++)
        number += other->kind == link->kind && other->to == link->to;
    return number;
}

void network_link_name(const struct network *network, uint32_t link, char name[LINK_NAME_SIZE])
{
    uint32_t number = parallel_number(network->hardware, hardware_link(network->hardware, link));
    snprintf(name, LINK_NAME_SIZE, number > 1 ? "%s -> %s #%u" : "%s -> %s",
             end_name(network, link, false, ' ').text, end_name(network, link, true, ' ').text,
             number);
}

const char *network_link_class(const struct network *network, uint32_t link)
{
    return network->hardware->classes[hardware_link(network->hardware, link)->kind].name;
}

void network_write_graph(const struct network *network, struct buffer *text)
{
    buffer_print(text, "digraph %s {\n", network->kind);
    for (uint32_t i = 0; i < network->links; i++) {
        const struct link *link = hardware_link(network->hardware, i);
        const uint32_t *first = network->hardware->first_link;
        uint32_t own = (uint32_t)(link - network->hardware->links.items);
        if (hardware_has_kind(network->hardware, link->kind))
            buffer_print(text, "    %s -> %s [comment=\"port %u\"];\n",
                         end_name(network, i, false, '_').text,
                         end_name(network, i, true, '_').text,
                         link->kind == LINK_INJECTION ? 1 : own - first[link->from] + 1);
    }
    buffer_print(text, "}\n");
}

static double in_ns(double time)
{
    return time / PS_PER_NS;
}

static void write_nodes(const struct usage *usage, const struct network *network, FILE *file)
{
    const struct hardware *hardware = network->hardware;
    fputs("# node bytes_sent bytes_received messages packets mean_latency_ns max_latency_ns "
          "mean_hops blocked_ns\n",
          file);
    for (uint32_t i = 0; i < network->nodes; i++) {
        const struct node_usage *node = &usage->nodes[i];
        double packets = (double)MAX(node->packets, 1);
        picoseconds blocked = 0;
        for (uint32_t rail = 0; usage->links && rail < hardware->rails; rail++)
            blocked += usage
                           ->links[rail * hardware->links.count +
                                   hardware->first_link[hardware->routers] +
                                   hardware_on_rail(hardware, i, rail)]
                           .blocked;
        fprintf(file, "%u %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %.3f %.3f %.3f %.3f\n",
                i, node->sent_bytes, node->bytes, node->messages, node->packets,
                in_ns(node->latency / packets), in_ns((double)node->max_latency),
                (double)node->hops / packets, in_ns((double)blocked));
    }
}

static void write_links(const struct usage *usage, const struct network *network, FILE *file)
{
    fputs("# from to class bytes busy_ns blocked_ns\n", file);
    for (uint32_t i = 0; i < network->links; i++)
        if (hardware_has_kind(network->hardware, hardware_link(network->hardware, i)->kind))
            fprintf(file, "%s %s %s %" PRIu64 " %.3f %.3f\n",
                    end_name(network, i, false, '_').text, end_name(network, i, true, '_').text,
                    network_link_class(network, i), usage->links[i].bytes,
                    in_ns((double)usage->links[i].busy), in_ns((double)usage->links[i].blocked));
}

bool usage_write_tables(const struct usage *usage, const struct network *network,
                        const char *folder, struct error *error)
{
    static const struct {
        const char *suffix;
        void (*write)(const struct usage *usage, const struct network *network, FILE *file);
    } tables[] = {{"msg-stats", write_nodes}, {"link-traffic", write_links}};
    for (size_t i = 0; i < (usage->links ? 2 : 1); i++) {
        char path[PATH_MAX];
        FILE *file = path_format(path, "%s/%s-%s", folder, network->kind, tables[i].suffix)
                         ? fopen(path, "w")
                         : NULL;
        if (!file)
            return FAIL_SYSTEM(error, "cannot write a table into %s", folder);
        tables[i].write(usage, network, file);
        bool fine = !ferror(file);
        if (fclose(file) != 0 || !fine)
            return FAIL_SYSTEM(error, "cannot write %s", path);
    }
    return true;
}
