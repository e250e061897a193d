#include "record/mpi/abi/library.h"

struct library mpi;

bool library_start(symbol_finder *find)
{
    bool whole = true;
#define FIND_QUERY(name) whole &= (mpi.name = (__typeof__(mpi.name))find("PMPI_" #name)) != NULL;
#define FIND_VARIABLE(name) whole &= (mpi.name = find(#name)) != NULL;
    MPI_QUERIES(FIND_QUERY)
    MPI_VARIABLES(FIND_VARIABLE)
    return whole;
}
