"""The program of steps.h, for mpi4py."""

import mpi4py
import numpy

mpi4py.rc.threads = False
from mpi4py import MPI  # noqa: E402

world = MPI.COMM_WORLD
rank = world.rank
other = 1 - rank
out, into = numpy.zeros(16, "i"), numpy.zeros(64, "i")


def messages():
    null = MPI.Request()
    request = world.Irecv(into[:16])
    request.Test()
    world.Barrier()
    world.Send(out[:1], other, 1)
    MPI.Request.Waitany([null, request, null])
    request = world.Irecv(into[:16], other)
    world.Ssend(out[:2], other, 2)
    MPI.Request.Waitsome([null, null, request])
    request = world.Isend(out[:3], other, 3)
    world.Recv(into[:16], MPI.ANY_SOURCE, 3, MPI.Status())
    request.Wait()
    pair = [world.Recv_init(into[:16], other, 4), world.Send_init(out[:4], other, 4)]
    MPI.Prequest.Startall(pair)
    MPI.Request.Waitall([*pair, null])
    for request in pair:
        request.Free()
    request = world.Isend(out[:5], other, 5)
    world.Probe(other, 5)
    world.Iprobe(other, 5)
    world.Mprobe(other, 5).Recv(into[:16])
    request.Wait(MPI.Status())
    world.Sendrecv(out[:6], other, 6, into[:16], other, 6)
    world.Send(out[:7], MPI.PROC_NULL, 7)
    request = world.Irecv(into[:16], other, 8)
    request.Cancel()
    request.Wait()


def collectives():
    counts, own, offsets, types = [1, 2], [rank + 1] * 2, [0, 16], [MPI.INT] * 2
    world.Bcast(out[:3], 1)
    world.Allreduce(MPI.IN_PLACE, into[:4])
    world.Gatherv(out[:rank + 1], [into, counts, offsets, MPI.INT], 0)
    world.Alltoallw([out, counts, offsets, types], [into, own, offsets, types])
    world.Iallreduce(out[:5], into[:5]).Wait()


def objects():
    reverse = world.Split(0, other)
    grid = reverse.Create_cart([2, 1], [False, True])
    copy, request = reverse.Idup()
    request.Wait()
    copy.Barrier()
    window = MPI.Win.Create(into, 4, comm=reverse)
    window.Fence()
    window.Put(out[:2], rank)
    window.Fence()
    window.Free()
    file = MPI.File.Open(reverse, "steps.bin", MPI.MODE_CREATE | MPI.MODE_WRONLY)
    file.Write_at_all(12 * rank, out[:3])
    file.Close()
    for comm in (copy, grid, reverse):
        comm.Free()


messages()
collectives()
objects()
