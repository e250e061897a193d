/* The records of a .prv. Nearly all of the time to read a trace goes here. */
#include <endian.h>
#include <inttypes.h>
#include <string.h>

#include "base/affixes.h"
#include "base/progress.h"
#include "formats/paraver/extrae.h"
#include "formats/paraver/file.h"

enum {
    OBJECT_FIELDS = 4, /* cpu, application, task, thread */
    MOST_QUOTED_BYTES = 60
};

#define EACH_BYTE(byte) (0x0101010101010101U * (byte))

static COLD const char *take_odd_number(const char *at, int64_t *number)
{
    at += strspn(at, " \t");
    bool negative = *at == '-';
    const char *digits = at += negative;
    uint64_t value = 0;
    for (; *at >= '0' && *at <= '9'; at++)
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, (uint64_t)(*at - '0'), &value))
            return NULL;
    *number = (int64_t)(negative ? -value : value);
    return at > digits ? at + strspn(at, " \t") : NULL;
}

/* The eight bytes at `at`, with each digit turned into its value. Gives how many lead. */
static ALWAYS_INLINE uint64_t load_digits(const char *at, unsigned *count)
{
    uint64_t word;
    memcpy(&word, at, sizeof word);
    word = le64toh(word) ^ EACH_BYTE('0');
    uint64_t others = ((word + EACH_BYTE(0x7f - 9)) | word) & EACH_BYTE(0x80);
    *count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
    return word;
}

/* The value of the first 1 to 8 of those: pairs are joined, then pairs of pairs. */
static ALWAYS_INLINE uint64_t join_digits(uint64_t word, unsigned count)
{
    word <<= 64 - 8 * count;
    word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
    word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
    return (word * 10000 + (word >> 32)) & 0xffffffffU;
}

/* Reads ":NUMBER". Returns what follows, or NULL. */
static ALWAYS_INLINE const char *take_number(const char *at, int64_t *number)
{
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000};
    if (UNLIKELY(*at++ != ':'))
        return NULL;
    unsigned count;
    uint64_t word = load_digits(at, &count);
    if (UNLIKELY(!count))
        return take_odd_number(at, number);
    uint64_t value = join_digits(word, count);
    const char *end = at + count;
    if (count == 8 && *end != ':') {
        word = load_digits(end, &count);
        if (UNLIKELY(count == 8))
            return take_odd_number(at, number);
        if (count)
            value = value * powers[count] + join_digits(word, count);
        end += count;
    }
    if (UNLIKELY(*end == ' ' || *end == '\t'))
        return take_odd_number(at, number);
    *number = (int64_t)value;
    return end;
}

static ALWAYS_INLINE const char *take_numbers(const char *at, int64_t *numbers, unsigned count)
{
    for (unsigned i = 0; at && i < count; i++)
        at = take_number(at, &numbers[i]);
    return at;
}

static COLD const char *refuse(const struct prv_file *file, const char *layout,
                               struct error *error)
{
    const struct lines *lines = &file->lines;
    size_t length = strcspn(lines->at, "\r\n");
    int quoted = 0;
    while (quoted < MOST_QUOTED_BYTES && lines->at[quoted] >= ' ' && lines->at[quoted] <= '~')
        quoted++;
    if (lines->unended && lines->at + length + 1 == lines->end)
        error_set(error, "the file ends in the middle of a record, so it was cut short; copy or "
                         "merge the trace again");
    else
        error_set(error, "'%.*s%s' is malformed; %s", quoted, lines->at,
                  (size_t)quoted < length ? "..." : "", layout);
    return NULL;
}

static void note_cpu(uint32_t *known, int64_t cpu)
{
    if (cpu > 0 && *known != cpu)
        *known = *known ? SEVERAL_CPUS : (uint32_t)MIN(cpu, SEVERAL_CPUS - 1);
}

static ALWAYS_INLINE bool find_thread(const struct prv_file *file, const int64_t *object,
                                      uint32_t *thread, struct error *error)
{
    uint64_t index = 0;
    for (unsigned level = LEVEL_WORKLOAD; level > LEVEL_THREAD; level--) {
        const uint32_t *firsts = file->heading.firsts[level].items + index;
        uint64_t place = (uint64_t)object[OBJECT_FIELDS - level] - 1;
        if (UNLIKELY(place >= firsts[1] - firsts[0]))
            return FAIL(error, "the header has no thread %" PRId64 ".%" PRId64 ".%" PRId64,
                        object[1], object[2], object[3]);
        index = firsts[0] + place;
    }
    *thread = (uint32_t)index;
    return true;
}

