/* Annotations for ranktrace, for C and C++: regions, counters, pauses, topologies and tasks.
 *
 * This header is all there is: a program needs no library to link or to run. Under
 * `ranktrace record` each source file finds the recorder at its first annotation; otherwise an
 * annotation is one comparison. With RANKTRACE_DISABLE defined it is nothing at all.
 *
 * Any thread may call anything, also before MPI_Init, after MPI_Finalize and without MPI.
 * Strings and arrays are copied. docs/regions.md has examples. */
#ifndef RANKTRACE_H
#define RANKTRACE_H

#include <dlfcn.h>
#include <errno.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define RANKTRACE_NULL_ __null
#define RANKTRACE_TABLE_AT_(address) static_cast<const ranktrace_table *>(address)
extern "C" {
#else
#define RANKTRACE_NULL_ NULL
#define RANKTRACE_TABLE_AT_(address) (address)
#endif

/* Handles hold in all threads, and in forked children. 0 is none, and is ignored. */
typedef uint32_t ranktrace_region;
typedef uint32_t ranktrace_counter;

enum ranktrace_kind {
    RANKTRACE_CODE,
    RANKTRACE_FUNCTION,
    RANKTRACE_LOOP,
    RANKTRACE_PHASE
};

enum ranktrace_type {
    RANKTRACE_INT64,
    RANKTRACE_UINT64,
    RANKTRACE_DOUBLE
};

/* What the recorder offers. Bindings for other languages call the function of this name, which
 * takes nothing and returns the table, or NULL if the process is not recorded. Entries are only
 * ever appended, and `size` says how far a recorder's table goes. */
#define RANKTRACE_TABLE_SYMBOL "ranktrace_table_v1"

struct ranktrace_table {
    size_t size; /* in bytes */
    ranktrace_region (*region_define)(const char *name, const char *file, int line, int kind);
    void (*region_begin)(ranktrace_region region);
    void (*region_end)(ranktrace_region region);
    void (*named_begin)(const char *name, const char *file, int line, int kind);
    void (*named_end)(const char *name);
    ranktrace_counter (*counter_define)(const char *name, const char *unit, int type);
    void (*counter_int64)(ranktrace_counter counter, int64_t value);
    void (*counter_uint64)(ranktrace_counter counter, uint64_t value);
    void (*counter_double)(ranktrace_counter counter, double value);
    void (*recording_set)(int on);
    int (*recording_is_on)(void);
    void (*topology)(const char *name, int dimensions, const int *sizes, const int *periodic,
                     const char *const *dimension_names, const int *coordinates);
    void (*exiting)(void);
    void (*task_submit)(uint64_t id);
    void (*task_depends)(uint64_t id, uint64_t on, uint64_t bytes);
    void (*task_begin)(const char *type, uint64_t id);
    void (*task_end)(void);
    void (*phase_begin)(const char *name);
    void (*phase_end)(void);
    void (*worker)(void);
};

#define RANKTRACE_QUIET_ __attribute__((no_instrument_function))
#define RANKTRACE_INLINE_ static __inline__ __attribute__((always_inline, unused)) RANKTRACE_QUIET_

/* A weak reference would stay null in a program that is not position-independent. */
static __attribute__((noinline, cold, unused)) RANKTRACE_QUIET_ const struct ranktrace_table *
ranktrace_seek_(void)
{
    const struct ranktrace_table *(*offer)(void);
    int error_number = errno;
    void *symbol = dlsym(RANKTRACE_NULL_, RANKTRACE_TABLE_SYMBOL);
    if (!symbol)
        dlerror();
    errno = error_number;
    __builtin_memcpy(&offer, &symbol, sizeof symbol);
    return symbol ? offer() : RANKTRACE_NULL_;
}

/* The recorder's table, or NULL if the process is not recorded. */
RANKTRACE_INLINE_ const struct ranktrace_table *ranktrace_recorder(void)
{
#ifdef RANKTRACE_DISABLE
    return RANKTRACE_NULL_;
#else
    /* It points to itself until the recorder has been sought. */
    static const void *found = &found;
    const void *table = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (__builtin_expect(!table, 1))
        return RANKTRACE_NULL_;
    if (__builtin_expect(table == &found, 0)) {
        table = ranktrace_seek_();
        __atomic_store_n(&found, table, __ATOMIC_RELAXED);
    }
    return RANKTRACE_TABLE_AT_(table);
#endif
}

#define RANKTRACE_CALL_(call)                                                                     \
    const struct ranktrace_table *ranktrace_ = ranktrace_recorder();                              \
    if (ranktrace_)                                                                               \
    ranktrace_->call

#define RANKTRACE_ASK_(call)                                                                      \
    const struct ranktrace_table *ranktrace_ = ranktrace_recorder();                              \
    return ranktrace_ ? ranktrace_->call : 0

/* Regions. They nest, and end in the thread in which they began. */

/* `file` may be NULL, and `line` 0. The same name, file and kind give the same region. */
RANKTRACE_INLINE_ ranktrace_region ranktrace_region_define(const char *name, const char *file,
                                                           int line, int kind)
{
    RANKTRACE_ASK_(region_define(name, file, line, kind));
}

RANKTRACE_INLINE_ void ranktrace_region_begin(ranktrace_region region)
{
    RANKTRACE_CALL_(region_begin(region));
}

RANKTRACE_INLINE_ void ranktrace_region_end(ranktrace_region region)
{
    RANKTRACE_CALL_(region_end(region));
}

/* Begins `*region`, which is defined first if it is 0. Threads may share the variable. */
RANKTRACE_INLINE_ void ranktrace_region_begin_once(ranktrace_region *region, const char *name,
                                                   const char *file, int line, int kind)
{
    const struct ranktrace_table *ranktrace_ = ranktrace_recorder();
    if (ranktrace_) {
        if (!__atomic_load_n(region, __ATOMIC_ACQUIRE))
            __atomic_store_n(region, ranktrace_->region_define(name, file, line, kind),
                             __ATOMIC_RELEASE);
        ranktrace_->region_begin(__atomic_load_n(region, __ATOMIC_RELAXED));
    }
}

/* Without a handle, the name is looked up each time, and may be made at run time. */
RANKTRACE_INLINE_ void ranktrace_begin_at(const char *name, const char *file, int line, int kind)
{
    RANKTRACE_CALL_(named_begin(name, file, line, kind));
}

#define ranktrace_begin(name) ranktrace_begin_at((name), __FILE__, __LINE__, RANKTRACE_CODE)

RANKTRACE_INLINE_ void ranktrace_end(const char *name)
{
    RANKTRACE_CALL_(named_end(name));
}

/* Counters: values of the program's own over time, such as a residual. */

/* `unit` may be NULL. Values are converted to `type`. */
RANKTRACE_INLINE_ ranktrace_counter ranktrace_counter_define(const char *name, const char *unit,
                                                             int type)
{
    RANKTRACE_ASK_(counter_define(name, unit, type));
}

RANKTRACE_INLINE_ void ranktrace_counter_int64(ranktrace_counter counter, int64_t value)
{
    RANKTRACE_CALL_(counter_int64(counter, value));
}

RANKTRACE_INLINE_ void ranktrace_counter_uint64(ranktrace_counter counter, uint64_t value)
{
    RANKTRACE_CALL_(counter_uint64(counter, value));
}

RANKTRACE_INLINE_ void ranktrace_counter_double(ranktrace_counter counter, double value)
{
    RANKTRACE_CALL_(counter_double(counter, value));
}

/* Pauses, of all threads of this process. MPI_Pcontrol is the same switch. */

RANKTRACE_INLINE_ void ranktrace_recording_off(void)
{
    RANKTRACE_CALL_(recording_set(0));
}

RANKTRACE_INLINE_ void ranktrace_recording_on(void)
{
    RANKTRACE_CALL_(recording_set(1));
}

/* 0 during a pause, and if the process is not recorded. */
RANKTRACE_INLINE_ int ranktrace_recording_is_on(void)
{
    RANKTRACE_ASK_(recording_is_on());
}

/* Places the calling thread on a Cartesian grid. Threads and ranks that give the same name and
 * sizes share the grid. Each array has `dimensions` items; `periodic` and `dimension_names` may
 * be NULL. */
RANKTRACE_INLINE_ void ranktrace_topology(const char *name, int dimensions, const int *sizes,
                                          const int *periodic, const char *const *dimension_names,
                                          const int *coordinates)
{
    RANKTRACE_CALL_(topology(name, dimensions, sizes, periodic, dimension_names, coordinates));
}

/* For a process that is about to call _exit: its recording ends in good order, as at exit. */
RANKTRACE_INLINE_ void ranktrace_exiting(void)
{
    RANKTRACE_CALL_(exiting());
}

/* Tasks. The program chooses their ids, which hold across all processes of the recording. */

/* Optional: from now on the task may run, once those that it depends on have ended. */
RANKTRACE_INLINE_ void ranktrace_task_submit(uint64_t id)
{
    RANKTRACE_CALL_(task_submit(id));
}

/* Task `id` needs `bytes` bytes from task `on`. Any thread of any process may say so. */
RANKTRACE_INLINE_ void ranktrace_task_depends(uint64_t id, uint64_t on, uint64_t bytes)
{
    RANKTRACE_CALL_(task_depends(id, on, bytes));
}

/* The calling thread runs the task, until ranktrace_task_end. */
RANKTRACE_INLINE_ void ranktrace_task_begin(const char *type, uint64_t id)
{
    RANKTRACE_CALL_(task_begin(type, id));
}

RANKTRACE_INLINE_ void ranktrace_task_end(void)
{
    RANKTRACE_CALL_(task_end());
}

/* A task runtime's own work, such as scheduling or moving data. */
RANKTRACE_INLINE_ void ranktrace_phase_begin(const char *name)
{
    RANKTRACE_CALL_(phase_begin(name));
}

RANKTRACE_INLINE_ void ranktrace_phase_end(void)
{
    RANKTRACE_CALL_(phase_end());
}

/* Says that a pool may end this process at any time. If it is then in no region or task, its
 * recording counts as complete. A forked process need not say so. */
RANKTRACE_INLINE_ void ranktrace_worker(void)
{
    RANKTRACE_CALL_(worker());
}

#define RANKTRACE_JOIN_(a, b) a##b
#define RANKTRACE_NAME_(a, b) RANKTRACE_JOIN_(a, b)

#ifdef __cplusplus
}

