! To be built with -finstrument-functions. Only the second barrier falls into the pause.
module grid
contains
    subroutine relax()
        call smooth()
    end subroutine
end module

subroutine smooth()
    call inner()
contains
    subroutine inner()
    end subroutine
end subroutine

program weather
    use grid
    use mpi_f08
    call MPI_Init()
    call relax()
    call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_Pcontrol(0)
    call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_Pcontrol(1)
    call MPI_Barrier(MPI_COMM_WORLD)
    call MPI_Finalize()
end program
