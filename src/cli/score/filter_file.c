#include <string.h>

#include "cli/score/listing.h"

static void put_letter(struct buffer *out, char letter)
{
    buffer_print(out, "%c", (unsigned char)letter < ' ' ? '?' : letter);
}

static void put_comment(struct buffer *out, const char *text)
{
    for (; *text; text++)
        put_letter(out, *text);
}

/* Keywords are in capitals, and a pattern that is escaped anywhere is none. */
static void put_pattern(struct buffer *out, const char *name)
{
    if (!name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")])
        buffer_print(out, "\\");
    for (; *name; name++) {
        if (strchr(" #*?[\\", *name))
            buffer_print(out, "\\");
        put_letter(out, *name);
    }
}

static void put_region(struct buffer *out, const struct score *score,
                       const struct score_region *row)
{
    const struct region *region = &score->profile->definitions->regions.items[row->region];
    buffer_print(out, "\n    # ");
    put_comment(out, region->name);
    if (region->file[0]) {
        buffer_print(out, ", in ");
        put_comment(out, region->file);
    }
    buffer_print(out, "\n    # %s visits of %s each, %.1f%% of the largest rank's events\n    ",
                 units_count(row->sum.visits).text,
                 units_time(units_from_seconds(score_time_a_visit(&row->sum))).text,
                 100 * (double)row->sum.max_buffer /
                     (double)MAX(score->groups.items[0].whole.max_buffer, 1));
    put_pattern(out, region->mangled);
    buffer_print(out, "\n");
}

size_t score_write_filter(struct buffer *out, const struct score *score)
{
    buffer_print(out, "# A filter for 'ranktrace record --filter' and for Score-P, made from\n# ");
    put_comment(out, score->profile->definitions->path);
    buffer_print(
        out,
        "\n#\n"
        "# It leaves out each region that leads to no MPI or OpenMP, makes 1%% or more of the\n"
        "# largest rank's events, and takes 1 us or less a visit. Its time goes to its caller.\n"
        "# Delete a name to keep that region. 'ranktrace score -f' previews the effect.\n"
        "SCOREP_REGION_NAMES_BEGIN\n"
        "  EXCLUDE MANGLED\n");
    size_t count = 0;
    for (size_t i = 0; i < score->regions.count; i++) {
        const struct score_region *row = &score->regions.items[i];
        if ((row->filtered || score_suggests(score, row)) &&
            score->profile->definitions->regions.items[row->region].mangled[0]) {
            put_region(out, score, row);
            count++;
        }
    }
    buffer_print(out, "SCOREP_REGION_NAMES_END\n");
    return count;
}
