#include "record/mpi/binding.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/recorder.h"
#include "record/visit.h"

enum binding {
    BINDING_C,
    BINDING_PROFILING,
    BINDING_FORTRAN
};

/* The names are not pointers, which every process would have to relocate as it starts. */
static const struct symbol {
    char name[52];
    uint16_t call;
    uint8_t binding;
    int8_t requests; /* which argument holds them, or -1 */
} symbols[] = {
#define SYMBOL(name, call, binding, requests) {#name, CALL_##call, binding, requests},
#include "generated/mpi_symbols.inc"
#undef SYMBOL
};

struct entry binding_entries[COUNT_OF(symbols)];
any_function *next_functions[2][MPI_CALL_COUNT];

extern const struct abi openmpi_module __attribute__((weak, visibility("hidden")));
extern const struct abi mpich_module __attribute__((weak, visibility("hidden")));

static void *mpi_library;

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

/* The executable may hold the copy of one of MPI's variables that counts. */
static void *find_in_mpi(const char *name)
{
    void *found = strncmp(name, "PMPI", 4) == 0 ? NULL : dlsym(RTLD_DEFAULT, name);
    return found ? found : dlsym(mpi_library, name);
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
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i] && base_of(dlsym(mpi_library, known[i]->marker)) == place.dli_fbase &&
            known[i]->start(find_in_mpi))
            return known[i];
    if (getenv(TRACE_VARIABLE))
        recorder_say("%s is not recorded: its ABI is unknown to this build, which records %s",
                     place.dli_fname, RANKTRACE_MPI_FAMILIES);
    return NULL;
}

static const struct abi *program_abi(const void *caller)
{
    static const struct abi *_Atomic abi;
    /* Threads that race here find the same. */
    if (!abi && !__atomic_load_n(&mpi_library, __ATOMIC_RELAXED))
        abi = recognise_abi(caller);
    return abi;
}

struct entry *binding_resolve(struct entry *entry, const void *return_address)
{
    struct guard guard = guard_begin();
    const struct symbol *symbol = &symbols[entry - binding_entries];
    any_function *target = entry->next = (any_function *)find_next(symbol->name, return_address);
    if (!target) {
        /* Without us, the loader would have ended the program in the same way. */
        recorder_say("the program calls %s, which none of its libraries defines", symbol->name);
        _exit(127);
    }
    const struct abi *abi = program_abi(return_address);
    if (abi && symbol->binding == BINDING_FORTRAN) {
        target = binding_enter_fortran;
    } else if (abi) {
        next_functions[symbol->binding][symbol->call] = target;
        target = abi->shortcuts[symbol->call] ? abi->shortcuts[symbol->call]
                                              : abi->wrappers[symbol->call];
        if (symbol->binding == BINDING_PROFILING)
            target = abi->profiling_wrappers[symbol->call];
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

/* The library's own binding converts the arguments and calls the C function, under one name or the
 * other, where it is recorded with this call site. All arguments are addresses or lengths, and
 * passing more of them than a function has does no harm. */
uintptr_t binding_call_fortran(struct entry *entry, void *const *in_registers,
                               void *const *on_stack, const void *return_address)
{
#if defined(__x86_64__)
    enum {
        REGISTERS = 6
    };
#else
    enum {
        REGISTERS = 8
    };
#endif
#define ARGUMENT(i) ((i) < REGISTERS ? in_registers[i] : on_stack[(i)-REGISTERS])
    typedef uintptr_t routine(void *, void *, void *, void *, void *, void *, void *, void *,
                              void *, void *, void *, void *, void *, void *);
    const struct symbol *symbol = &symbols[entry - binding_entries];
    /* One binding may be built on another. */
    bool outermost = !here.site;
    if (outermost) {
        here.site = return_address;
        here.fortran_requests = symbol->requests < 0 ? NULL : ARGUMENT(symbol->requests);
    }
    uintptr_t result =
        ((routine *)entry->next)(ARGUMENT(0), ARGUMENT(1), ARGUMENT(2), ARGUMENT(3), ARGUMENT(4),
                                 ARGUMENT(5), ARGUMENT(6), ARGUMENT(7), ARGUMENT(8), ARGUMENT(9),
                                 ARGUMENT(10), ARGUMENT(11), ARGUMENT(12), ARGUMENT(13));
    if (outermost && here.site) {
        here.site = here.fortran_requests = NULL;
        record_bare_call(symbol->call, return_address);
    }
    return result;
}
