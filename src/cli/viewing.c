#include "cli/viewing.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/temporary.h"
#include "cli/output.h"
#include "cli/report/report.h"
#include "view/fingerprint.h"
#include "view/html/html.h"
#include "view/index/build.h"

enum place_of_index {
    BESIDE_INPUT,
    IN_CACHE_FOLDER,
    INDEX_PLACES
};

struct job {
    const char *path;
    char real_path[PATH_MAX];
    const struct study_options *options;
    uint64_t fingerprint;
    bool tried; /* the input has been opened, and its warnings shown */
    bool worth_keeping;
    bool cannot_write; /* the last failure was the index file's */
};

static bool cache_folder(char folder[PATH_MAX])
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache && cache[0] == '/')
        return path_format(folder, "%s/ranktrace", cache);
    return home && home[0] && path_format(folder, "%s/.cache/ranktrace", home);
}

static bool index_path(const struct job *job, enum place_of_index place, char path[PATH_MAX])
{
    const char *input = job->real_path;
    char folder[PATH_MAX];
    if (place == BESIDE_INPUT)
        return path_format(path, "%s" INDEX_ENDING, input);
    return cache_folder(folder) &&
           path_format(path, "%s/%.64s-%016llx" INDEX_ENDING, folder, path_name(input),
                       (unsigned long long)XXH3_64bits(input, strlen(input)));
}

/* Another build of ranktrace may find other things in the same trace. */
static uint64_t fingerprint_of(const struct job *job)
{
    struct stat program = {0};
    stat("/proc/self/exe", &program);
    char *maker = memory_format("%s %lld %d %s", RANKTRACE_VERSION, (long long)program.st_size,
                                job->options->raw_clocks, path_name(job->real_path));
    uint64_t fingerprint = input_fingerprint(job->real_path, maker);
    free(maker);
    return fingerprint;
}

/* A file that another user has put there could show anything. */
static int open_kept(const char *path)
{
    struct stat status;
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (file < 0 ||
        (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid()))
        return file;
    close(file);
    errno = EACCES;
    return -1;
}

/* An index holds the warnings that opening the input would give. */
static void repeat_warnings(struct index *index)
{
    struct buffer text = {0};
    file_get_packed(&index->file, index->file.head.sections[SECTION_WARNINGS], &text);
    for (struct scanner lines = scanner_over(text.data, text.size);
         scanner_left(&lines) && !lines.failed;)
        cli_say("warning: %s", scanner_string(&lines));
    buffer_free(&text);
}

static struct index *find_kept(const struct job *job, bool explains, char path[PATH_MAX])
{
    const char *fault = NULL;
    for (enum place_of_index place = 0; place < INDEX_PLACES; place++) {
        int file = index_path(job, place, path) ? open_kept(path) : -1;
        if (file < 0)
            continue;
        bool is_index = file_is_index(file);
        struct index *index = index_open(file);
        if (index && index->file.head.fingerprint == job->fingerprint) {
            repeat_warnings(index);
            return index;
        }
        if (is_index)
            fault = index ? "is out of date" : "is damaged, or of another version";
        index_close(index);
    }
    if (fault && explains)
        cli_say("the index of %s %s; making a new one", job->path, fault);
    return NULL;
}

static bool finish_index(struct job *job, struct index_builder *builder, const struct study *study,
                         struct error *error)
{
    struct figures figures;
    figures_collect(&figures, study, LISTED);
    struct index_sources sources = {.name = path_name(job->real_path),
                                    .fingerprint = job->fingerprint,
                                    .breakdown = &study->breakdown,
                                    .findings = &study->findings,
                                    .graph = &study->graph,
                                    .picked = &study->picked,
                                    .report = report_json(&figures),
                                    .begin = study->begin,
                                    .end = study->begin + study->duration,
                                    .cut = study->cut,
                                    .corrected = study->clock.violations && !study->raw_clocks,
                                    .progress = job->options->analysis.progress};
    figures_free(&figures);
    job->worth_keeping = study->analysis && !run_is_going_on(study);
    bool fine = index_builder_finish(builder, &sources, error);
    json_decref(sources.report);
    return fine;
}

