#include "keeper/filtering.h"

#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "keeper/binary.h"
#include "keeper/launch.h"
#include "store/functions.h"
#include "store/host.h"
#include "store/settings.h"

static bool is_function_hook(const char *name, const GElf_Sym *symbol)
{
    (void)symbol;
    return strcmp(name, "__cyg_profile_func_enter") == 0;
}

/* False if the file is no instrumented program. */
static bool read_build_id(const char *path, struct buffer *build_id)
{
    struct binary binary;
    if (!binary_open(&binary, path))
        return false;
    bool instrumented = binary_has_symbol(&binary, is_function_hook);
    const void *bits = NULL;
    ssize_t length = instrumented ? dwelf_elf_gnu_build_id(binary.elf, &bits) : 0;
    for (ssize_t i = 0; i < length; i++)
        buffer_print(build_id, "%02x", ((const unsigned char *)bits)[i]);
    binary_close(&binary);
    return instrumented;
}

/* What fails here is left to the keeper. */
static void prepare_program(const char *trace, const struct filter *filter, const char *word)
{
    char found[PATH_MAX];
    char path[PATH_MAX];
    struct error ignored;
    struct buffer build_id = {0};
    if ((launch_find_program(word, found, &ignored) ? realpath(found, path) : NULL) &&
        read_build_id(path, &build_id)) {
        struct symbolizer *symbolizer = symbolizer_new();
        struct module_definition module = {0, path, buffer_text(&build_id)};
        bool saved = functions_save_ranges(symbolizer, filter, &module, 0, trace);
        (void)saved;
        symbolizer_free(symbolizer);
    }
    buffer_free(&build_id);
}

bool filtering_prepare(const char *trace, const struct buffer *text, char *const *command,
                       struct error *error)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s/" FILTER_FILE, trace) ||
        (access(path, F_OK) != 0 && !host_publish(path, text)))
        return FAIL_SYSTEM(error, "cannot copy the filter into %s", trace);
    /* The symbolizer clears this, and the job is to get the environment as it was. */
    const char *given = getenv("DEBUGINFOD_URLS");
    char *servers = given ? strdup(given) : NULL;
    struct filter *filter = functions_load_filter(trace);
    for (; filter && *command; command++)
        prepare_program(trace, filter, *command);
    filter_free(filter);
    if (servers)
        setenv("DEBUGINFOD_URLS", servers, true);
    free(servers);
    return true;
}
