/* The libFuzzer program. It writes each input to a file and runs commands on it, in this process,
 * so that what a parser lets through reaches the code behind it too. targets.py sets it up:
 *
 *   FUZZ_FILE      where the input goes
 *   FUZZ_COMMANDS  one a line, as the words after "ranktrace"; an input's size picks one
 *   FUZZ_FORM      how an input becomes the file; see `forms`
 *   FUZZ_SECONDS   of processor time, after which it ends */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/cube/tar.h"
#include "store/block.h"

/* NOLINTBEGIN(readability-identifier-naming): libFuzzer's names */
int ranktrace_main(int count, char **words);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
/* NOLINTEND(readability-identifier-naming) */

/* ASan cannot run under `ulimit -v`, so the linker puts this in place of memory_limit. Otherwise
 * an input could rightly claim more than libFuzzer allows. */
uint64_t small_memory_limit(void) __asm__("__wrap_memory_limit");

uint64_t small_memory_limit(void)
{
    return GIB;
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    if (!value) {
        fprintf(stderr, "%s is not set; start this through tests/fuzz/targets.py\n", name);
        exit(2);
    }
    return value;
}

/* So that mutations meet the codec and not zstd. */
static void put_uncompressed(struct buffer *out, unsigned type, struct scanner *payload)
{
    for (int i = 0; i < (type == BLOCK_EVENTS ? 3 : 1); i++) {
        struct buffer section = {0};
        struct scanner rest = *payload;
        if (section_unpack(&rest, MIB, &section)) {
            uint32_t stored = (uint32_t)section.size;
            buffer_put_varint(out, section.size);
            buffer_put(out, &stored, sizeof stored);
            buffer_put(out, section.data, section.size);
            *payload = rest;
        }
        buffer_free(&section);
    }
}

/* The blocks of a trace, with their checksums made right. */
static void make_blocks(struct buffer *file, struct scanner in)
{
    struct packer packer = {0};
    struct block_header header;
    while (scanner_left(&in) >= sizeof header) {
        memcpy(&header, scanner_take(&in, sizeof header), sizeof header);
        size_t size = MIN(header.size, scanner_left(&in));
        struct scanner payload = scanner_over(scanner_take(&in, size), size);
        packer_begin(&packer);
        put_uncompressed(&packer.out, header.type, &payload);
        buffer_put(&packer.out, payload.at, scanner_left(&payload));
        if (!packer_end(&packer, header))
            break;
    }
    buffer_put(file, packer.out.data, packer.out.size);
    packer_free(&packer);
}

/* Changes to the file as it first was: each is a place among its words that are not 0, and a byte.
 * Journals are nearly all zeros. */
static void make_patches(struct buffer *file, struct scanner in)
{
    static struct buffer original;
    static ARRAY(size_t) places;
    if (!original.size && file_load(setting("FUZZ_FILE"), MIB, &original))
        for (size_t at = 0; at < original.size - original.size % 16; at++)
            if (memcmp(original.data + at - at % 16, (char[16]){0}, 16) != 0)
                ARRAY_PUSH(places, at);
    buffer_put(file, original.data, original.size);
    for (const uint8_t *patch; places.count && (patch = scanner_take(&in, 3));)
        file->data[places.items[(size_t)(patch[0] | patch[1] << 8) % places.count]] = patch[2];
}

/* A tar file of the input's parts, each "\n@@", a name, a new line and the contents. An input that
 * does not begin with a part is the file itself. */
static void make_archive(struct buffer *file, struct scanner in)
{
    static const char mark[] = {'\n', '@', '@'};
    if (scanner_left(&in) < sizeof mark || memcmp(in.at, mark, sizeof mark) != 0) {
        buffer_put(file, in.at, scanner_left(&in));
        return;
    }
    struct out_file tar;
    struct error error = {0};
    unlink("archive");
    if (!out_file_create(&tar, "archive", &error))
        abort();
    while (scanner_take(&in, sizeof mark)) {
        const uint8_t *next = memmem(in.at, scanner_left(&in), mark, sizeof mark);
        size_t size = next ? (size_t)(next - in.at) : scanner_left(&in);
        const uint8_t *part = scanner_take(&in, size);
        const uint8_t *line_end = memchr(part, '\n', size);
        size_t head = line_end ? (size_t)(line_end - part) + 1 : size;
        char *name = memory_format("%.*s", (int)(head - (line_end != NULL)), (const char *)part);
        tar_begin(&tar, name, size - head);
        out_file_put(&tar, part + head, size - head);
        free(name);
    }
    tar_end(&tar);
    if (!out_file_close(&tar, true, &error) || !file_load("archive", GIB, file))
        abort();
}

static void make_plain(struct buffer *file, struct scanner in)
{
    buffer_put(file, in.at, scanner_left(&in));
}

static const struct form {
    const char *name;
    void (*make)(struct buffer *file, struct scanner in);
} forms[] = {{"plain", make_plain},
             {"blocks", make_blocks},
             {"patches", make_patches},
             {"archive", make_archive}};

static const struct form *chosen_form(void)
{
    size_t at = COUNT_OF(forms) - 1;
    while (at && strcmp(forms[at].name, setting("FUZZ_FORM")) != 0)
        at--;
    return &forms[at];
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    (void)seed;
    struct buffer file = {0};
    if (chosen_form()->make == make_blocks)
        make_blocks(&file, scanner_over(data, size));
    if (file.size && file.size <= room)
        memcpy(data, file.data, size = file.size);
    buffer_free(&file);
    return LLVMFuzzerMutate(data, size, room);
}

static void run_command(char *line)
{
    ARRAY(char *) words = {0};
    ARRAY_PUSH(words, "ranktrace");
    for (char *word; (word = text_word(&line));)
        ARRAY_PUSH(words, word);
    ARRAY_PUSH(words, NULL);
    ranktrace_main((int)words.count - 1, words.items);
    free(words.items);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buffer contents = {0};
    chosen_form()->make(&contents, scanner_over(data, size));
    FILE *file = fopen(setting("FUZZ_FILE"), "we");
    if (!file || (contents.size && !fwrite(contents.data, contents.size, 1, file)) || fclose(file))
        abort();
    buffer_free(&contents);
    char *text = memory_format("%s", setting("FUZZ_COMMANDS"));
    ARRAY(char *) commands = {0};
    char *rest = text;
    do
        ARRAY_PUSH(commands, strsep(&rest, "\n"));
    while (rest);
    run_command(commands.items[size % commands.count]);
    free(commands.items);
    free(text);
    /* libFuzzer's own limit is in wall time, of which a busy machine gives a fraction. */
    if (clock() / CLOCKS_PER_SEC >= strtol(setting("FUZZ_SECONDS"), NULL, 10))
        raise(SIGUSR1);
    return 0;
}
