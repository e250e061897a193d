#include "keeper/stop.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/text.h"

enum {
    /* Rounds that a rank gets between SIGTERM and SIGKILL. */
    GRACE_ROUNDS = 3,
    LONGEST_REQUESTS = 1 << 20,
    LONGEST_REASON = PATH_MAX + 64,
    /* On a full disk a file can still get a length: this many zeros are a request without words.
     */
    ZEROS_FOR_CONTINUE = 1,
    ZEROS_FOR_EXIT = 2
};

/* What the file asks for, in all its lines. */
struct requests {
    bool stop;
    bool end_job;
    char reason[LONGEST_REASON]; /* the first that is given */
};

static bool request_without_words(int file, bool end_job)
{
    if (end_job)
        return ftruncate(file, 0) == 0 && ftruncate(file, ZEROS_FOR_EXIT) == 0;
    return lseek(file, 0, SEEK_END) > 0 || ftruncate(file, ZEROS_FOR_CONTINUE) == 0;
}

bool stop_request(const char *trace, bool end_job, const char *reason, struct error *error)
{
    char path[PATH_MAX];
    int file = path_format(path, "%s/" STOP_FILE, trace)
                   ? open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666)
                   : -1;
    if (file < 0)
        return FAIL_SYSTEM(error, "cannot write %s", path);
    char *line = memory_format("%s %s\n", end_job ? STOP_EXIT : STOP_CONTINUE, reason);
    bool written = write(file, line, strlen(line)) == (ssize_t)strlen(line) ||
                   request_without_words(file, end_job);
    free(line);
    return (close(file) == 0 && written) || FAIL_SYSTEM(error, "cannot write %s", path);
}

static void read_lines(struct requests *requests, const uint8_t *data, size_t size)
{
    struct text text;
    struct error ignored;
    if (!text_copy(&text, data, size, &ignored))
        return;
    for (char *line; (line = text_line(&text));) {
        const char *word = text_word(&line);
        requests->end_job |= word && strcasecmp(word, STOP_EXIT) == 0;
        if (!requests->reason[0])
            snprintf(requests->reason, sizeof requests->reason, "%s", text_trim(line));
    }
    text_free(&text);
}

/* Any contents stop the recording, even too many to read, but a job is ended only by the word for
 * that. */
static struct requests read_requests(const char *trace, const struct settings *settings)
{
    struct requests requests = {0};
    struct buffer contents = {0};
    char path[PATH_MAX];
    if (path_format(path, "%s/" STOP_FILE, trace) &&
        (file_load(path, LONGEST_REQUESTS, &contents) ? contents.size > 0 : errno == EFBIG)) {
        size_t zeros = 0;
        while (zeros < contents.size && !contents.data[zeros])
            zeros++;
        requests.stop = true;
        requests.end_job = settings->exit_on_stop || zeros == ZEROS_FOR_EXIT;
        if (zeros < contents.size)
            read_lines(&requests, contents.data + zeros, contents.size - zeros);
    }
    buffer_free(&contents);
    return requests;
}

bool stop_ends_job(const char *trace, const struct settings *settings)
{
    return read_requests(trace, settings).end_job;
}

int64_t stop_file_stamp(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_ctim.tv_sec * SECOND + status.st_ctim.tv_nsec : 0;
}

/* Opening the folder also makes a network file system check what it remembers of it. */
static void look_for_other_case(struct stop_watch *watch, struct keeper *keeper)
{
    const char *wanted = path_name(keeper->settings.stop_file);
    char *path = memory_format("%.*s", (int)(wanted - keeper->settings.stop_file),
                               keeper->settings.stop_file);
    DIR *folder = opendir(path);
    struct stat status;
    int64_t stamp = folder && fstat(dirfd(folder), &status) == 0
                        ? status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec
                        : 0;
    for (struct dirent *entry; folder && stamp != watch->folder_stamp && !watch->told_of_case &&
                               (entry = readdir(folder));) {
        watch->told_of_case =
            strcasecmp(entry->d_name, wanted) == 0 && strcmp(entry->d_name, wanted) != 0;
        if (watch->told_of_case)
            keeper_tell(keeper,
                        "%s%s differs in letter case from the stop file %s, and stops nothing",
                        path, entry->d_name, keeper->settings.stop_file);
    }
    watch->folder_stamp = stamp;
    if (folder)
        closedir(folder);
    free(path);
}

static void look_for_users_file(struct stop_watch *watch, struct keeper *keeper)
{
    look_for_other_case(watch, keeper);
    int64_t stamp = stop_file_stamp(keeper->settings.stop_file);
    if (!stamp || stamp == keeper->settings.stale_stop_file)
        return;
    struct error ignored;
    char *reason = memory_format("by the file %s", keeper->settings.stop_file);
    watch->passed_on = stop_request(keeper->trace, false, reason, &ignored);
    free(reason);
}

static void stop_recording(struct keeper *keeper)
{
    struct live_header *header = keeper->live.header;
    __atomic_store_n(&header->stopped, clock_read_pair(&header->clock).ticks, __ATOMIC_RELAXED);
    for (struct slot slot = {0}; keeper_next_process(keeper, &slot);) {
        const struct journal *journal = live_copy(keeper->live_file, &slot, &keeper->copy);
        if (journal && journal->state.limit == LIMITED_NOT) {
            KEEPER_SET(keeper, &slot, limit_time, header->stopped);
            KEEPER_SET(keeper, &slot, limit, LIMITED_STOPPED);
        }
    }
}

static void end_ranks(struct stop_watch *watch, const struct keeper *keeper)
{
    int signal = watch->rounds_ending >= GRACE_ROUNDS ? SIGKILL
                 : watch->rounds_ending               ? 0
                                                      : SIGTERM;
    watch->rounds_ending++;
    for (struct slot slot = {0}; signal && keeper_next_process(keeper, &slot);)
        if (slot.pid)
            kill((pid_t)slot.pid, signal);
}

void stop_watch_look(struct stop_watch *watch, struct keeper *keeper)
{
    if (keeper->settings.stop_file[0] && keeper->live.header->has_lead && !watch->passed_on)
        look_for_users_file(watch, keeper);
    struct requests requests = read_requests(keeper->trace, &keeper->settings);
    bool is_new = requests.stop && !keeper->live.header->stopped && !watch->rounds_ending;
    if (is_new && keeper->live.header->has_lead)
        keeper_tell(keeper, "the recording was stopped%s%s; the job %s",
                    requests.reason[0] ? " " : "", requests.reason,
                    requests.end_job ? "is ended" : "goes on untraced");
    /* Ranks that are ended record to the last, so the trace shows what they were doing. */
    if (requests.end_job)
        end_ranks(watch, keeper);
    else if (is_new)
        stop_recording(keeper);
}