/* Takes over `file`. */
static struct index *build(struct job *job, int file, struct error *error)
{
    struct index_builder *builder = index_builder_new(file);
    struct study_options options = *job->options;
    options.analysis.observer = index_builder_observer(builder);
    options.most_replayed = REPLAYED;
    options.quiet = job->tried;
    job->tried = true;
    struct study study;
    bool fine = study_open(&study, job->path, &options, error) &&
                finish_index(job, builder, &study, error);
    study_close(&study);
    job->cannot_write = index_builder_cannot_write(builder);
    index_builder_free(builder);
    /* The analysis needed far more memory than serving will. */
    malloc_trim(0);
    if (!fine) {
        close(file);
        return NULL;
    }
    struct index *index = index_open(file);
    if (!index)
        error_set(error, "the index of %s cannot be read back", job->path);
    return index;
}

/* Only an index is ever replaced. */
static bool is_free_for_index(const char *path)
{
    int file = open_kept(path);
    if (file < 0)
        return errno == ENOENT;
    bool is_index = file_is_index(file);
    close(file);
    return is_index;
}

/* A folder that nobody may write to is meant to stay as it is, even if root could. */
static bool prepare_folder(const char *path, enum place_of_index place)
{
    char folder[PATH_MAX];
    struct stat status;
    return path_format(folder, "%.*s", (int)(path_name(path) - path), path) &&
           (place == BESIDE_INPUT || folder_make(folder)) && stat(folder, &status) == 0 &&
           status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH);
}

/* Leaves `path` empty if the index is not kept there after all. */
static struct index *build_at(struct job *job, enum place_of_index place, char path[PATH_MAX],
                              struct error *error)
{
    struct output output = {.path = path, .force = true};
    int file = -1;
    /* The index tells all about the trace, which others may have no right to read. */
    if (index_path(job, place, path) && is_free_for_index(path) && prepare_folder(path, place) &&
        output_begin(&output, error))
        file = open(output.temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    job->cannot_write = file < 0;
    struct index *index = file < 0 ? NULL : build(job, file, error);
    if (file >= 0 && job->cannot_write)
        cli_say("warning: %s: %s; trying elsewhere", path, error->message);
    if (!index || !job->worth_keeping || !index_has_timeline(index) ||
        !output_commit(&output, error))
        path[0] = 0;
    output_discard();
    return index;
}

static struct index *build_nameless(struct job *job, struct error *error)
{
    int file = temporary_open(temporary_folder());
    job->cannot_write = file < 0;
    if (file < 0)
        error_set_system(error, "cannot write the index");
    struct index *index = file < 0 ? NULL : build(job, file, error);
    if (job->cannot_write) {
        const struct error cause = *error;
        error_set(error, "%s: %s; name another folder with --tmp", temporary_folder(),
                  cause.message);
    }
    return index;
}

bool viewing_open(struct viewing *viewing, const char *path, const struct study_options *options,
                  bool keeps, struct error *error)
{
    struct job job = {.path = path, .options = options, .cannot_write = true};
    if (!realpath(path, job.real_path))
        return FAIL_SYSTEM(error, "cannot open %s", path);
    input_set_tmp(options->analysis.tmp);
    job.fingerprint = fingerprint_of(&job);
    bool is_whole = input_part_is_whole(&options->part);
    struct index *index = is_whole ? find_kept(&job, keeps, viewing->cache) : NULL;
    for (enum place_of_index place = 0;
         keeps && is_whole && !index && job.cannot_write && place < INDEX_PLACES; place++)
        index = build_at(&job, place, viewing->cache, error);
    if (!index && job.cannot_write) {
        viewing->cache[0] = 0;
        index = build_nameless(&job, error);
    }
    if (index)
        viewer_init(&viewing->viewer, index, path, viewing->cache[0] ? viewing->cache : NULL);
    return index != NULL;
}

static bool save(const char *path, const struct buffer *page, struct error *error)
{
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool written = file >= 0 && file_write_at(file, page->data, page->size, 0);
    if (file >= 0 && close(file) != 0)
        written = false;
    return written || FAIL_SYSTEM(error, "cannot write %s", path);
}

bool viewing_export(const struct export_job *job, struct error *error)
{
    struct viewing viewing;
    if (!viewing_open(&viewing, job->input, job->options, false, error))
        return false;
    struct buffer page = {0};
    struct buffer note = {0};
    bool fine = html_make(&viewing.viewer, MOST_HTML_BYTES, job->progress, &page, &note, error) &&
                save(job->path, &page, error);
    progress_end(job->progress);
    if (fine)
        cli_say("%s", buffer_text(&note));
    buffer_free(&page);
    buffer_free(&note);
    viewer_free(&viewing.viewer);
    return fine;
}
