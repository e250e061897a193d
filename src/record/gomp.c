#include "record/gomp.h"

#include <link.h>
#include <string.h>

#include "base/environment.h"
#include "base/file.h"
#include "record/modules.h"
#include "record/recorder.h"
#include "record/thread.h"

#define COMPLAINT                                                                                 \
    "OpenMP is not recorded, as GCC's libgomp has no interface for tools; 'ranktrace record "     \
    "--libomp' runs the program with LLVM's libomp instead"

static const void *loaded_at(uintptr_t address)
{
    return (const void *)address; /* NOLINT(performance-no-int-to-ptr): the loader gives numbers */
}

static bool has_constructs(const struct dl_phdr_info *info)
{
    const ElfW(Phdr) *segment = module_segment(info, PT_DYNAMIC);
    if (!segment)
        return false;
    uintptr_t names = 0;
    size_t size = 0;
    for (const ElfW(Dyn) *entry = loaded_at(info->dlpi_addr + segment->p_vaddr);
         entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            names = entry->d_un.d_ptr;
        else if (entry->d_tag == DT_STRSZ)
            size = entry->d_un.d_val;
    }
    if (!names)
        return false;
    /* Not every loader relocates the entry. */
    names += names < info->dlpi_addr ? info->dlpi_addr : 0;
    return memmem(loaded_at(names), size, "GOMP_", strlen("GOMP_")) != NULL;
}

/* libgomp's thread-local data is all zero until the thread first calls it. Where the loader does
 * not show that data, it may have been used. */
static bool may_have_served_this_thread(const struct dl_phdr_info *info)
{
    const ElfW(Phdr) *segment = module_segment(info, PT_TLS);
    const char *data = info->dlpi_tls_data;
    for (size_t i = 0; segment && data && i < segment->p_memsz; i++)
        if (data[i])
            return true;
    return !segment || !data;
}

/* The first runtime gets the program's calls. 1 for a libgomp that is in use, else -1. */
static int tell_runtime(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    bool *program_has_constructs = context;
    const char *name = path_name(info->dlpi_name);
    if (!name[0])
        *program_has_constructs |= has_constructs(info);
    if (text_starts_with(name, "libomp.so") || text_starts_with(name, "libiomp5"))
        return -1;
    if (!text_starts_with(name, "libgomp"))
        return 0;
    return *program_has_constructs || may_have_served_this_thread(info) ? 1 : -1;
}

static bool runs_on_libgomp(void)
{
    bool program_has_constructs = false;
    return !recorder.forked && dl_iterate_phdr(tell_runtime, &program_has_constructs) > 0;
}

void gomp_complain(void)
{
    if (!runs_on_libgomp())
        return;
    /* With one thread the trace lacks no thread's time, so its readers need no warning. */
    const char *threads = environment_value("OMP_NUM_THREADS");
    if (!threads || strcmp(threads, "1") != 0)
        recorder_complain(TROUBLE_OPENMP, COMPLAINT);
    else if (recorder_claim_complaint(TROUBLE_OPENMP))
        recorder_say(COMPLAINT);
}

/* For the OpenMP of libraries, and for a process that has recorded nothing. */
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
