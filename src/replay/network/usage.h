/* What a replay did to a network. */
#pragma once

#include "replay/network/network.h"

struct link_usage {
    uint64_t bytes;
    picoseconds busy;    /* sending */
    picoseconds blocked; /* a chunk was waiting for room in the next buffer */
};

/* Of what a node received over the network, but for `sent_bytes`. */
struct node_usage {
    uint64_t sent_bytes;
    uint64_t bytes;
    uint64_t messages;
    uint64_t packets;
    uint64_t hops;  /* summed over packets: links in a torus, else routers visited */
    double latency; /* summed over packets, in picoseconds from injection to arrival */
    picoseconds max_latency;
};

struct usage {
    bool cut_short;          /* events were left at the plan's `end` */
    uint64_t events;         /* the same for any number of workers */
    uint64_t local_messages; /* within a node; they count nowhere else */
    struct node_usage total;
    struct node_usage *nodes;
    struct link_usage *links; /* network->links of them; NULL in the loggp model */
};

/* The use of all links of one kind, as shares of the run's duration. */
struct link_class_usage {
    const char *name; /* "injection", "ejection", "local", "global", ... */
    uint32_t links;
    uint32_t used; /* those that carried anything */
    uint64_t bytes;
    double mean; /* over the links used */
    double max;
};

enum {
    LINK_CLASSES = 4,
    LINK_NAME_SIZE = 80
};

/* Returns how many classes the network has. */
size_t usage_by_class(const struct usage *usage, const struct network *network,
                      picoseconds duration, struct link_class_usage classes[LINK_CLASSES]);

/* Fills `links` with the numbers of at most `limit` links, busiest first; returns how many. */
size_t usage_hottest(const struct usage *usage, const struct network *network, uint32_t *links,
                     size_t limit);

/* As in "leaf 3 -> middle 17", with " #2" for the second between those two; and the name of its
 * class. */
void network_link_name(const struct network *network, uint32_t link, char name[LINK_NAME_SIZE]);
const char *network_link_class(const struct network *network, uint32_t link);

/* Writes tables by node and by link into a folder that exists. */
MUST_CHECK bool usage_write_tables(const struct usage *usage, const struct network *network,
                                   const char *folder, struct error *error);

void usage_free(struct usage *usage);
