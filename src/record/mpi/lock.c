#include "record/mpi/lock.h"

/* Until MPI_Init has said which level of threading holds. */
bool tables_are_shared = true;
pthread_mutex_t tables_mutex = PTHREAD_MUTEX_INITIALIZER;
