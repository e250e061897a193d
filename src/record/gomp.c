#include "record/gomp.h"

#include <link.h>
#include <string.h>

#include "base/file.h"
#include "record/recorder.h"
#include "record/thread.h"

#define COMPLAINT                                                                                 \
    "OpenMP is not recorded, as GCC's libgomp has no interface for tools; 'ranktrace record "     \
    "--libomp' runs the program with LLVM's libomp instead"

static bool starts_with(const char *name, const char *start)
{
    return strncmp(name, start, strlen(start)) == 0;
}

/* The first of them gets the program's calls: 1 for libgomp, and -1 for another. */
static int tell_runtime(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    const char *name = path_name(info->dlpi_name);
    if (starts_with(name, "libomp.so") || starts_with(name, "libiomp5"))
        return -1;
    return starts_with(name, "libgomp");
}

static bool runs_on_libgomp(void)
{
    return !recorder.forked && dl_iterate_phdr(tell_runtime, NULL) > 0;
}

void gomp_complain(void)
{
    if (runs_on_libgomp())
        recorder_complain(TROUBLE_OPENMP, COMPLAINT);
}

/* For a library that was loaded late, and for a process that has recorded nothing. */
__attribute__((destructor)) static void complain_at_exit(void)
{
    if (!recorder_has_trace() || here.busy)
        return;
    struct guard guard = guard_begin();
    if (recorder.phase == PHASE_IDLE && runs_on_libgomp()) {
        recorder_say("in %s, " COMPLAINT, program_invocation_short_name);
    } else if (recorder.phase == PHASE_RECORDING && pthread_mutex_trylock(&recorder.lock) == 0) {
        gomp_complain();
        pthread_mutex_unlock(&recorder.lock);
    }
    guard_end(guard);
}
