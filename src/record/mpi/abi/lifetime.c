/* MPI_Init and MPI_Finalize. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record/context.h"
#include "record/mpi/abi/semantics.h"
#include "record/recorder.h"
#include "store/host.h"

static const char *name_of_threading(int level)
{
    return level == MPI_THREAD_MULTIPLE     ? "multiple"
           : level == MPI_THREAD_SERIALIZED ? "serialized"
           : level == MPI_THREAD_FUNNELED   ? "funneled"
                                            : "single";
}

static void note_library(int threading)
{
    /* The running library may allow a longer text than the header that this was built with. */
    static char library[MPI_MAX_LIBRARY_VERSION_STRING + 8192];
    char standard[32];
    int numbers[2] = {0, 0};
    mpi.Get_version(&numbers[0], &numbers[1]);
    snprintf(standard, sizeof standard, "%d.%d", numbers[0], numbers[1]);
    mpi.Get_library_version(library, &numbers[0]);
    library[strcspn(library, "\n")] = 0;
    for (char *tab = library; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    context_note((const char *[]){"mpi.version", standard, "mpi.library", library, "mpi.threads",
                                  name_of_threading(threading), NULL});
}

void on_init(struct call *call)
{
    int threading = MPI_THREAD_MULTIPLE;
    mpi.Query_thread(&threading);
    tables_are_shared = threading >= MPI_THREAD_SERIALIZED;
    define_first_comms(call);
    struct guard guard = recorder_lock();
    int64_t launched = launcher_placement().size;
    if (call->comm.size == 1 && launched > 1)
        recorder_complain(TROUBLE_WRONG_LAUNCHER,
                          "each of the %ld processes runs as a job of one rank: the launcher "
                          "belongs to another MPI than the program",
                          (long)launched);
    recorder_set_rank(call->comm.rank, call->comm.size);
    note_library(threading);
    context_note_libraries();
    recorder_wake_keeper();
    recorder_unlock(guard);
    call->visit.thread->chores |= CHORE_NOTE_OVERHEAD;
}

/* The keeper names the last call sites while MPI shuts down, as it may be killed soon after. */
void before_finalize(struct call *call)
{
    struct guard guard = recorder_lock();
    context_note_libraries();
    recorder_wake_keeper();
    recorder_unlock(guard);
    /* Like a collective, it waits for every rank. */
    await_together(call, COMM_COMMUNICATOR, HANDLE(MPI_COMM_WORLD), COLLECTIVE_FREE);
}

void on_finalize(struct call *call)
{
    recorder_note_finalized();
    if (!recorder.journals_in_trace)
        call->visit.thread->chores |= CHORE_SAVE;
}

void on_session_finalize(struct call *call)
{
    if (!has_world())
        on_finalize(call);
}
