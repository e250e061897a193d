/* One program for two ranks, valid as C and as C++. steps.F90 and steps.py do the same. */
#pragma once

#include <mpi.h>
#include <stddef.h>

#define STEP __attribute__((noinline)) void

static int rank, other, out[16], in[64];

STEP messages(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    MPI_Status status;
    MPI_Message message;
    int which, done, indices[3];
    MPI_Irecv(in, 16, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Send(out, 1, MPI_INT, other, 1, MPI_COMM_WORLD);
    MPI_Waitany(3, requests, &which, MPI_STATUS_IGNORE);
    MPI_Irecv(in, 16, MPI_INT, other, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[2]);
    MPI_Ssend(out, 2, MPI_INT, other, 2, MPI_COMM_WORLD);
    MPI_Waitsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
    MPI_Isend(out, 3, MPI_INT, other, 3, MPI_COMM_WORLD, &requests[0]);
    MPI_Recv(in, 16, MPI_INT, MPI_ANY_SOURCE, 3, MPI_COMM_WORLD, &status);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Recv_init(in, 16, MPI_INT, other, 4, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(out, 4, MPI_INT, other, 4, MPI_COMM_WORLD, &requests[1]);
    MPI_Startall(2, requests);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    MPI_Isend(out, 5, MPI_INT, other, 5, MPI_COMM_WORLD, &requests[0]);
    MPI_Probe(other, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Iprobe(other, 5, MPI_COMM_WORLD, &done, MPI_STATUS_IGNORE);
    MPI_Mprobe(other, 5, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(in, 16, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&requests[0], &status);
    MPI_Sendrecv(out, 6, MPI_INT, other, 6, in, 16, MPI_INT, other, 6, MPI_COMM_WORLD, &status);
    MPI_Send(out, 7, MPI_INT, MPI_PROC_NULL, 7, MPI_COMM_WORLD);
    MPI_Irecv(in, 16, MPI_INT, other, 8, MPI_COMM_WORLD, &requests[0]);
    MPI_Cancel(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
}

STEP collectives(void)
{
    void *place = MPI_IN_PLACE; /* NOLINT(performance-no-int-to-ptr) */
    int counts[2] = {1, 2}, own[2] = {rank + 1, rank + 1}, offsets[2] = {0, 16};
    MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    MPI_Request request;
    MPI_Bcast(out, 3, MPI_INT, 1, MPI_COMM_WORLD);
    MPI_Allreduce(place, in, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Gatherv(out, rank + 1, MPI_INT, in, counts, offsets, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Alltoallw(out, counts, offsets, types, in, own, offsets, types, MPI_COMM_WORLD);
    MPI_Iallreduce(out, in, 5, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

STEP objects(void)
{
    int dims[2] = {2, 1}, periods[2] = {0, 1};
    MPI_Comm reversed, grid, copy;
    MPI_Request request;
    MPI_Win window;
    MPI_File file;
    MPI_Comm_split(MPI_COMM_WORLD, 0, other, &reversed);
    MPI_Cart_create(reversed, 2, dims, periods, 0, &grid);
    MPI_Comm_idup(reversed, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Barrier(copy);
    MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, reversed, &window);
    MPI_Win_fence(0, window);
    MPI_Put(out, 2, MPI_INT, rank, 0, 2, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(reversed, "steps.bin", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 12 * (MPI_Offset)rank, out, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Comm_free(&copy);
    MPI_Comm_free(&grid);
    MPI_Comm_free(&reversed);
}

static inline int run_steps(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    messages();
    collectives();
    objects();
    return MPI_Finalize();
}
