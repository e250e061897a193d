/* An MPI whose ABI is neither Open MPI's nor MPICH's: handles are 64-bit integers. */
#pragma once

int MPI_Init(int *count, char ***words);
int MPI_Sendrecv(const void *out, int out_count, long out_type, int to, int out_tag, void *in,
                 int in_count, long in_type, int from, int in_tag, long comm, void *status);
int MPI_Finalize(void);
