#include "record/recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "record/context.h"
#include "record/gomp.h"
#include "record/keeper_start.h"
#include "record/regions/exclusions.h"
#include "record/tasks.h"
#include "record/thread.h"
#include "store/host.h"

/* How long an exit waits for the lock. After that the keeper saves the journals. */
#define EXIT_PATIENCE (200 * MILLISECOND)

struct recorder recorder = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The program may change its environment before its first event. */
static char trace_path[PATH_MAX];

struct guard guard_begin(void)
{
    struct guard guard = {errno, 0, here.busy};
    here.busy = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    return guard;
}

void guard_end(struct guard guard)
{
    pthread_setcancelstate(guard.cancel_state, NULL);
    here.busy = guard.was_busy;
    errno = guard.error_number;
}

struct guard recorder_lock(void)
{
    struct guard guard = guard_begin();
    pthread_mutex_lock(&recorder.lock);
    return guard;
}

void recorder_unlock(struct guard guard)
{
    pthread_mutex_unlock(&recorder.lock);
    guard_end(guard);
}

void recorder_say(const char *format, ...)
{
    char text[1400] = "ranktrace: ";
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, sizeof text - length - 1, format, arguments);
    va_end(arguments);
    length = strlen(text);
    text[length++] = '\n';
    /* Writing to a pipe that nobody reads, or past the limit on file sizes, is a signal. */
    struct pollfd out = {STDERR_FILENO, POLLOUT, 0};
    struct stat status;
    if (poll(&out, 1, 0) != 1 || out.revents != POLLOUT || fstat(out.fd, &status) != 0 ||
        (S_ISREG(status.st_mode) && !file_may_reach((uint64_t)status.st_size + length)))
        return;
    ssize_t written = write(out.fd, text, length);
    (void)written;
}

bool recorder_claim_complaint(enum trouble trouble)
{
    uint32_t bit = 1U << trouble;
    return !(__atomic_fetch_or(&recorder.live.header->messages, bit, __ATOMIC_RELAXED) & bit);
}

static PRINTF_LIKE(2, 0) void complain(enum trouble trouble, const char *format, va_list arguments)
{
    if (!recorder_claim_complaint(trouble))
        return;
    char text[1024];
    size_t length = (size_t)snprintf(text, sizeof text, "on %s, ", host_name().text);
    vsnprintf(text + length, sizeof text - length, format, arguments);
    recorder_say("%s", text);
    recorder_define(DEFINITION(NOTE, note, text));
}

void recorder_complain(enum trouble trouble, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    complain(trouble, format, arguments);
    va_end(arguments);
}

void recorder_warn(enum trouble trouble, const char *format, ...)
{
    if (recorder_has_complained(trouble))
        return;
    struct guard guard = recorder_lock();
    va_list arguments;
    va_start(arguments, format);
    complain(trouble, format, arguments);
    va_end(arguments);
    recorder_unlock(guard);
}

struct clock_pair recorder_now(void)
{
    return clock_read_pair(&recorder.live.header->clock);
}

void recorder_seal_definitions(void)
{
    struct journal *journal = recorder.definitions;
    /* If they cannot be written they stay in the journal, where a reader finds them too. */
    if (journal && journal->fill &&
        outlet_save_contents(&recorder.outlet, &recorder.packer, journal))
        journal_reset(journal, true, recorder_now());
}

void recorder_define(const struct definition *definition)
{
    static struct buffer record;
    static int stuck_by; /* the errno that keeps the journal from being emptied */
    struct journal *journal = recorder.definitions;
    record.size = 0;
    record.failed = false;
    definition_write(&record, definition);
    if (!journal || record.failed || record.size > journal->shape.codes)
        return;
    /* Communicators can come without end, so they leave room for call sites. */
    bool endless = definition->type == DEFINE_COMM || definition->type == DEFINE_TOPOLOGY ||
                   definition->type == DEFINE_DIMENSION || definition->type == DEFINE_PLACE;
    size_t room = endless ? journal->shape.codes / 2 : journal->shape.codes;
    if (journal->fill + record.size > room && !stuck_by) {
        recorder_seal_definitions();
        stuck_by = journal->fill ? errno : 0;
    }
    if (journal->fill + record.size > room) {
        recorder_complain(TROUBLE_DEFINITIONS,
                          "new communicators and call sites may go unnamed: %s",
                          outlet_cause(stuck_by));
        return;
    }
    memcpy(journal_codes(journal) + journal->fill, record.data, record.size);
    JOURNAL_STORE(journal->fill, journal->fill + record.size);
}

