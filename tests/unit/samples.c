#include "samples.h"

#include <unistd.h>

#include "base/file.h"
#include "unit.h"

void sample_path(char path[PATH_MAX], const char *relative)
{
    int folder = (int)(path_name(__FILE__) - __FILE__);
    assert_true(path_format(path, "%.*s../../../shared/samples", folder, __FILE__));
    if (access(path, F_OK) != 0)
        skip();
    assert_true(path_format(path, "%.*s../../../shared/samples/%s", folder, __FILE__, relative));
}
