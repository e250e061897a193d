#include "record/mpi/binding.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "record/callers.h"
#include "record/recorder.h"
#include "record/visit.h"

enum binding {
    BINDING_C,
    BINDING_PROFILING,
    BINDING_FORTRAN
};

/* The names are not pointers, which every process would have to relocate as it starts. */
static const struct symbol {
    char name[50];
    uint16_t call;
    uint8_t binding;
    /* Fortran: which argument holds the requests, or -1. C: a bit for each argument that is
     * narrower in the form without large counts, or -1 if there is no such form to stand in. */
    int16_t detail;
} symbols[] = {
#define SYMBOL(name, call, binding, detail) {#name, CALL_##call, binding, detail},
#include "generated/mpi_symbols.inc"
#undef SYMBOL
};

struct entry binding_entries[COUNT_OF(symbols)];
any_function *next_functions[2][MPI_CALL_COUNT];

/* While callers are kept, C calls take the generic way too, and then go on to these. */
static any_function *wrapper_behind[2][MPI_CALL_COUNT];
static _Atomic bool keeps_callers;

extern const struct abi openmpi_module __attribute__((weak, visibility("hidden")));
extern const struct abi mpich_module __attribute__((weak, visibility("hidden")));

static void *mpi_library;
static const void *mpi_base;

static const void *base_of(const void *address)
{
    Dl_info place;
    return address && dladdr(address, &place) ? place.dli_fbase : NULL;
}

/* A symbol in a module or in what it depends on, if it is not our own. The handle is kept, so that
 * a library whose functions we hold is never unloaded. */
static void *find_from(const char *path, const char *name)
{
    void *module = path && path[0] ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *found = module ? dlsym(module, name) : NULL;
    if (found && base_of(found) != base_of(binding_entries))
        return found;
    if (module)
        dlclose(module);
    return NULL;
}

static int list_module(struct dl_phdr_info *info, size_t size, void *paths)
{
    (void)size;
    buffer_put_string(paths, info->dlpi_name);
    return 0;
}

/* An MPI that a plug-in brought along with dlopen is not among the global symbols. */
static void *find_next(const char *name, const void *caller)
{
    void *found = dlsym(RTLD_NEXT, name);
    Dl_info place;
    if (!found && caller && dladdr(caller, &place))
        found = find_from(place.dli_fname, name);
    if (found)
        return found;
    struct buffer paths = {0};
    dl_iterate_phdr(list_module, &paths);
    for (struct scanner in = scanner_over(paths.data, paths.size); !found && scanner_left(&in);)
        found = find_from(scanner_string(&in), name);
    buffer_free(&paths);
    return found;
}

any_function *binding_find_next(const char *name, const void *caller)
{
    struct guard guard = guard_begin();
    any_function *found = (any_function *)find_next(name, caller);
    dlerror();
    guard_end(guard);
    return found;
}

/* The executable may hold the copy of one of MPI's variables that counts. */
static void *find_in_mpi(const char *name)
{
    void *found = strncmp(name, "PMPI", 4) == 0 ? NULL : dlsym(RTLD_DEFAULT, name);
    return found ? found : dlsym(mpi_library, name);
}

bool binding_is_in_mpi(const void *address)
{
    uintptr_t addresses[MOST_CALLERS + 1];
    callers_list(address, addresses);
    return base_of((const void *)addresses[0]) == mpi_base; /* NOLINT(performance-no-int-to-ptr) */
}

/* Another tool may define PMPI_Init too, but only MPI itself defines a query such as this. */
static const struct abi *recognise_abi(const void *caller)
{
    const struct abi *const known[] = {&openmpi_module, &mpich_module};
    const void *query = find_next("PMPI_Comm_rank", caller);
    Dl_info place;
    if (!query || !dladdr(query, &place) ||
        !(mpi_library = dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD)))
        return NULL;
    mpi_base = place.dli_fbase;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i] && base_of(dlsym(mpi_library, known[i]->marker)) == place.dli_fbase &&
            known[i]->start(find_in_mpi))
            return known[i];
    if (getenv(TRACE_VARIABLE))
        recorder_say("%s is not recorded: its ABI is unknown to this build, which records %s; "
                     "'ranktrace doctor' says how to add one",
                     place.dli_fname, RANKTRACE_MPI_FAMILIES);
    return NULL;
}

static const struct abi *program_abi(const void *caller)
{
    static const struct abi *_Atomic abi;
    static _Atomic bool has_met_mpi;
    /* A thread that comes before another is done finds the same for itself. Waiting could be for
     * ever, as it may hold the loader's lock. */
    if (!has_met_mpi) {
        abi = recognise_abi(caller);
        has_met_mpi = mpi_library != NULL;
    }
    return abi;
}

/* If the program or another tool defines the MPI_ function, its call of PMPI_ is all that we see.
 */
static bool is_wrapped_before_us(const struct symbol *profiling)
{
    return base_of(dlsym(RTLD_DEFAULT, profiling->name + 1)) != base_of(binding_entries);
}

