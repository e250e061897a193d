#include "cli/features.h"

#include <stddef.h>

#define BUILD_AGAIN(mpi)                                                                          \
    "To record its programs, build again with cmake -DRANKTRACE_MPICC=\"PATH/mpicc\", the mpicc " \
    "of " mpi "; a semicolon separates several."

const struct missing_feature missing_features[] = {
#ifndef HAVE_openmpi
    {"Open MPI", BUILD_AGAIN("any Open MPI")},
#endif
#ifndef HAVE_mpich
    {"the MPICH family", BUILD_AGAIN("MPICH, Intel MPI, MVAPICH or Cray MPICH")},
#endif
#ifndef RECORDS_OPENMP
    {"OpenMP", "To record it, install omp-tools.h (Debian: libomp-dev; conda-forge: llvm-openmp) "
               "and build again."},
#endif
#ifndef HAVE_OTF2
    {"OTF2", "To read and write it, install its library (Debian: libotf2-trace-dev; conda-forge: "
             "otf2) and build again."},
#endif
    {NULL, NULL},
};
