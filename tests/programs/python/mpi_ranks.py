"""Rank 1 crashes while the others wait for it in a collective."""

import ctypes

from mpi4py import MPI


def load_batch():
    ctypes.string_at(0)


for step in range(5):
    if step == 3 and MPI.COMM_WORLD.rank == 1:
        load_batch()
    MPI.COMM_WORLD.allreduce(step)