void recorder_define_process(uint64_t start)
{
    recorder_define(DEFINITION(PROCESS, process, host_name().text, recorder.pid, (int64_t)start,
                               (int64_t)recorder.start.ticks, recorder.start.wall,
                               launcher_step()));
}

void recorder_set_rank(int64_t rank, int64_t size)
{
    struct live_header *header = recorder.live.header;
    int64_t share = recorder.settings.max_size / MAX(size, 1);
    __atomic_fetch_add(&header->pool, share - recorder.share, __ATOMIC_RELAXED);
    recorder.share = share;
    /* Without a launcher there may never be a rank 0, yet somebody must watch the stop file. */
    if (rank == 0 || (rank < 0 && !recorder.forked))
        SHARED_STORE(header->has_lead, 1);
    recorder_define(DEFINITION(RANK, rank, rank, size));
    if (recorder.definitions)
        recorder.definitions->clock = recorder_now();
}

void recorder_set_limit(enum limit limit, uint64_t ticks)
{
    if (!recorder.definitions)
        return;
    uint32_t earlier = recorder.definitions->state.limit;
    if (earlier == limit || (earlier != LIMITED_NOT && limit != LIMITED_KEPT_LAST))
        return;
    recorder.definitions->state.limit_time = ticks;
    JOURNAL_STORE(recorder.definitions->state.limit, limit);
}

void recorder_note_finalized(void)
{
    if (recorder.phase != PHASE_RECORDING)
        return;
    struct guard guard = recorder_lock();
    if (recorder.definitions)
        JOURNAL_STORE(recorder.definitions->state.finalized, 1);
    recorder_unlock(guard);
}

bool recorder_save(void)
{
    recorder_seal_definitions();
    return recorder.definitions && !recorder.definitions->fill &&
           outlet_save_state(&recorder.outlet, &recorder.packer, recorder.definitions,
                             recorder_now());
}

void recorder_wake_keeper(void)
{
    int file = open(recorder.live.path, O_WRONLY | O_CLOEXEC);
    if (file >= 0)
        close(file);
}

/* A child is a process of its own from its first annotation. Another thread may have been changing
 * the tables as it forked, so they are dropped rather than freed. */
static void leave_to_parent(void)
{
    bool from_mpi = recorder.uses_mpi || recorder.forked_from_mpi;
    bool was_off = recorder.phase == PHASE_OFF;
    bool forked = recorder.forked || recorder.phase == PHASE_RECORDING;
    memset(&recorder, 0, sizeof recorder);
    pthread_mutex_init(&recorder.lock, NULL);
    recorder.phase = was_off ? PHASE_OFF : PHASE_IDLE;
    recorder.forked = forked;
    recorder.forked_from_mpi = from_mpi;
    threads_forget();
    sites_forget();
    exclusions_forget();
}

/* It takes no lock, so it is true for only one caller, after which the journal may be gone. */
static bool note_exit(void)
{
    if (recorder.phase != PHASE_RECORDING || recorder.pid != getpid() ||
        atomic_exchange(&recorder.exiting, true))
        return false;
    if (!recorder.uses_mpi)
        JOURNAL_STORE(recorder.definitions->state.finalized, 1);
    JOURNAL_STORE(recorder.definitions->state.ending, ENDING_EXITED);
    return true;
}

/* Forked workers end this way. It runs no handler, and may be called from a signal's. */
EXPORTED void _exit(int status)
{
    if (!recorder.uses_mpi)
        note_exit();
    for (;;)
        syscall(SYS_exit_group, status);
}

/* exit may be called from a signal handler that interrupted the recorder. Then the journals stay
 * as they are, for the keeper. */
