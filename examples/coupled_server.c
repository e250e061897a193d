/* The I/O server that goes with coupled_model.c. */
#include "coupled.h"
#include "work.h"

int main(int argc, char **argv)
{
    static double field[FIELD_SIZE];
    MPI_Init(&argc, &argv);
    struct coupling coupling = couple(1);
    for (int output = 0; output < OUTPUTS; output++) {
        for (int model = coupling.rank; model < coupling.models; model += coupling.servers)
            MPI_Recv(field, FIELD_SIZE, MPI_DOUBLE, model, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        work_for(2);
    }
    MPI_Finalize();
    return 0;
}
