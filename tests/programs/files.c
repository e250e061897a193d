/* Every MPI-IO call, on two ranks. Each transfer is one int longer than the one before. */
#include "ledger.h"

#define IGNORE MPI_STATUS_IGNORE
#define NEXT data, ++ints, MPI_INT

enum {
    FILE_BYTES = 4096
};

static int data[64], ints;
static MPI_File file;
static MPI_Request request;

SCENARIO writes(MPI_Offset at)
{
    BIG(File_write, file, NEXT, IGNORE);
    BIG(File_write_all, file, NEXT, IGNORE);
    BIG(File_write_at, file, at, NEXT, IGNORE);
    BIG(File_write_at_all, file, at, NEXT, IGNORE);
    BIG(File_write_shared, file, NEXT, IGNORE);
    BIG(File_write_ordered, file, NEXT, IGNORE);
    BIG(File_iwrite, file, NEXT, &request);
    WAIT(&request);
    BIG(File_iwrite_all, file, NEXT, &request);
    WAIT(&request);
    BIG(File_iwrite_at, file, at, NEXT, &request);
    WAIT(&request);
    BIG(File_iwrite_at_all, file, at, NEXT, &request);
    WAIT(&request);
    BIG(File_iwrite_shared, file, NEXT, &request);
    WAIT(&request);
    BIG(File_write_all_begin, file, NEXT);
    CALL(File_write_all_end, file, data, IGNORE);
    BIG(File_write_at_all_begin, file, at, NEXT);
    CALL(File_write_at_all_end, file, data, IGNORE);
    BIG(File_write_ordered_begin, file, NEXT);
    CALL(File_write_ordered_end, file, data, IGNORE);
}

SCENARIO reads(MPI_Offset at)
{
    BIG(File_read, file, NEXT, IGNORE);
    BIG(File_read_all, file, NEXT, IGNORE);
    BIG(File_read_at, file, at, NEXT, IGNORE);
    BIG(File_read_at_all, file, at, NEXT, IGNORE);
    BIG(File_read_shared, file, NEXT, IGNORE);
    BIG(File_read_ordered, file, NEXT, IGNORE);
    BIG(File_iread, file, NEXT, &request);
    WAIT(&request);
    BIG(File_iread_all, file, NEXT, &request);
    WAIT(&request);
    BIG(File_iread_at, file, at, NEXT, &request);
    WAIT(&request);
    BIG(File_iread_at_all, file, at, NEXT, &request);
    WAIT(&request);
    BIG(File_iread_shared, file, NEXT, &request);
    WAIT(&request);
    BIG(File_read_all_begin, file, NEXT);
    CALL(File_read_all_end, file, data, IGNORE);
    BIG(File_read_at_all_begin, file, at, NEXT);
    CALL(File_read_at_all_end, file, data, IGNORE);
    BIG(File_read_ordered_begin, file, NEXT);
    CALL(File_read_ordered_end, file, data, IGNORE);
}

/* Asks for 40 bytes where only 12 are left. */
SCENARIO short_read(void)
{
    BIG(File_read_at, file, FILE_BYTES - 12, data, 10, MPI_INT, IGNORE);
}

int main(void)
{
    CALL(Init, NULL, NULL);
    ledger_open(2);
    CALL(File_open, WORLD, "numbers.bin", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    CALL(File_preallocate, file, FILE_BYTES / 2);
    CALL(File_set_size, file, FILE_BYTES);
    CALL(File_set_info, file, no_hints());
    CALL(File_set_atomicity, file, 0);
    CALL(File_set_view, file, 0, MPI_BYTE, MPI_BYTE, "native", MPI_INFO_NULL);
    writes(rank * (MPI_Offset)sizeof data);
    CALL(File_sync, file);
    CALL(File_seek, file, 0, MPI_SEEK_SET);
    CALL(File_seek_shared, file, 0, MPI_SEEK_SET);
    reads(rank * (MPI_Offset)sizeof data);
    short_read();
    CALL(File_get_size, file, &(MPI_Offset){0});
    CALL(File_get_position_shared, file, &(MPI_Offset){0});
    CALL(File_close, &file);
    CALL(Barrier, WORLD);
    if (rank == 0)
        CALL(File_delete, "numbers.bin", MPI_INFO_NULL);
    CALL(Finalize, );
    return ledger_close();
}
