#include "formats/paraver/records.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

uint32_t prv_heading_count(const struct prv_heading *heading, enum prv_level level)
{
    if (level != LEVEL_THREAD)
        return (uint32_t)heading->firsts[level].count - 1;
    return heading->firsts[LEVEL_TASK].items[heading->firsts[LEVEL_TASK].count - 1];
}

uint32_t prv_heading_parent(const struct prv_heading *heading, enum prv_level level,
                            uint32_t object)
{
    const uint32_t *firsts = heading->firsts[level + 1].items;
    uint32_t low = 0;
    for (uint32_t high = prv_heading_count(heading, level + 1); high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(firsts[middle] <= object ? &low : &high) = middle;
    }
    return low;
}

struct label prv_heading_path(const struct prv_heading *heading, enum prv_level level,
                              uint32_t object)
{
    uint32_t places[LEVEL_KINDS];
    for (unsigned at = level; at < LEVEL_WORKLOAD; at++) {
        uint32_t parent = prv_heading_parent(heading, at, object);
        places[at] = object - heading->firsts[at + 1].items[parent] + 1;
        object = parent;
    }
    struct label path = {{0}};
    for (unsigned at = LEVEL_WORKLOAD; at-- > level;) {
        size_t used = strlen(path.text);
        snprintf(path.text + used, sizeof path.text - used, used ? ".%u" : "%u", places[at]);
    }
    return path;
}

struct site_label prv_heading_label(const struct prv_heading *heading, enum prv_level level,
                                    uint32_t object)
{
    static const char *const names[][LEVEL_KINDS] = {{"THREAD ", "TASK ", "APPL ", "WORKLOAD"},
                                                     {"THREAD ", "CPU ", "NODE ", "SYSTEM"}};
    struct site_label label;
    if (object < heading->rows[level].count)
        snprintf(label.text, sizeof label.text, "%s", heading->rows[level].items[object]);
    else
        snprintf(label.text, sizeof label.text, "%s%s", names[heading->is_of_machine][level],
                 prv_heading_path(heading, level, object).text);
    return label;
}

void prv_heading_free(struct prv_heading *heading)
{
    for (unsigned level = 0; level < LEVEL_KINDS; level++) {
        free(heading->firsts[level].items);
        free(heading->rows[level].items);
        free(heading->machine.rows[level].items);
    }
    free(heading->machine.first_cpus.items);
    free(heading->machine.cpus);
    labels_free(&heading->labels);
}
