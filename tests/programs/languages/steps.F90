! The program of steps.h, for mpif.h, for the mpi module (USE_MPI) and for mpi_f08 (USE_F08).
! With mpi_f08, the optional error argument is left out.
#ifdef USE_F08
#define HANDLE(kind) type(kind)
#define STATUS type(MPI_Status)
#define IERROR
#define ONLY_IERROR
#else
#define HANDLE(kind) integer
#define STATUS integer, dimension(MPI_STATUS_SIZE)
#define IERROR , ierror
#define ONLY_IERROR ierror
#endif

program steps
#if defined(USE_F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(USE_F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
  integer :: rank, other, ierror
  integer, asynchronous :: out(16) = 0, in(64) = 0

  call MPI_Init(ONLY_IERROR)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank IERROR)
  other = 1 - rank
  call messages()
  call collectives()
  call objects()
  call MPI_Finalize(ONLY_IERROR)

contains

  subroutine messages()
    HANDLE(MPI_Request) :: requests(3)
    HANDLE(MPI_Message) :: message
    HANDLE(MPI_Comm) :: world
    STATUS :: status
    integer :: which, done, indices(3)
    logical :: flag

    world = MPI_COMM_WORLD
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(in, 16, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, world, requests(2) IERROR)
    call MPI_Test(requests(2), flag, MPI_STATUS_IGNORE IERROR)
    call MPI_Barrier(world IERROR)
    call MPI_Send(out, 1, MPI_INTEGER, other, 1, world IERROR)
    call MPI_Waitany(3, requests, which, MPI_STATUS_IGNORE IERROR)
    print '(a, i0)', 'MPI_Waitany gave ', which
    call MPI_Irecv(in, 16, MPI_INTEGER, other, MPI_ANY_TAG, world, requests(3) IERROR)
    call MPI_Ssend(out, 2, MPI_INTEGER, other, 2, world IERROR)
    call MPI_Waitsome(3, requests, done, indices, MPI_STATUSES_IGNORE IERROR)
    print '(a, i0)', 'MPI_Waitsome gave ', indices(1)
    call MPI_Isend(out, 3, MPI_INTEGER, other, 3, world, requests(1) IERROR)
    call MPI_Recv(in, 16, MPI_INTEGER, MPI_ANY_SOURCE, 3, world, status IERROR)
    call MPI_Get_count(status, MPI_INTEGER, done IERROR)
    if (done /= 3) error stop 'the status is wrong'
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
    call MPI_Recv_init(in, 16, MPI_INTEGER, other, 4, world, requests(1) IERROR)
    call MPI_Send_init(out, 4, MPI_INTEGER, other, 4, world, requests(2) IERROR)
    call MPI_Startall(2, requests IERROR)
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE IERROR)
    call MPI_Request_free(requests(1) IERROR)
    call MPI_Request_free(requests(2) IERROR)
    call MPI_Isend(out, 5, MPI_INTEGER, other, 5, world, requests(1) IERROR)
    call MPI_Probe(other, 5, world, MPI_STATUS_IGNORE IERROR)
    call MPI_Iprobe(other, 5, world, flag, MPI_STATUS_IGNORE IERROR)
    if (.not. flag) error stop 'the flag is wrong'
    call MPI_Mprobe(other, 5, world, message, MPI_STATUS_IGNORE IERROR)
    call MPI_Mrecv(in, 16, MPI_INTEGER, message, MPI_STATUS_IGNORE IERROR)
    call MPI_Wait(requests(1), status IERROR)
    call MPI_Sendrecv(out, 6, MPI_INTEGER, other, 6, in, 16, MPI_INTEGER, other, 6, world, &
                      status IERROR)
    call MPI_Send(out, 7, MPI_INTEGER, MPI_PROC_NULL, 7, world IERROR)
    call MPI_Irecv(in, 16, MPI_INTEGER, other, 8, world, requests(1) IERROR)
    call MPI_Cancel(requests(1) IERROR)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
  end subroutine

  subroutine collectives()
    integer :: counts(2), own(2), offsets(2)
    HANDLE(MPI_Datatype) :: types(2)
    HANDLE(MPI_Request) :: request

    counts = [1, 2]
    own = rank + 1
    offsets = [0, 16]
    types = MPI_INTEGER
    call MPI_Bcast(out, 3, MPI_INTEGER, 1, MPI_COMM_WORLD IERROR)
    in = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, in, 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD IERROR)
    if (in(4) /= 3) error stop 'the sum is wrong'
    call MPI_Gatherv(out, rank + 1, MPI_INTEGER, in, counts, offsets, MPI_INTEGER, 0, &
                     MPI_COMM_WORLD IERROR)
    call MPI_Alltoallw(out, counts, offsets, types, in, own, offsets, types, MPI_COMM_WORLD IERROR)
    call MPI_Iallreduce(out, in, 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, request IERROR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
  end subroutine

  subroutine objects()
    HANDLE(MPI_Comm) :: reversed, grid, copy
    HANDLE(MPI_Request) :: request
    HANDLE(MPI_Win) :: window
    HANDLE(MPI_File) :: file

    call MPI_Comm_split(MPI_COMM_WORLD, 0, other, reversed IERROR)
    call MPI_Cart_create(reversed, 2, [2, 1], [.false., .true.], .false., grid IERROR)
    call MPI_Comm_idup(reversed, copy, request IERROR)
    call MPI_Wait(request, MPI_STATUS_IGNORE IERROR)
    call MPI_Barrier(copy IERROR)
    call MPI_Win_create(in, 256_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, reversed, window IERROR)
    call MPI_Win_fence(0, window IERROR)
    call MPI_Put(out, 2, MPI_INTEGER, rank, 0_MPI_ADDRESS_KIND, 2, MPI_INTEGER, window IERROR)
    call MPI_Win_fence(0, window IERROR)
    call MPI_Win_free(window IERROR)
    call MPI_File_open(reversed, 'steps.bin  ', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, &
                       file IERROR)
    call MPI_File_write_at_all(file, 12_MPI_OFFSET_KIND * rank, out, 3, MPI_INTEGER, &
                               MPI_STATUS_IGNORE IERROR)
    call MPI_File_close(file IERROR)
    call MPI_Comm_free(copy IERROR)
    call MPI_Comm_free(grid IERROR)
    call MPI_Comm_free(reversed IERROR)
  end subroutine

end program
