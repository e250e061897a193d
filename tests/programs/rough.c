/* rough MODE: ways of using MPI that are awkward for a recorder.
 *
 *   threads   3,000 threads, one after another, each make one call
 *   alarm     a signal handler calls MPI_Abort with code 7 in the middle of a stream of calls
 *   listener  a thread waits for a message that the main thread sends after computing for 4 s
 *   session   uses a session and no world, where the MPI has sessions
 *
 * It also has a profiling layer of its own around MPI_Finalize. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

int MPI_Finalize(void)
{
    return PMPI_Finalize();
}

static void *call_once(void *unused)
{
    MPI_Barrier(MPI_COMM_SELF);
    return unused;
}

static void *listen_once(void *unused)
{
    MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    return unused;
}

static void give_up(int signal)
{
    (void)signal;
    MPI_Abort(MPI_COMM_WORLD, 7); /* NOLINT(bugprone-signal-handler): programs do this */
}

static int use_session(void)
{
#if MPI_VERSION >= 4
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_finalize(&session);
#endif
    return 0;
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "";
    if (strcmp(mode, "session") == 0)
        return use_session();
    int provided;
    pthread_t thread;
    MPI_Init_thread(NULL, NULL,
                    strcmp(mode, "alarm") == 0 ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                    &provided);
    for (int i = 0; strcmp(mode, "threads") == 0 && i < 3000; i++) {
        pthread_create(&thread, NULL, call_once, NULL);
        pthread_join(thread, NULL);
    }
    if (strcmp(mode, "alarm") == 0) {
        signal(SIGALRM, give_up);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 20000}}, NULL);
        for (;;)
            MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
    if (strcmp(mode, "listener") == 0) {
        pthread_create(&thread, NULL, listen_once, NULL);
        for (double end = MPI_Wtime() + 4; MPI_Wtime() < end;)
            continue;
        MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
        pthread_join(thread, NULL);
    }
    return MPI_Finalize();
}
