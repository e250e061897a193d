#include "view/html/html.h"

#include "view/html/bundle.h"
#include "view/html/packing.h"

/* Each takes this part of the room that is left, and the timeline the rest. */
#define MATRIX_PART 0.1
#define VALUES_PART 0.4

enum {
    /* For the script around the answers, with its zoom and note. */
    FRAME_BYTES = 1024
};

static void put_zoom(struct buffer *out, struct buffer *note, const struct zoom *zoom)
{
    const unsigned *merges = zoom->least_merges;
    buffer_print(out,
                 "{\"top_shift\":%u,\"least_shift\":%u,"
                 "\"least_merge\":{\"lane\":%u,\"rank\":%u,\"node\":%u}}",
                 zoom->top_shift, zoom->least_shift, merges[GROUP_BY_LANE], merges[GROUP_BY_RANK],
                 merges[GROUP_BY_NODE]);
    buffer_print(note, "The timeline in this file zooms to %s a pixel",
                 units_time((nanoseconds)1 << zoom->least_shift).text);
    if (merges[GROUP_BY_LANE])
        buffer_print(note, " and %u threads a row", 1U << merges[GROUP_BY_LANE]);
    buffer_print(note, ".");
}

/* `zoom` gets the JSON of that name. False if what every page needs does not fit. */
static bool fill(struct packing *packing, struct buffer *zoom, struct buffer *note)
{
    static const char *const documents[] = {"run", "report", "trees", "topologies", "histograms"};
    const struct index *index = packing->viewer->index;
    bool has_timeline = index_has_timeline(index);
    for (size_t i = 0; i < COUNT_OF(documents); i++)
        if (!packing_add(packing, "%s", documents[i]))
            return false;
    if (has_timeline && !packing_add(packing, "strip"))
        return false;
    packing_allow(packing, MATRIX_PART);
    unsigned merge = packing_add_matrix(packing, "rank", index->file.head.ranks);
    packing_allow(packing, MATRIX_PART);
    packing_add_matrix(packing, "node", index_group_count(index, GROUP_BY_NODE));
    packing_allow(packing, has_timeline ? VALUES_PART : 1);
    bool has_all_values = packing_add_values(packing);
    packing_allow(packing, 1);
    struct zoom levels;
    if (!has_timeline) {
        buffer_print(zoom, "null");
        buffer_print(note, "This file holds a profile, which has no timeline.");
    } else if (packing_add_timeline(packing, &levels)) {
        put_zoom(zoom, note, &levels);
    } else {
        return false;
    }
    if (merge && index->traffic.count)
        buffer_print(note, " Its matrix has %llu ranks a cell.", 1ULL << merge);
    if (!has_all_values)
        buffer_print(note, " Only the heavier call paths have values by thread.");
    return true;
}

bool html_make(struct viewer *viewer, size_t limit, struct progress *progress, struct buffer *page,
               struct buffer *note, struct error *error)
{
    struct buffer after = {0};
    struct buffer zoom = {0};
    struct packing packing;
    bool fine = bundle_page(page, &after, error);
    size_t taken = page->size + after.size + FRAME_BYTES;
    packing_init(&packing, viewer, limit - MIN(taken, limit), progress);
    fine = fine && (fill(&packing, &zoom, note) ||
                    FAIL(error,
                         "not even a coarse view of this run fits into %zu MB; choose a "
                         "part with --ranks",
                         limit / 1000 / 1000));
    if (packing.failed) {
        *error = packing.error;
        fine = false;
    }
    /* Only base64 and our own words go into the script, so no name in a trace can end it. */
    buffer_print(page,
                 "<script type=\"application/json\" id=\"embedded\">"
                 "{\"zoom\":%s,\n\"note\":\"%s\",\n\"answers\":{\n",
                 buffer_text(&zoom), buffer_text(note));
    buffer_put(page, packing.text.data, packing.text.size);
    buffer_print(page, "}}</script>\n");
    buffer_put(page, after.data, after.size);
    if (page->failed || after.failed || packing.text.failed)
        memory_exhausted(1, limit);
    packing_free(&packing);
    buffer_free(&after);
    buffer_free(&zoom);
    return fine;
}
