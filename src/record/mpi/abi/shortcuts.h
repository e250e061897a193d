/* Most calls repeat an earlier one but for their times and sizes. For the most frequent functions
 * a shortcut records such a call with one look-up. It hands any other call to the wrapper, and if
 * that one recurs, learns it. */
#pragma once

#include "record/mpi/abi/library.h"

/* By enum mpi_call_id. */
extern any_function *const shortcuts[MPI_CALL_COUNT] PER_ABI(shortcuts);
extern any_function *const wrappers[MPI_CALL_COUNT] PER_ABI(wrappers);
