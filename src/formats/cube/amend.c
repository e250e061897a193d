/* Adds a topology to a report by copying it, so that what we do not understand is kept too. */
#include <stdlib.h>
#include <string.h>

#include "formats/cube/report.h"
#include "formats/cube/tar.h"
#include "formats/cube/write.h"
#include "formats/cube/xml.h"

static bool append_text(void *text, const uint8_t *piece, size_t size, struct error *error)
{
    buffer_put(text, piece, size);
    return !((struct buffer *)text)->failed || FAIL(error, "out of memory");
}

static void describe_addition(const struct report *report, const struct grid *grid,
                              struct buffer *xml)
{
    size_t count = report->profile->definitions->locations.count;
    uint32_t *ids = memory_new_ids(count);
    for (uint32_t id = 0; id < report->anchor.lists[ELEMENT_LOCATION].count; id++)
        ids[report->columns[id]] = id;
    bool needs_list = report->anchor.carts.form == CARTS_NEED_LIST;
    buffer_print(xml, "%s", needs_list ? "<topologies>\n" : "");
    xml_cart(xml, grid, ids);
    buffer_print(xml, "%s", needs_list ? "</topologies>\n" : "");
    free(ids);
}

static bool copy_anchor(struct out_file *tar, const struct report *report, const struct grid *grid,
                        struct error *error)
{
    const struct cart_place *place = &report->anchor.carts;
    size_t after = place->offset + place->size;
    struct buffer text = {0};
    struct buffer addition = {0};
    describe_addition(report, grid, &addition);
    bool fine = anchor_stream(&report->container, append_text, &text, error) &&
                (!addition.failed || FAIL(error, "out of memory")) &&
                ((place->form != CARTS_NOWHERE && after <= text.size) ||
                 FAIL(error, "anchor.xml has no system element to hold a topology"));
    if (fine) {
        tar_begin(tar, "anchor.xml", text.size - place->size + addition.size);
        out_file_put(tar, text.data, place->offset);
        out_file_put(tar, addition.data, addition.size);
        out_file_put(tar, text.data + after, text.size - after);
    }
    buffer_free(&text);
    buffer_free(&addition);
    return fine;
}

static bool copy_member(struct out_file *tar, const struct container *container,
                        const struct member *member, struct error *error)
{
    uint8_t piece[64 << 10];
    tar_begin(tar, member->name, member->size);
    for (uint64_t at = 0; at < member->size && !tar->failure; at += sizeof piece) {
        size_t size = MIN(member->size - at, sizeof piece);
        if (!container_read(container, member, at, piece, size, error))
            return false;
        out_file_put(tar, piece, size);
    }
    return true;
}

static bool copy_members(struct out_file *tar, const struct report *report,
                         const struct grid *grid, struct error *error)
{
    const struct container *container = &report->container;
    for (size_t i = 0; i < container->members.count; i++) {
        const struct member *member = &container->members.items[i];
        if (strcmp(member->name, "anchor.xml") != 0 && !copy_member(tar, container, member, error))
            return false;
    }
    return copy_anchor(tar, report, grid, error);
}

bool cube_add_topology(const char *source, const struct grid *grid, const char *path,
                       struct error *error)
{
    struct report report;
    struct out_file tar;
    bool fine =
        (report_open(&report, source, error) || FAIL_BECAUSE(error, "cannot read %s", source)) &&
        out_file_create(&tar, path, error);
    if (fine) {
        fine = copy_members(&tar, &report, grid, error) ||
               FAIL_BECAUSE(error, "cannot read %s", source);
        tar_end(&tar);
        fine = out_file_close(&tar, fine, error);
    }
    report_close(&report);
    return fine;
}
