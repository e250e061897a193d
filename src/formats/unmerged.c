#include "formats/unmerged.h"

#include <fnmatch.h>
#include <string.h>

#include "base/file.h"
#include "formats/probe.h"

static bool is_named(const char *path, const char *wildcard)
{
    return fnmatch(wildcard, path_name(path), 0) == 0;
}

static bool is_compss_piece(const char *path)
{
    return is_named(path, "*_compss_trace.tar.gz");
}

/* COMPSs keeps its pieces in the folder trace of a run's logs. */
static bool has_compss_piece(const char *path)
{
    char first[PATH_MAX];
    return is_compss_piece(path) ||
           (is_named(path, "trace") && probe_folder(path, is_compss_piece, first));
}

static bool is_mpit(const char *path)
{
    return is_named(path, "*.mpit") || is_named(path, "*.mpits");
}

/* Extrae keeps its pieces in the folders set-0, set-1 and so on. */
static bool is_extrae_piece(const char *path)
{
    char first[PATH_MAX];
    return is_mpit(path) || (is_named(path, "set-[0-9]*") && probe_folder(path, is_mpit, first));
}

static bool is_stf(const char *path)
{
    return is_named(path, "*.stf") || is_named(path, "*.stf.*");
}

static bool is_labels(const char *path)
{
    return is_named(path, "*.pcf") || is_named(path, "*.row");
}

static const struct {
    bool (*is_piece)(const char *path);
    const char *what;
    const char *advice;
} kinds[] = {
    {has_compss_piece, "a COMPSs trace that is not merged yet",
     "run COMPSs's compss_gentrace in the folder of the *_compss_trace.tar.gz files, which merges "
     "them with mpi2prv, and give the .prv"},
    {is_extrae_piece, "an Extrae trace that is not merged yet",
     "merge its .mpit files with Extrae's 'mpi2prv -f TRACE.mpits -o trace.prv', and give the "
     ".prv"},
    {is_stf, "a trace of Intel Trace Analyzer (.stf)",
     "Intel's stftool converts it only to other forms of STF and to text, so record the program "
     "again with 'ranktrace record -- mpirun ...', which works with Intel MPI, or with Score-P "
     "for OTF2"},
    {is_labels, "only the labels of a Paraver trace", "give the .prv of the same name"},
};

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define IN_UTF_16 "a Paraver file in UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'"

/* Files that are known by how they begin. */
static const struct {
    const char *magic;
    size_t size;
    const char *explanation;
} beginnings[] = {
    {MAGIC("\xff\xfe#\0P\0"), IN_UTF_16},
    {MAGIC("\xfe\xff\0#\0P"), IN_UTF_16},
    {MAGIC("#\0P\0a\0"), IN_UTF_16},
    {MAGIC("#ParaverCFG"), "a Paraver view; evaluate it with 'ranktrace table TRACE VIEW.cfg'"},
    {MAGIC("\x1f\x8b"), "compressed with gzip, and no .prv; unpack it first"},
    {MAGIC("BZh"), "compressed with bzip2; unpack it first"},
    {MAGIC("\xfd\x37zXZ"), "compressed with xz; unpack it first"},
    {MAGIC("\x28\xb5\x2f\xfd"), "compressed with zstd; unpack it first"},
    {MAGIC("PK\3\4"), "a zip archive; unpack it first"},
};

static bool explain_beginning(const char *path, struct error *error)
{
    char head[16];
    size_t size = probe_head(path, head, sizeof head);
    for (size_t i = 0; i < COUNT_OF(beginnings); i++)
        if (size >= beginnings[i].size &&
            memcmp(head, beginnings[i].magic, beginnings[i].size) == 0) {
            error_set(error, "cannot read %s: it is %s", path, beginnings[i].explanation);
            return true;
        }
    return false;
}

bool unmerged_explain(const char *path, struct error *error)
{
    char first[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        bool is_piece = kinds[i].is_piece(path);
        if (!is_piece && !probe_folder(path, kinds[i].is_piece, first))
            continue;
        error_set(error, "cannot read %s: it %s %s; %s", path,
                  probe_is_file(path) ? "is" : "holds", kinds[i].what, kinds[i].advice);
        return true;
    }
    return explain_beginning(path, error);
}