/* Reads ":CPU:APPL:TASK:THREAD". Returns what follows, or NULL with the error set. */
static const char *take_new_thread(struct prv_file *file, const char *at, uint32_t *thread,
                                   const char *layout, struct error *error)
{
    int64_t object[OBJECT_FIELDS];
    const char *end = take_numbers(at, object, OBJECT_FIELDS);
    if (UNLIKELY(!end || *end != ':'))
        return refuse(file, layout, error);
    if (!find_thread(file, object, thread, error))
        return NULL;
    note_cpu(&file->heading.machine.cpus[*thread], object[0]);
    static const int8_t ones_then_zeros[32] = {-1, -1, -1, -1, -1, -1, -1, -1,
                                               -1, -1, -1, -1, -1, -1, -1, -1};
    struct known_object *known = &file->object;
    size_t size = (size_t)(end - at);
    if (size < sizeof known->text) {
        memcpy(known->text, at, sizeof known->text);
        memcpy(known->mask, ones_then_zeros + sizeof known->mask - (size + 1), sizeof known->mask);
        known->size = size;
        known->thread = *thread;
    }
    return end;
}

static ALWAYS_INLINE const char *take_thread(struct prv_file *file, const char *at,
                                             uint32_t *thread, const char *layout,
                                             struct error *error)
{
    const struct known_object *known = &file->object;
    uint64_t text[2];
    memcpy(text, at, sizeof text);
    if (((text[0] ^ known->text[0]) & known->mask[0]) |
            ((text[1] ^ known->text[1]) & known->mask[1]) ||
        !known->size)
        return take_new_thread(file, at, thread, layout, error);
    *thread = known->thread;
    return at + known->size;
}

static ALWAYS_INLINE bool scale_time(struct prv_file *file, int64_t *time, struct error *error)
{
    if (UNLIKELY((uint64_t)*time > (uint64_t)file->most_time))
        return FAIL(error, "the time %" PRId64 " is negative or over 36 years", *time);
    *time *= file->heading.unit;
    file->reach = MAX(file->reach, *time);
    return true;
}

static const char *parse_state(struct prv_file *file, const char *at, const struct prv_sink *sink,
                               struct error *error)
{
    static const char layout[] = "a state reads 1:CPU:APPL:TASK:THREAD:BEGIN:END:STATE";
    int64_t fields[3];
    uint32_t thread;
    if (!(at = take_thread(file, at, &thread, layout, error)))
        return NULL;
    at = take_numbers(at, fields, COUNT_OF(fields));
    if (UNLIKELY(!at || !lines_is_ending(*at)))
        return refuse(file, layout, error);
    if (UNLIKELY(fields[1] == -1))
        fields[1] = file->heading.end / file->heading.unit;
    if (!scale_time(file, &fields[0], error) || !scale_time(file, &fields[1], error))
        return NULL;
    file->latest = MAX(file->latest, fields[0]);
    sink->state(sink->context, thread, fields[0], fields[1], fields[2]);
    return at;
}

static COLD void note_life(struct prv_file *file, uint32_t thread, bool ends)
{
    uint32_t had_ended = map_get(&file->ended, thread);
    if (had_ended == true)
        return;
    file->unended += (size_t)(had_ended == NONE) - ends;
    map_put(&file->ended, thread, ends);
}

static const char *parse_events(struct prv_file *file, const char *at, const struct prv_sink *sink,
                                struct error *error)
{
    static const char layout[] = "events read 2:CPU:APPL:TASK:THREAD:TIME:TYPE:VALUE...";
    int64_t time = 0;
    uint32_t thread;
    if (!(at = take_thread(file, at, &thread, layout, error)))
        return NULL;
    if (UNLIKELY(!(at = take_number(at, &time))))
        return refuse(file, layout, error);
    if (!scale_time(file, &time, error))
        return NULL;
    file->latest = MAX(file->latest, time);
    do {
        int64_t type = 0;
        int64_t value = 0;
        if (UNLIKELY(!(at = take_number(at, &type)) || !(at = take_number(at, &value))))
            return refuse(file, layout, error);
        if (UNLIKELY(type == TYPE_APPLICATION))
            note_life(file, thread, value == 0);
        sink->event(sink->context, thread, time, type, value);
    } while (!lines_is_ending(*at));
    return at;
}

