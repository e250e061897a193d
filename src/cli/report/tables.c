/* The tables of a report. */
#include <inttypes.h>

#include "cli/report/report.h"

static void begin_rows(struct text_table *table, const char *heading, bool waiting)
{
    table->layout = waiting ? "Lrrrrrrl" : "Lrrrrrl";
    table_cells(table, "%s\tCalls\tShare\t%sLeast\tMean\tMost\t(rank)", heading,
                waiting ? "Waiting\t" : "");
}

static void add_row(struct text_table *table, const struct figures *figures, const char *name,
                    const struct row *row)
{
    table_text(table, name);
    table_cells(table, "%s\t%s", row->is_call ? units_count(row->calls).text : "",
                label_share(row->time.total, figures->time).text);
    if (figures->waiting > 0)
        table_cells(table, "%s",
                    row->waiting > 0 ? label_share(row->waiting, figures->time).text : "");
    table_cells(table, "%s\t%s\t%s\t(%u)", label_seconds(row->time.least).text,
                label_seconds(row->time.mean).text, label_seconds(row->time.most).text,
                row->time.most_rank);
}

bool tabulate_calls(struct page *page, const struct figures *figures, size_t rows)
{
    struct text_table table = {0};
    size_t count = 0;
    for (size_t i = 0; i < figures->regions.count; i++) {
        const struct row *row = &figures->regions.items[i];
        const struct region *region = &figures->study->definitions->regions.items[row->id];
        if (!activity_is_mpi(row->activity) || region->paradigm != PARADIGM_MPI || count++ >= rows)
            continue;
        if (count == 1)
            begin_rows(&table, "MPI call", figures->waiting > 0);
        add_row(&table, figures, region->name, row);
    }
    if (table.layout)
        set_table_apart(page, &table);
    return count > rows;
}

/* MPI_Init and MPI_Finalize have one site each, and would only repeat the table of calls. */
bool tabulate_places(struct page *page, const struct figures *figures, size_t rows)
{
    struct text_table table = {0};
    size_t count = 0;
    for (size_t i = 0; i < figures->places.count; i++) {
        const struct row *row = &figures->places.items[i];
        if ((row->activity == ACTIVITY_INIT_FINALIZE && rows < SIZE_MAX) || count++ >= rows)
            continue;
        if (count == 1)
            begin_rows(&table, "Call site or computation", figures->waiting > 0);
        add_row(&table, figures, place_title(&figures->study->breakdown, row->id), row);
    }
    if (table.layout)
        set_table_apart(page, &table);
    return count > rows;
}

/* Neighbouring size classes, as one row. */
struct size_band {
    unsigned first;
    unsigned last;
    struct size_class sum;
};

/* Makes at most `rows` bands by joining the neighbours that matter least. */
static size_t make_bands(const struct analysis *analysis, size_t rows,
                         struct size_band bands[SIZE_CLASSES])
{
    size_t count = 0;
    for (unsigned i = 0; i < SIZE_CLASSES; i++)
        if (analysis->sizes[i].count)
            bands[count++] = (struct size_band){i, i, analysis->sizes[i]};
    for (; count > MAX(rows, 1); count--) {
        size_t best = 0;
        double least = 0;
        for (size_t i = 0; i + 1 < count; i++) {
            double blur = (double)(bands[i].sum.count + bands[i + 1].sum.count) *
                          (bands[i + 1].last - bands[i].first);
            if (i == 0 || blur < least) {
                least = blur;
                best = i;
            }
        }
        bands[best].last = bands[best + 1].last;
        bands[best].sum.count += bands[best + 1].sum.count;
        bands[best].sum.bytes += bands[best + 1].sum.bytes;
        for (size_t i = best + 1; i + 1 < count; i++)
            bands[i] = bands[i + 1];
    }
    return count;
}

/* "512 B", "16 KiB". */
static struct label power_label(unsigned exponent)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct label label;
    snprintf(label.text, sizeof label.text, "%u %s", 1U << exponent % 10, units[exponent / 10]);
    return label;
}

static void add_band(struct text_table *table, const struct size_band *band)
{
    if (band->last == 0)
        table_text(table, "empty");
    else
        table_cells(table, "%s to under %s", band->first ? power_label(band->first - 1).text : "0",
                    power_label(band->last).text);
    table_cells(table, "%s\t%s", units_count(band->sum.count).text,
                units_size(band->sum.bytes).text);
}

