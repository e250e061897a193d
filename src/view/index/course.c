#include "view/index/course.h"

#include <math.h>

void course_init(struct course *course, nanoseconds begin, nanoseconds end)
{
    *course = (struct course){.begin = begin, .length = MAX(end - begin, 1)};
    while ((course->length - 1) >> course->shift >= COURSE_COLUMNS)
        course->shift++;
}

void course_add(struct course *course, nanoseconds from, nanoseconds to)
{
    from = MAX(from - course->begin, 0);
    to = MIN(to - course->begin, course->length);
    if (to <= from)
        return;
    nanoseconds first = from >> course->shift;
    nanoseconds last = (to - 1) >> course->shift;
    course->parts[first] -= (double)(from - (first << course->shift));
    course->parts[last] += (double)(to - (last << course->shift));
    course->openings[first]++;
    course->openings[last]--;
}

void course_join(struct course *course, const struct course *other)
{
    for (size_t i = 0; i < COURSE_COLUMNS; i++) {
        course->parts[i] += other->parts[i];
        course->openings[i] += other->openings[i];
    }
}

json_t *course_json(const struct course *course, size_t lanes)
{
    nanoseconds width = (nanoseconds)1 << course->shift;
    json_t *shares = json_array();
    int64_t open = 0;
    bool any = false;
    for (nanoseconds i = 0; i <= (course->length - 1) >> course->shift; i++) {
        open += course->openings[i];
        double share = ((double)open + course->parts[i] / (double)width) / (double)lanes;
        json_array_append_new(shares, json_number(round(share * 1e4) / 1e4));
        any = any || share > 0;
    }
    if (any)
        return json_pack("{sIso}", "column_ns", (json_int_t)width, "shares", shares);
    json_decref(shares);
    return json_null();
}