void recorder_finish(void)
{
    if (!note_exit() || here.busy)
        return;
    stack_close("the program exited");
    struct guard guard = guard_begin();
    nanoseconds patience = clock_wall() + EXIT_PATIENCE;
    if (pthread_mutex_timedlock(&recorder.lock,
                                &(struct timespec){patience / SECOND, patience % SECOND}) != 0) {
        guard_end(guard);
        return;
    }
    thread_close();
    if (recorder_save())
        live_release(&recorder.live, recorder.definitions);
    recorder.definitions = NULL;
    recorder.phase = PHASE_OFF;
    recorder_unlock(guard);
}

static void finish(int status, void *unused)
{
    (void)status;
    (void)unused;
    recorder_finish();
}

/* Registered this early, `finish` runs after every destructor, and those may still call MPI. And a
 * child never keeps the lock of a thread that was starting the recorder as another forked. */
__attribute__((constructor)) static void prepare(void)
{
    const char *path = getenv(TRACE_VARIABLE);
    if (!path || trace_path[0] || strlen(path) >= sizeof trace_path)
        return;
    memcpy(trace_path, path, strlen(path) + 1);
    on_exit(finish, NULL);
    pthread_atfork(NULL, NULL, leave_to_parent);
}

bool recorder_has_trace(void)
{
    return (trace_path[0] || getenv(TRACE_VARIABLE)) && recorder.phase != PHASE_OFF;
}

static bool join_node(struct placement placement, struct error *error)
{
    if (!settings_load(trace_path, &recorder.settings, error))
        return false;
    uint64_t share = (uint64_t)(recorder.settings.max_size / MAX(placement.size, 1));
    if (share < SMALLEST_SHARE)
        return FAIL(error, "--max-size must allow at least %d KiB a rank",
                    (int)(SMALLEST_SHARE / KIB));
    struct journal_shape shape = journal_shape_for_definitions(share / JOURNAL_PART);
    int keeper_file;
    struct journal *journal = live_join(&recorder.live, trace_path, &recorder.settings,
                                        journal_bytes(shape), &keeper_file, error);
    if (!journal)
        return false;
    struct clock_pair now = recorder.start = recorder_now();
    recorder.pid = getpid();
    recorder.process =
        text_digest(hash_mix(now.ticks) ^ (uint64_t)recorder.pid, host_name().text) | 1;
    recorder.outlet.live = &recorder.live;
    recorder.definitions = journal;
    journal_init(journal, shape, recorder.process, WHOLE_PROCESS, now);
    journal->pid = (uint32_t)recorder.pid;
    recorder_define_process(now.ticks);
    recorder_set_rank(placement.rank, placement.size);
    JOURNAL_STORE(journal->in_use, 1);
    if (keeper_file >= 0 &&
        !keeper_start(&recorder.settings, trace_path, recorder.live.header, keeper_file))
        recorder_complain(TROUBLE_NO_KEEPER,
                          "the keeper %s did not start (%s), so stop files are not watched",
                          recorder.settings.tool, strerror(errno));
    return true;
}

bool recorder_start(void)
{
    if (recorder.phase != PHASE_IDLE)
        return recorder.phase == PHASE_RECORDING;
    prepare();
    /* What the launcher said was meant for the parent. */
    struct placement placement =
        recorder.forked ? (struct placement){-1, -1} : launcher_placement();
    recorder.trace = trace_path;
    struct error error;
    if (!trace_path[0] || !join_node(placement, &error)) {
        recorder.phase = PHASE_OFF;
        if (trace_path[0])
            recorder_say("rank %d on %s is not recorded: %s", (int)MAX(placement.rank, 0),
                         host_name().text, error.message);
        return false;
    }
    const char *seal_every = getenv("RANKTRACE_TEST_SEAL_EVERY");
    recorder.seal_every = seal_every ? (unsigned)strtoul(seal_every, NULL, 10) : 0;
    recorder.journals_in_trace = live_is_in(&recorder.live, trace_path);
    context_note_process();
    tasks_note_worker();
    gomp_complain();
    recorder.phase = PHASE_RECORDING;
    return true;
}
