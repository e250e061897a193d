/* Runs of polls that cannot succeed, because one rank sends itself the message only afterwards. */
#include <unistd.h>

#include "ledger.h"

enum {
    POLLS = 20000,
    PAUSED_POLLS = 20,
    PAUSE_MICROSECONDS = 2000
};

static MPI_Request pending;
static int done, which, value;

SCENARIO one_site(void)
{
    for (int i = 0; i < POLLS; i++)
        CALL(Testany, 1, &pending, &which, &done, MPI_STATUS_IGNORE);
}

SCENARIO interleaved_sites(void)
{
    MPI_Message message;
    for (int i = 0; i < POLLS; i++) {
        CALL(Test, &pending, &done, MPI_STATUS_IGNORE);
        CALL(Iprobe, MPI_ANY_SOURCE, 2, WORLD, &done, MPI_STATUS_IGNORE);
    }
    CALL(Barrier, WORLD);
    for (int i = 0; i < POLLS; i++) {
        CALL(Testall, 1, &pending, &done, MPI_STATUSES_IGNORE);
        CALL(Testsome, 1, &pending, &done, &which, MPI_STATUSES_IGNORE);
        CALL(Improbe, MPI_ANY_SOURCE, 2, WORLD, &done, &message, MPI_STATUS_IGNORE);
    }
}

SCENARIO pauses(void)
{
    for (int i = 0; i < PAUSED_POLLS; i++) {
        CALL(Test, &pending, &done, MPI_STATUS_IGNORE);
        usleep(PAUSE_MICROSECONDS);
    }
}

/* Two runs at one site with a send between them; the second ends in success. */
SCENARIO broken_run(void)
{
    for (int i = 0; !done; i++) {
        if (i == 100)
            CALL(Send, &rank, 1, MPI_INT, MPI_PROC_NULL, 1, WORLD);
        if (i == 300)
            CALL(Send, &rank, 1, MPI_INT, 0, 1, WORLD);
        CALL(Test, &pending, &done, MPI_STATUS_IGNORE);
    }
}

int main(void)
{
    static void (*const scenarios[])(void) = {one_site, interleaved_sites, pauses, broken_run};
    CALL(Init, NULL, NULL);
    ledger_open(1);
    CALL(Irecv, &value, 1, MPI_INT, 0, 1, WORLD, &pending);
    for (int i = 0; i < LENGTH(scenarios); i++) {
        scenarios[i]();
        CALL(Barrier, WORLD);
    }
    CALL(Finalize, );
    return ledger_close();
}
