#include "base/temporary.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/file.h"

const char *temporary_folder(void)
{
    const char *folder = environment_value("TMPDIR");
    return folder ? folder : "/tmp";
}

int temporary_open(const char *folder)
{
    char path[PATH_MAX];
    int file = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (file >= 0 || !path_format(path, "%s/ranktrace-XXXXXX", folder))
        return file;
    /* Network file systems lack O_TMPFILE. */
    file = mkostemp(path, O_CLOEXEC);
    if (file >= 0)
        unlink(path);
    return file;
}
