#include "replay/network/usage.h"

#include <stdlib.h>
#include <string.h>

#include "replay/network/hardware.h"

size_t usage_by_class(const struct usage *usage, const struct network *network,
                      picoseconds duration, struct link_class_usage classes[LINK_CLASSES])
{
    struct link_class_usage all[LINK_CLASSES] = {0};
    for (uint32_t i = 0; usage->links && i < network->links; i++) {
        struct link_class_usage *class = &all[hardware_link(network->hardware, i)->kind];
        double share = MIN((double)usage->links[i].busy / (double)MAX(duration, 1), 1);
        class->links++;
        class->used += usage->links[i].busy > 0;
        class->bytes += usage->links[i].bytes;
        class->mean += share;
        class->max = MAX(class->max, share);
    }
    size_t count = 0;
    for (enum link_kind kind = LINK_INJECTION; kind <= LINK_GLOBAL; kind++) {
        all[kind].name = network->hardware->classes[kind].name;
        all[kind].mean /= MAX(all[kind].used, 1);
        if (all[kind].links && hardware_has_kind(network->hardware, kind))
            classes[count++] = all[kind];
    }
    return count;
}

size_t usage_hottest(const struct usage *usage, const struct network *network, uint32_t *links,
                     size_t limit)
{
    size_t count = 0;
    for (uint32_t i = 0; usage->links && i < network->links; i++) {
        picoseconds busy = usage->links[i].busy;
        size_t at = count;
        while (at && usage->links[links[at - 1]].busy < busy)
            at--;
        if (!busy || at == limit)
            continue;
        count = MIN(count + 1, limit);
        memmove(&links[at + 1], &links[at], (count - 1 - at) * sizeof *links);
        links[at] = i;
    }
    return count;
}

void usage_free(struct usage *usage)
{
    free(usage->nodes);
    free(usage->links);
    *usage = (struct usage){0};
}