static const char *parse_message(struct prv_file *file, const char *at,
                                 const struct prv_sink *sink, struct error *error)
{
    static const char layout[] =
        "a message reads 3:SENDER:TIME:TIME:RECEIVER:TIME:TIME:BYTES:TAG, "
        "where both are CPU:APPL:TASK:THREAD";
    int64_t sent[2 + OBJECT_FIELDS + 4];
    int64_t *received = sent + 2 + OBJECT_FIELDS;
    uint32_t sender;
    uint32_t receiver;
    if (!(at = take_thread(file, at, &sender, layout, error)))
        return NULL;
    at = take_numbers(at, sent, COUNT_OF(sent));
    if (UNLIKELY(!at || !lines_is_ending(*at)))
        return refuse(file, layout, error);
    if (!find_thread(file, sent + 2, &receiver, error) || !scale_time(file, &sent[0], error) ||
        !scale_time(file, &sent[1], error) || !scale_time(file, &received[0], error) ||
        !scale_time(file, &received[1], error))
        return NULL;
    if (sink->message)
        sink->message(sink->context,
                      &(struct prv_message){sender, receiver, sent[0], sent[1], received[0],
                                            received[1], received[2], received[3]});
    return at;
}

static const char *find_ending(const char *at)
{
    while (!lines_is_ending(*at))
        at++;
    return at;
}

static const char *parse_line(struct prv_file *file, const struct prv_sink *sink,
                              struct error *error)
{
    const char *at = file->lines.at;
    while (UNLIKELY(*at == ' ' || *at == '\t'))
        at++;
    if (*at == '1')
        return parse_state(file, at + 1, sink, error);
    if (*at == '2')
        return parse_events(file, at + 1, sink, error);
    if (*at == '3')
        return parse_message(file, at + 1, sink, error);
    file->has_comments |= *at == '#';
    if (lines_is_ending(*at) || *at == '#' || text_starts_with(at, "4:"))
        return find_ending(at);
    if (*at && strchr("cCiI", *at) && at[1] == ':')
        return prv_parse_comm(file, error);
    return refuse(file, "a line begins with 1:, 2:, 3:, c: or i:", error);
}

/* A file may be cut between two records, or in a number. Tracers go on to the end that the header
 * gives, and tools that cut a trace nearly so; files written by hand often do not. Tracers
 * also end each thread that they begin, and we do so even after a crash. */
static bool is_whole(struct prv_file *file, struct error *error)
{
    nanoseconds nearly = file->heading.end - file->heading.end / 100;
    bool lacks_ends = file->unended && !file->has_comments;
    bool stops_early = file->ended.count && file->latest < nearly &&
                       (file->reach < nearly || file->lines.unended || lacks_ends);
    if (stops_early || (lacks_ends && file->is_ours))
        return FAIL(error,
                    "the records stop at %s of the %s that the header gives, so the file was cut "
                    "short; copy or merge the trace again",
                    units_time(file->latest).text, units_time(file->heading.end).text);
    if (file->reach < nearly)
        trace_warn(file->trace, "the records of %s stop at %s of %s; it may have been cut short",
                   file->trace->path, units_time(file->reach).text,
                   units_time(file->heading.end).text);
    else if (lacks_ends)
        trace_warn(file->trace, "%s lacks the end of %zu thread%s; it may have been cut short",
                   file->trace->path, file->unended, file->unended == 1 ? "" : "s");
    return true;
}

static bool parse_lines(struct prv_file *file, const struct prv_sink *sink,
                        struct progress *progress, struct error *error)
{
    struct lines *lines = &file->lines;
    while (lines_fill(lines, error)) {
        if (lines->at == lines->end) {
            lines->number--;
            return is_whole(file, error);
        }
        progress_show(progress, "reading",
                      (double)lines_offset(lines) / (double)file->trace->stored_bytes);
        while (lines->at < lines->end) {
            const char *ending = parse_line(file, sink, error);
            if (UNLIKELY(!ending))
                return false;
            lines_step(lines, ending);
        }
    }
    return false;
}

bool prv_file_read(struct prv_file *file, const struct prv_sink *sink, struct error *error)
{
    struct progress progress = progress_start(true);
    bool fine = parse_lines(file, sink, &progress, error);
    progress_end(&progress);
    return fine || FAIL_BECAUSE(error, "cannot read %s: line %" PRIu64, file->trace->path,
                                file->lines.number);
}
