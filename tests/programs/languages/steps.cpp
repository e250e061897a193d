#include <mpi.h>
#include <stddef.h>

// The namespace gives the functions mangled names.
namespace steps
{
#include "steps.h"
}

int main()
{
    return steps::run_steps();
}