/* A region that ends with its scope, also by an exception. */
namespace
{
class ranktrace_scope
{
  public:
    RANKTRACE_QUIET_ explicit ranktrace_scope(const char *name, const char *file = RANKTRACE_NULL_,
                                              int line = 0, int kind = RANKTRACE_CODE)
        : region_(ranktrace_region_define(name, file, line, kind))
    {
        ranktrace_region_begin(region_);
    }

    /* As ranktrace_region_begin_once. */
    RANKTRACE_QUIET_ ranktrace_scope(ranktrace_region &region, const char *name, const char *file,
                                     int line, int kind)
    {
        ranktrace_region_begin_once(&region, name, file, line, kind);
        region_ = __atomic_load_n(&region, __ATOMIC_RELAXED);
    }

    RANKTRACE_QUIET_ ~ranktrace_scope()
    {
        ranktrace_region_end(region_);
    }

  private:
    ranktrace_scope(const ranktrace_scope &);
    ranktrace_scope &operator=(const ranktrace_scope &);
    ranktrace_region region_;
};
} /* namespace */

/* A region from here to the end of the block. Its name is read once. */
#define RANKTRACE_SCOPE(name)                                                                     \
    static ranktrace_region RANKTRACE_NAME_(ranktrace_region_, __LINE__);                         \
    ranktrace_scope RANKTRACE_NAME_(ranktrace_scope_, __LINE__)(                                  \
        RANKTRACE_NAME_(ranktrace_region_, __LINE__), (name), __FILE__, __LINE__, RANKTRACE_CODE)

#else

RANKTRACE_INLINE_ void ranktrace_scope_end_(ranktrace_region *const *region)
{
    ranktrace_region_end(__atomic_load_n(*region, __ATOMIC_RELAXED));
}

#define RANKTRACE_SCOPE(name)                                                                     \
    static ranktrace_region RANKTRACE_NAME_(ranktrace_region_, __LINE__);                         \
    __attribute__((cleanup(ranktrace_scope_end_), unused)) ranktrace_region *const                \
    RANKTRACE_NAME_(ranktrace_scope_, __LINE__) =                                                 \
        (ranktrace_region_begin_once(&RANKTRACE_NAME_(ranktrace_region_, __LINE__), (name),       \
                                     __FILE__, __LINE__, RANKTRACE_CODE),                         \
         &RANKTRACE_NAME_(ranktrace_region_, __LINE__))

#endif

#endif