struct entry *binding_resolve(struct entry *entry, const void *return_address)
{
    struct guard guard = guard_begin();
    const struct symbol *symbol = &symbols[entry - binding_entries];
    any_function *target = (any_function *)find_next(symbol->name, return_address);
    SHARED_STORE(entry->next, target);
    const struct abi *abi = program_abi(return_address);
    if (abi && !guard.was_busy && callers_wanted())
        keeps_callers = true;
    if (!target || (abi && symbol->binding == BINDING_FORTRAN)) {
        target = binding_enter_generic;
    } else if (abi) {
        bool profiling = symbol->binding == BINDING_PROFILING && !is_wrapped_before_us(symbol);
        SHARED_STORE(next_functions[profiling][symbol->call], target);
        target = abi->shortcuts[symbol->call] ? abi->shortcuts[symbol->call]
                                              : abi->wrappers[symbol->call];
        if (profiling)
            target = abi->profiling_wrappers[symbol->call];
        if (!profiling && keeps_callers) {
            SHARED_STORE(wrapper_behind[symbol->binding][symbol->call], target);
            target = binding_enter_generic;
        }
    }
    __atomic_store_n(&entry->target, target, __ATOMIC_RELEASE);
    dlerror();
    guard_end(guard);
    return entry;
}

/* A binding may return without calling C, as for an empty list of requests. */
static void record_bare_call(enum mpi_call_id call, const void *return_address)
{
    struct visit visit;
    if (!visit_begin(&visit, call, return_address))
        return;
    visit_open(&visit);
    visit_close(&visit);
    visit_record(&visit);
    visit_end(&visit);
}

enum {
#if defined(__x86_64__)
    IN_REGISTERS = 6,
#else
    IN_REGISTERS = 8,
#endif
    MOST_ARGUMENTS = 14
};

/* All arguments are integers or addresses, and passing more than a function has does no harm. */
static uintptr_t call_with(any_function *function, void *const a[MOST_ARGUMENTS])
{
    typedef uintptr_t routine(void *, void *, void *, void *, void *, void *, void *, void *,
                              void *, void *, void *, void *, void *, void *);
    return ((routine *)function)(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10],
                                 a[11], a[12], a[13]);
}

/* The library's own binding converts the arguments and calls the C function, under one name or the
 * other, where it is recorded with this call site. */
static uintptr_t call_fortran(const struct entry *entry, void *const arguments[MOST_ARGUMENTS],
                              const void *return_address)
{
    const struct symbol *symbol = &symbols[entry - binding_entries];
    /* One binding may be built on another. */
    bool outermost = !here.site;
    if (outermost) {
        here.site = return_address;
        here.fortran_requests = symbol->detail < 0 ? NULL : arguments[symbol->detail];
    }
    uintptr_t result = call_with(SHARED_LOAD(entry->next), arguments);
    if (outermost && here.site) {
        here.site = here.fortran_requests = NULL;
        record_bare_call(symbol->call, return_address);
    }
    return result;
}

static uintptr_t call_wrapper(const struct symbol *symbol, void *const arguments[MOST_ARGUMENTS],
                              const void *site)
{
    /* A Fortran binding may have set it. The wrapper clears it. */
    here.site = here.site ? here.site : site;
    return call_with(SHARED_LOAD(wrapper_behind[symbol->binding][symbol->call]), arguments);
}

/* The entry of the same call without large counts, if the arguments fit it. */
static struct entry *narrow_entry(const struct symbol *symbol,
                                  void *const arguments[MOST_ARGUMENTS],
                                  const void *return_address)
{
    if (symbol->binding != BINDING_C || symbol->detail < 0)
        return NULL;
    for (int i = 0; i < MOST_ARGUMENTS; i++)
        if (symbol->detail >> i & 1 && (uintptr_t)arguments[i] > INT_MAX)
            return NULL;
    /* The table has each call right before its large form. */
    const struct symbol *narrow = symbol;
    while (narrow->call != symbol->call - 1 || narrow->binding != BINDING_C)
        narrow--;
    struct entry *entry = &binding_entries[narrow - symbols];
    if (!__atomic_load_n(&entry->target, __ATOMIC_ACQUIRE))
        binding_resolve(entry, return_address);
    return SHARED_LOAD(entry->next) ? entry : NULL;
}

/* A program that asks at run time which functions exist finds ours, also where its MPI has none.
 */
static uintptr_t call_absent(const struct symbol *symbol, void *const arguments[MOST_ARGUMENTS],
                             const void *return_address)
{
    enum {
        SOME_ERROR = 15 /* an error class in every ABI */
    };
    static bool said;
    const struct entry *narrow = narrow_entry(symbol, arguments, return_address);
    if (narrow) {
        here.site = return_address;
        uintptr_t result = call_with(SHARED_LOAD(narrow->target), arguments);
        here.site = NULL;
        return result;
    }
    struct guard guard = guard_begin();
    if (!__atomic_exchange_n(&said, true, __ATOMIC_RELAXED))
        recorder_say("the program calls %s, which its libraries lack, and gets an error",
                     symbol->name);
    guard_end(guard);
    return SOME_ERROR;
}

uintptr_t binding_call_generic(struct entry *entry, void *const *in_registers,
                               void *const *on_stack, const void *return_address)
{
    void *arguments[MOST_ARGUMENTS];
    memcpy(arguments, in_registers, IN_REGISTERS * sizeof *arguments);
    memcpy(arguments + IN_REGISTERS, on_stack,
           (MOST_ARGUMENTS - IN_REGISTERS) * sizeof *arguments);
    const struct symbol *symbol = &symbols[entry - binding_entries];
    if (!SHARED_LOAD(entry->next))
        return call_absent(symbol, arguments, return_address);
    /* entries.S leaves the frame pointer alone, so the one that was saved here is the caller's. */
    if (keeps_callers && !here.site)
        return_address =
            callers_capture((struct frame){(uintptr_t)return_address, (uintptr_t)on_stack,
                                           *(const uintptr_t *)__builtin_frame_address(0)});
    return symbol->binding == BINDING_FORTRAN ? call_fortran(entry, arguments, return_address)
                                              : call_wrapper(symbol, arguments, return_address);
}
