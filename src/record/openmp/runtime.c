#include "record/openmp/runtime.h"

#include <dlfcn.h>
#include <link.h>

#include "base/environment.h"
#include "record/frames.h"
#include "record/modules.h"
#include "record/openmp/callbacks.h"
#include "record/recorder.h"
#include "record/regions.h"
#include "record/thread.h"
#include "store/host.h"

enum {
    MOST_RUNTIME_FRAMES = 8,
    RUNTIME_STACK_BYTES = 64 << 10 /* far more than those frames take */
};

static struct span runtime_code;

/* When the process began, by either kind of clock. */
static uint64_t born[2];

__attribute__((constructor)) static void note_birth(void)
{
    born[false] = clock_ticks(false);
    born[true] = clock_ticks(true);
}

bool runtime_holds(const void *address)
{
    return span_holds(runtime_code, (uintptr_t)address);
}

/* A runtime that is linked into the executable cannot be told from the program. */
static int find_runtime(struct dl_phdr_info *info, size_t size, void *address)
{
    (void)size;
    if (info->dlpi_name[0])
        runtime_code = module_span_at(info, (uintptr_t)address);
    return runtime_code.end != 0;
}

/* Finding a rule is slow, and the runtime's frames are the same few each time. */
static const struct frame_rule *rule_at(uintptr_t return_address)
{
    static THREAD_LOCAL struct known_rule {
        uintptr_t address;
        struct frame_rule rule;
    } known[MOST_RUNTIME_FRAMES];
    static THREAD_LOCAL uint32_t replaced;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].address == return_address)
            return &known[i].rule;
    struct known_rule *entry = &known[replaced++ % COUNT_OF(known)];
    *entry = (struct known_rule){return_address, frame_rule_find(return_address)};
    return &entry->rule;
}

NOT_INLINE const void *runtime_find_caller(void)
{
    struct frame frame = {(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(),
                          *(const uintptr_t *)__builtin_frame_address(0)};
    uintptr_t top = frame.stack + RUNTIME_STACK_BYTES;
    bool was_inside = false;
    for (int steps = 0; steps < MOST_RUNTIME_FRAMES; steps++) {
        const void *address =
            (const void *)frame.return_address; /* NOLINT(performance-no-int-to-ptr) */
        if (was_inside && !runtime_holds(address))
            return address;
        was_inside = runtime_holds(address);
        if (!frame_step(&frame, rule_at(frame.return_address), top))
            break;
    }
    return NULL;
}

/* Serial code before the first parallel region counts against the threads, so a recording that
 * OpenMP starts reaches back to the start of the process. */
void runtime_note_use(void)
{
    if (LIKELY(recorder.phase != PHASE_IDLE) || recorder.forked || here.busy)
        return;
    uint64_t before[] = {clock_ticks(false), clock_ticks(true)};
    struct thread *thread = thread_get(false);
    if (!thread || thread->paused || thread->encoder.journal->fill)
        return;
    struct journal *journal = thread->encoder.journal;
    uint64_t start = born[thread->counts_cycles];
    struct guard guard = recorder_lock();
    recorder_define_process(start);
    journal->begin = journal->state.first_time = thread->encoder.time = start;
    recorder_unlock(guard);
    regions_put(&(struct event){.kind = EVENT_OVERHEAD, .time = (nanoseconds)start});
    regions_put(
        &(struct event){.kind = EVENT_OVERHEAD,
                        .time = (nanoseconds)before[thread->counts_cycles],
                        .duration = (nanoseconds)(regions_now() - before[thread->counts_cycles])});
}

static int initialize(ompt_function_lookup_t lookup, int device, ompt_data_t *data)
{
    (void)device, (void)data;
    struct guard guard = guard_begin();
    dl_iterate_phdr(find_runtime, (void *)lookup);
    bool registered = callbacks_register(lookup);
    guard_end(guard);
    return registered;
}

/* An event marks the end of the serial code after the last parallel region. */
static void finalize(ompt_data_t *data)
{
    (void)data;
    callbacks_finish();
    if (here.thread && !recorder.uses_mpi)
        regions_put(&(struct event){.kind = EVENT_OVERHEAD});
}

static void say_that_we_yield(const char *other)
{
    struct guard guard = recorder_lock();
    if (recorder_start())
        recorder_complain(TROUBLE_OPENMP,
                          "OpenMP is not recorded, as its runtime serves one tool only, and %s",
                          other);
    recorder_unlock(guard);
}

/* Unless it is the recorder itself that is being checked. */
static bool sanitizer_needs_tool(void)
{
#ifdef __SANITIZE_THREAD__
    return false;
#else
    return dlsym(RTLD_DEFAULT, "__tsan_init") != NULL;
#endif
}

/* The runtime asks the first of these that it finds, and then the libraries in
 * OMP_TOOL_LIBRARIES. A tool that the user has asked for comes before this one. */
EXPORTED ompt_start_tool_result_t *ompt_start_tool(unsigned version, const char *runtime)
{
    static ompt_start_tool_result_t tool = {initialize, finalize, {0}};
    __typeof__(ompt_start_tool) *next =
        (__typeof__(ompt_start_tool) *)dlsym(RTLD_NEXT, "ompt_start_tool");
    ompt_start_tool_result_t *other = next ? next(version, runtime) : NULL;
    const char *libraries = environment_value("OMP_TOOL_LIBRARIES");
    const char *rival = other                    ? "the program has loaded another"
                        : libraries              ? "OMP_TOOL_LIBRARIES names another"
                        : sanitizer_needs_tool() ? "ThreadSanitizer needs its own"
                                                 : NULL;
    dlerror();
    if (!recorder_has_trace())
        return other;
    if (rival)
        say_that_we_yield(rival);
    return rival ? other : &tool;
}
