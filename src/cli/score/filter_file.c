#include <string.h>

#include "cli/score/listing.h"

static bool is_control(char letter)
{
    return (unsigned char)letter < ' ';
}

static void put_comment(FILE *out, const char *text)
{
    for (; *text; text++)
        fputc(is_control(*text) ? '?' : *text, out);
}

/* Keywords are in capitals, and a pattern that is escaped anywhere is none. */
static void put_pattern(FILE *out, const char *name)
{
    if (!name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_")])
        fputc('\\', out);
    for (; *name; name++) {
        if (strchr(" #*?[\\", *name))
            fputc('\\', out);
        fputc(is_control(*name) ? '?' : *name, out);
    }
}

static void put_region(FILE *out, const struct score *score, const struct score_region *row)
{
    const struct region *region = &score->profile->definitions->regions.items[row->region];
    fprintf(out, "\n    # ");
    put_comment(out, region->name);
    if (region->file[0]) {
        fprintf(out, ", in ");
        put_comment(out, region->file);
    }
    fprintf(out, "\n    # %s visits of %s each, %.1f%% of the largest rank's events\n    ",
            units_count(row->sum.visits).text,
            units_time(units_from_seconds(score_time_a_visit(&row->sum))).text,
            100 * (double)row->sum.max_buffer /
                (double)MAX(score->groups.items[0].whole.max_buffer, 1));
    put_pattern(out, region->mangled);
    fputc('\n', out);
}

size_t score_write_filter(FILE *out, const struct score *score)
{
    fprintf(out, "# A filter for 'ranktrace record --filter' and for Score-P, made from\n# ");
    put_comment(out, score->profile->definitions->path);
    fprintf(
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
    fprintf(out, "SCOREP_REGION_NAMES_END\n");
    return count;
}