static void say_message_counts(struct page *page, const struct figures *figures)
{
    const struct message_counts *counts = &figures->messages;
    struct buffer text = {0};
    buffer_print(&text, "%s message%s sent with %s, %s received", units_count(counts->sent).text,
                 plural(counts->sent), units_size(counts->bytes).text,
                 units_count(counts->received).text);
    if (counts->unmatched_sends || counts->unmatched_receives)
        buffer_print(&text, "; unmatched: %s send%s, %s receive%s",
                     units_count(counts->unmatched_sends).text, plural(counts->unmatched_sends),
                     units_count(counts->unmatched_receives).text,
                     plural(counts->unmatched_receives));
    page_skip_line(page);
    page_say(page, "", "%s", buffer_text(&text));
    buffer_free(&text);
}

bool tabulate_messages(struct page *page, const struct figures *figures, size_t rows)
{
    const struct study *study = figures->study;
    if (!figures->messages.sent && !figures->messages.received)
        return false;
    say_message_counts(page, figures);
    if (!rows)
        return true;
    struct size_band bands[SIZE_CLASSES];
    size_t band_count = study->analysis ? make_bands(study->analysis, rows, bands) : 0;
    if (!band_count)
        return false;
    struct text_table table = {.layout = "lrrllrrr"};
    table_cells(&table, "Size\tMessages\tBytes\t \tHeaviest pairs\tMessages\tBytes\tWaiting");
    for (size_t i = 0; i < MAX(band_count, MIN(figures->pairs.count, rows)); i++) {
        if (i < band_count)
            add_band(&table, &bands[i]);
        else
            table_cells(&table, "\t\t");
        const struct pair *pair = i < figures->pairs.count ? &figures->pairs.items[i] : NULL;
        if (pair)
            table_cells(&table, "\t%u -> %u\t%s\t%s\t%s", pair->sender, pair->receiver,
                        units_count(pair->count).text, units_size(pair->bytes).text,
                        label_seconds(units_seconds(pair->waiting)).text);
        else
            table_cells(&table, "\t\t\t\t");
    }
    page_add_table(page, &table);
    return figures->pairs.count > rows || figures->messages.unmatched_sends ||
           figures->messages.unmatched_receives;
}

static void tabulate_causes(struct page *page, const struct figures *figures)
{
    struct text_table table = {.layout = "Lrr"};
    table_cells(&table, "Cause of waiting\tRank\tCost");
    for (size_t i = 0; i < figures->causes.count; i++) {
        const struct cause *cause = &figures->causes.items[i];
        table_text(&table, place_title(&figures->study->breakdown, cause->place));
        table_cells(&table, "%u\t%s", cause->rank, label_seconds(cause->cost).text);
    }
    set_table_apart(page, &table);
}

static void tabulate_unmatched(struct page *page, const struct study *study)
{
    struct text_table table = {.layout = "Lrlrrrr"};
    table_cells(&table, "Unmatched, earliest first\tRank\t\tPartner\tTag\tBytes\tTime");
    for (size_t i = 0; i < study->analysis->unmatched.count; i++) {
        const struct unmatched_message *message = &study->analysis->unmatched.items[i];
        uint32_t rank = study->definitions->locations.items[message->location].rank;
        table_text(&table, message->path == NONE
                               ? ""
                               : place_title(&study->breakdown,
                                             study->breakdown.place_of_path[message->path]));
        table_cells(&table, "%u\t%s\t%s\t%d\t%" PRIu64 "\t%s", rank,
                    message->is_send ? "to" : "from",
                    message->partner == NONE ? "?" : units_count(message->partner).text,
                    message->tag, message->bytes, units_time(message->time).text);
    }
    set_table_apart(page, &table);
}

static void tabulate_ranks(struct page *page, const struct figures *figures)
{
    const struct study *study = figures->study;
    struct text_table table = {.layout = "rLrrrr"};
    table_cells(&table, "Rank\tHost\tCalls\tUseful\tIn MPI\tWaiting");
    for (size_t i = 0; i < study->components.shown.ranks.count; i++) {
        uint32_t rank = study->components.shown.ranks.items[i];
        table_cells(&table, "%u", rank);
        table_text(&table, study_host(study, rank));
        table_cells(&table, "%s\t%s\t%s\t%s",
                    units_count(whole_number(figures->rank_calls[rank])).text,
                    label_seconds(units_seconds(study->breakdown.useful[rank])).text,
                    label_seconds(figures->rank_mpi[rank]).text,
                    label_seconds(figures->rank_waiting[rank]).text);
    }
    set_table_apart(page, &table);
}

void tabulate_details(struct page *page, const struct figures *figures)
{
    if (figures->messages.unmatched_sends || figures->messages.unmatched_receives)
        tabulate_unmatched(page, figures->study);
    if (figures->causes.count)
        tabulate_causes(page, figures);
    tabulate_workers(page, figures->study);
    tabulate_ranks(page, figures);
}
