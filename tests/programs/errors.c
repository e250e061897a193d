/* Calls that return an error, on two ranks. The handler must run once for each, so a recorder that
 * asks MPI about a bad argument is caught. The facts are the error classes that came back. */
#include "ledger.h"

static int handled, out[8], in[8];

static void count_error(MPI_Comm *comm, int *code, ...)
{
    (void)comm;
    (void)code;
    handled++;
}

static void failed(const char *name, int code)
{
    int error_class;
    REQUIRE(code != MPI_SUCCESS && handled == 1);
    handled = 0;
    MPI_Error_class(code, &error_class);
    fact(name, error_class);
}

SCENARIO bad_arguments(void)
{
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    failed("bad.0", TRY(Send, out, 1, MPI_INT, 99, 1, WORLD));
    failed("bad.1", TRY(Send, out, 1, MPI_DATATYPE_NULL, 0, 1, WORLD));
    failed("bad.2", TRY(Send, out, 1, MPI_INT, 0, 1, MPI_COMM_NULL));
    failed("bad.3", TRY(Isend, out, 1, MPI_INT, 0, -7, WORLD, &request));
    failed("bad.4", TRY(Isend, out, -1, MPI_INT, 0, 1, WORLD, &request));
    failed("bad.5", TRY(Irecv, in, 1, MPI_INT, 99, 1, WORLD, &request));
    failed("bad.6", TRY(Recv, in, 1, MPI_INT, 99, 1, WORLD, MPI_STATUS_IGNORE));
    failed("bad.7", TRY(Bcast, out, 1, MPI_INT, 99, WORLD));
    failed("bad.8", TRY(Allreduce, out, in, 1, MPI_DATATYPE_NULL, MPI_SUM, WORLD));
    failed("bad.9", TRY(Barrier, MPI_COMM_NULL));
    failed("bad.10", TRY(Comm_dup, MPI_COMM_NULL, &comm));
    failed("bad.11", TRY(Comm_free, &comm));
    failed("bad.12", TRY(Wait, NULL, MPI_STATUS_IGNORE));
    failed("bad.13", TRY(Waitall, 2, NULL, MPI_STATUSES_IGNORE));
}

/* Tags 1 and 3 do not fit their receives; tag 2 does. */
SCENARIO truncation(void)
{
    if (rank == 0) {
        for (int tag = 1; tag <= 3; tag++)
            CALL(Send, out, tag == 2 ? 2 : 8, MPI_INT, 1, tag, WORLD);
        return;
    }
    MPI_Request requests[2];
    MPI_Status statuses[2];
    CALL(Probe, 0, 3, WORLD, MPI_STATUS_IGNORE);
    failed("truncated", TRY(Recv, in, 2, MPI_INT, 0, 1, WORLD, MPI_STATUS_IGNORE));
    CALL(Irecv, in, 2, MPI_INT, 0, 2, WORLD, &requests[0]);
    CALL(Irecv, in + 2, 2, MPI_INT, 0, 3, WORLD, &requests[1]);
    failed("in_status", TRY(Waitall, 2, requests, statuses));
    REQUIRE(statuses[0].MPI_ERROR == MPI_SUCCESS && statuses[1].MPI_ERROR != MPI_SUCCESS);
}

SCENARIO missing_file(void)
{
    MPI_File file;
    int error_class;
    int code = TRY(File_open, WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_Error_class(code, &error_class);
    fact("missing_file", error_class);
}

SCENARIO afterwards(void)
{
    MPI_Comm copy;
    CALL(Comm_dup, WORLD, &copy);
    CALL(Sendrecv, out, 4, MPI_INT, 1 - rank, 4, in, 4, MPI_INT, 1 - rank, 4, copy,
         MPI_STATUS_IGNORE);
    CALL(Comm_free, &copy);
    REQUIRE(handled == 0);
}

int main(void)
{
    MPI_Errhandler handler;
    CALL(Init, NULL, NULL);
    ledger_open(2);
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    bad_arguments();
    truncation();
    missing_file();
    afterwards();
    CALL(Finalize, );
    return ledger_close();
}
