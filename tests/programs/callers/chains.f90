! Reaches MPI through one routine from two places. The comments name the calls.
module exchange
    use mpi
    implicit none
contains
    subroutine post(tag)
        integer :: tag, nothing, status
        call MPI_Send(nothing, 0, MPI_INTEGER, MPI_PROC_NULL, tag, MPI_COMM_WORLD, status) ! post
    end subroutine

    subroutine plain(tag)
        integer :: tag
        call post(tag) ! plain
    end subroutine
end module

program chains
    use exchange
    integer :: status
    call MPI_Init(status)
    call post(1) ! main-1
    call plain(2) ! main-2
    call MPI_Finalize(status)
end program
