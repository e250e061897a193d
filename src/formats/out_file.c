#include "formats/out_file.h"

#include <errno.h>

bool out_file_create(struct out_file *file, const char *path, struct error *error)
{
    *file = (struct out_file){.path = path, .stream = fopen(path, "wbxe")};
    return file->stream || FAIL_SYSTEM(error, "cannot write %s", path);
}

void out_file_put(struct out_file *file, const void *data, size_t size)
{
    if (size && !file->failure && fwrite(data, 1, size, file->stream) != size)
        file->failure = errno;
    file->size += size;
}

void out_file_drain(struct out_file *file, struct buffer *bytes)
{
    if (bytes->failed && !file->failure)
        file->failure = ENOMEM;
    out_file_put(file, bytes->data, bytes->size);
    bytes->size = 0;
}

bool out_file_close(struct out_file *file, bool fine, struct error *error)
{
    if (fclose(file->stream) != 0 && !file->failure)
        file->failure = errno;
    errno = file->failure;
    return fine && (!file->failure || FAIL_SYSTEM(error, "cannot write %s", file->path));
}
