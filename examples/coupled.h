/* What the two programs of the coupled example agree on. The model's ranks come first, and each
 * sends its output to one of the servers. */
#pragma once

#include <mpi.h>

enum {
    OUTPUTS = 3,
    FIELD_SIZE = 256
};

struct coupling {
    MPI_Comm own; /* the ranks of this program */
    int rank;     /* in `own` */
    int models;
    int servers;
};

static inline struct coupling couple(int is_server)
{
    struct coupling coupling;
    int all, size;
    MPI_Comm_size(MPI_COMM_WORLD, &all);
    MPI_Comm_split(MPI_COMM_WORLD, is_server, 0, &coupling.own);
    MPI_Comm_rank(coupling.own, &coupling.rank);
    MPI_Comm_size(coupling.own, &size);
    coupling.servers = is_server ? size : all - size;
    coupling.models = all - coupling.servers;
    return coupling;
}
