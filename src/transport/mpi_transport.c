/* The transport of base/workers.h over MPI. It is built once for each ABI and loaded on demand. */
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

#include "base/transport_module.h"

/* MPI counts in int. */
#define LARGEST_PART ((size_t)1 << 30)

static void *(*reserve)(struct buffer *buffer, size_t size);
static int process_count;
static uint64_t *sizes; /* to send, then to receive */
static struct buffer requests;

/* Some MPIs spin while they wait, which starves the others where they share a core. */
static void await(MPI_Request *request)
{
    int done = 0;
    while (MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        sched_yield();
}

static MPI_Request *next_request(void)
{
    MPI_Request *request = reserve(&requests, sizeof *request);
    requests.size += sizeof *request;
    return request;
}

static void exchange(const struct buffer *out, struct buffer *in)
{
    for (int i = 0; i < process_count; i++)
        sizes[i] = out[i].size;
    MPI_Request request;
    MPI_Ialltoall(sizes, 1, MPI_UINT64_T, sizes + process_count, 1, MPI_UINT64_T, MPI_COMM_WORLD,
                  &request);
    await(&request);
    requests.size = 0;
    for (int i = 0; i < process_count; i++) {
        in[i].size = 0;
        reserve(&in[i], sizes[process_count + i]);
        in[i].size = sizes[process_count + i];
        for (size_t at = 0; at < in[i].size; at += LARGEST_PART)
            MPI_Irecv(in[i].data + at, (int)MIN(LARGEST_PART, in[i].size - at), MPI_BYTE, i, 0,
                      MPI_COMM_WORLD, next_request());
    }
    for (int i = 0; i < process_count; i++)
        for (size_t at = 0; at < out[i].size; at += LARGEST_PART)
            MPI_Isend(out[i].data + at, (int)MIN(LARGEST_PART, out[i].size - at), MPI_BYTE, i, 0,
                      MPI_COMM_WORLD, next_request());
    for (size_t at = 0; at < requests.size; at += sizeof request)
        await((MPI_Request *)(requests.data + at));
}

static void leave(void)
{
    MPI_Finalize();
    free(requests.data);
    free(sizes);
}

transport_join ranktrace_transport_join;

void ranktrace_transport_join(struct transport *transport,
                              void *(*must_reserve)(struct buffer *buffer, size_t size))
{
    int index = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &index);
    MPI_Comm_size(MPI_COMM_WORLD, &process_count);
    reserve = must_reserve;
    sizes = reserve(&(struct buffer){0}, 2 * (size_t)process_count * sizeof *sizes);
    *transport = (struct transport){(uint32_t)index, (uint32_t)process_count, exchange, leave};
}
