#include "cli/score/listing.h"

static void describe_sum(json_t *object, const struct score_sum *sum)
{
    json_put(object, "visits", json_count(sum->visits));
    json_put(object, "time_s", json_number(sum->seconds));
    json_put(object, "time_per_visit_s", json_number(score_time_a_visit(sum)));
    json_put(object, "max_buf_bytes", json_count(sum->max_buffer));
}

static json_t *describe_regions(const struct score *score)
{
    json_t *list = json_array();
    for (size_t i = 0; i < score->regions.count; i++) {
        const struct score_region *row = &score->regions.items[i];
        const struct region *region =
            row->region == NONE ? NULL : &score->profile->definitions->regions.items[row->region];
        json_t *object = json_add(list);
        json_put(object, "name", json_text(row->name));
        json_put(object, "mangled", json_text(region ? region->mangled : row->name));
        json_put(object, "file", json_text(region ? region->file : ""));
        json_put(object, "type", json_text(row->type));
        describe_sum(object, &row->sum);
        json_put(object, "filtered", json_boolean(row->filtered));
        json_put(object, "throttled", json_boolean(row->throttled));
    }
    return list;
}

json_t *score_json(const struct score *score)
{
    json_t *document = json_object();
    const struct score_sum *kept = &score->groups.items[0].kept;
    json_put(document, "estimated_bytes", json_count(score->estimated_bytes));
    json_put(document, "every_visit_bytes", json_count(score->unlimited_bytes));
    json_put(document, "otf2_bytes", json_count(kept->otf2_bytes));
    json_put(document, "max_buf_bytes", json_count(kept->max_buffer));
    json_t *types = json_array();
    for (size_t i = 0; i < score->groups.count; i++) {
        json_t *object = json_add(types);
        json_put(object, "type", json_text(score->groups.items[i].type));
        describe_sum(object, &score->groups.items[i].whole);
        json_put(object, "kept_visits", json_count(score->groups.items[i].kept.visits));
    }
    json_put(document, "types", types);
    json_put(document, "regions", describe_regions(score));
    return document;
}
