#include "view/index/index.h"

#include <stdlib.h>
#include <unistd.h>

const char *const grouping_names[GROUPINGS] = {"lane", "rank", "node"};

static void find_groups(struct index *index)
{
    const struct lane *lanes = index->lanes.items;
    for (uint32_t i = 0; i <= index->lanes.count; i++) {
        bool is_edge = i == 0 || i == index->lanes.count;
        ARRAY_PUSH(index->starts[GROUP_BY_LANE], i);
        if (is_edge || lanes[i].rank != lanes[i - 1].rank)
            ARRAY_PUSH(index->starts[GROUP_BY_RANK], i);
        if (is_edge || lanes[i].node != lanes[i - 1].node)
            ARRAY_PUSH(index->starts[GROUP_BY_NODE], i);
    }
}

static bool is_sound(struct index *index)
{
    for (size_t i = 0; i < index->paths.count; i++)
        if (index->paths.items[i].parent != NONE && index->paths.items[i].parent >= i)
            return false;
    for (size_t i = 0; i < index->rows.count; i++)
        if (index->rows.items[i].path >= index->paths.count)
            return false;
    struct buffer block = {0};
    for (unsigned section = 0; section < SECTION_LANES; section++)
        file_get(&index->file, index->file.head.sections[section], &block);
    buffer_free(&block);
    return !index->file.damaged && forest_is_sound(&index->forest) &&
           (!index_has_timeline(index) || index->forest.trees.count == index->lanes.count + 1);
}

struct index *index_open(int file)
{
    struct index *index = NEW(struct index, 1);
    if (file_reader_init(&index->file, file)) {
        FILE_GET_ARRAY(&index->file, SECTION_LANES, index->lanes);
        FILE_GET_ARRAY(&index->file, SECTION_PATHS, index->paths);
        FILE_GET_ARRAY(&index->file, SECTION_METRICS, index->metrics);
        FILE_GET_ARRAY(&index->file, SECTION_ROWS, index->rows);
        FILE_GET_ARRAY(&index->file, SECTION_PAIRS, index->traffic);
        FILE_GET_ARRAY(&index->file, SECTION_TREE_TOPS, index->forest.trees);
        FILE_GET_ARRAY(&index->file, SECTION_TREE_NODES, index->forest.nodes);
        FILE_GET_ARRAY(&index->file, SECTION_MARKS, index->marks);
        index->messages =
            quiver_open(&index->file, SECTION_MESSAGES, (uint32_t)index->lanes.count);
        index->tasks = quiver_open(&index->file, SECTION_TASKS, (uint32_t)index->lanes.count);
        find_groups(index);
        if (is_sound(index))
            return index;
    }
    index_close(index);
    return NULL;
}

void index_close(struct index *index)
{
    if (!index)
        return;
    close(index->file.file);
    free(index->lanes.items);
    free(index->paths.items);
    free(index->metrics.items);
    free(index->rows.items);
    free(index->traffic.items);
    forest_free(&index->forest);
    free(index->marks.items);
    quiver_close(index->messages);
    quiver_close(index->tasks);
    for (size_t i = 0; i < GROUPINGS; i++)
        free(index->starts[i].items);
    free(index);
}
