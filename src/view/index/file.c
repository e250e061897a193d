#include "view/index/file.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

#include "base/file.h"
#include "base/memory.h"

#define FLUSH_SIZE (256 * KIB)
#define MOST_UNPACKED GIB
/* No zstd block holds more than ZSTD_BLOCKSIZE_MAX, or takes less than 4 bytes. */
#define MOST_RATIO (ZSTD_BLOCKSIZE_MAX / 4)

/* Setting up zstd takes longer than a small block does, so each thread keeps its own. */
static pthread_key_t packers;
static pthread_key_t unpackers;

static void free_packer(void *packer)
{
    ZSTD_freeCCtx(packer);
}

static void free_unpacker(void *unpacker)
{
    ZSTD_freeDCtx(unpacker);
}

static void make_keys(void)
{
    pthread_key_create(&packers, free_packer);
    pthread_key_create(&unpackers, free_unpacker);
}

static void *own_context(bool packs)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_keys);
    pthread_key_t key = packs ? packers : unpackers;
    void *context = pthread_getspecific(key);
    if (!context) {
        context = packs ? (void *)ZSTD_createCCtx() : (void *)ZSTD_createDCtx();
        if (!context || pthread_setspecific(key, context) != 0)
            memory_exhausted(1, MIB);
    }
    return context;
}

static uint64_t head_check(const struct file_head *head)
{
    return XXH3_64bits(head, offsetof(struct file_head, check));
}

void file_writer_init(struct file_writer *writer, int file)
{
    *writer = (struct file_writer){.file = file, .flushed = sizeof(struct file_head)};
    pthread_mutex_init(&writer->lock, NULL);
}

void file_writer_rewind(struct file_writer *writer)
{
    writer->flushed = sizeof(struct file_head);
    writer->pending.size = 0;
}

static void write_out(struct file_writer *writer, const void *data, size_t size)
{
    if (size && !writer->failure && !file_write_at(writer->file, data, size, writer->flushed))
        writer->failure = errno;
    writer->flushed += size;
}

static void flush(struct file_writer *writer)
{
    write_out(writer, writer->pending.data, writer->pending.size);
    writer->pending.size = 0;
}

struct block file_put(struct file_writer *writer, const void *data, size_t size)
{
    if (!size)
        return (struct block){0};
    struct block block = {.size = (uint32_t)size, .check = (uint32_t)XXH3_64bits(data, size)};
    pthread_mutex_lock(&writer->lock);
    if (size > UINT32_MAX)
        writer->failure = EFBIG;
    if (writer->pending.size + size > FLUSH_SIZE)
        flush(writer);
    block.offset = writer->flushed + writer->pending.size;
    if (size > FLUSH_SIZE) {
        write_out(writer, data, size);
    } else {
        memcpy(buffer_must_reserve(&writer->pending, size), data, size);
        writer->pending.size += size;
    }
    pthread_mutex_unlock(&writer->lock);
    return block;
}

struct block file_put_packed(struct file_writer *writer, const void *data, size_t size)
{
    struct buffer packed = {0};
    size_t room = ZSTD_compressBound(size);
    packed.size = ZSTD_compressCCtx(own_context(true), buffer_must_reserve(&packed, room), room,
                                    data, size, 1);
    if (ZSTD_isError(packed.size))
        memory_exhausted(1, room);
    struct block block = file_put(writer, packed.data, packed.size);
    buffer_free(&packed);
    return block;
}

bool file_writer_finish(struct file_writer *writer, struct file_head *head, struct error *error)
{
    flush(writer);
    memcpy(head->magic, FILE_MAGIC, sizeof FILE_MAGIC);
    head->size = writer->flushed;
    head->check = head_check(head);
    if (!writer->failure && (ftruncate(writer->file, (off_t)head->size) != 0 ||
                             !file_write_at(writer->file, head, sizeof *head, 0)))
        writer->failure = errno;
    errno = writer->failure;
    return !writer->failure || FAIL_SYSTEM(error, "cannot write the index");
}

void file_writer_free(struct file_writer *writer)
{
    buffer_free(&writer->pending);
    pthread_mutex_destroy(&writer->lock);
}

bool file_is_index(int file)
{
    char start[sizeof FILE_FAMILY - 1];
    static const char zeros[sizeof start];
    ssize_t size = file_read_at(file, start, sizeof start, 0);
    /* A crash of the machine can leave a file that is empty, or all zeros. */
    return size >= 0 && (memcmp(start, FILE_FAMILY, (size_t)size) == 0 ||
                         memcmp(start, zeros, (size_t)size) == 0);
}

bool file_reader_init(struct file_reader *reader, int file)
{
    struct file_head *head = &reader->head;
    struct stat status;
    reader->file = file;
    atomic_init(&reader->damaged, false);
    return file_read_at(file, head, sizeof *head, 0) == sizeof *head &&
           memcmp(head->magic, FILE_MAGIC, sizeof FILE_MAGIC) == 0 &&
           head->check == head_check(head) && fstat(file, &status) == 0 &&
           (uint64_t)status.st_size == head->size;
}

struct scanner file_get(struct file_reader *reader, struct block block, struct buffer *into)
{
    into->size = 0;
    if (!block.size)
        return scanner_over(NULL, 0);
    if (block.offset <= reader->head.size && block.size <= reader->head.size - block.offset &&
        file_read_at(reader->file, buffer_must_reserve(into, block.size), block.size,
                     block.offset) == block.size &&
        (uint32_t)XXH3_64bits(into->data, block.size) == block.check)
        into->size = block.size;
    else
        reader->damaged = true;
    return scanner_over(into->data, into->size);
}

struct scanner file_get_packed(struct file_reader *reader, struct block block, struct buffer *into)
{
    struct buffer packed = {0};
    file_get(reader, block, &packed);
    into->size = 0;
    if (packed.size) {
        unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
        if (size <= MIN(MOST_UNPACKED, packed.size * MOST_RATIO) &&
            ZSTD_decompressDCtx(own_context(false), buffer_must_reserve(into, size + 1), size,
                                packed.data, packed.size) == size)
            into->size = size;
        else
            reader->damaged = true;
    }
    buffer_free(&packed);
    return scanner_over(into->data, into->size);
}

void *file_get_array(struct file_reader *reader, enum section section, size_t size, size_t *count)
{
    struct buffer items = {0};
    file_get(reader, reader->head.sections[section], &items);
    *count = items.size / size;
    return items.data;
}
