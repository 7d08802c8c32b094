"""A plugin for JAX, which takes the CPU unless it sees the driver's device files."""

from jax._src import hardware_utils


def initialize():
    hardware_utils.has_visible_nvidia_gpu = lambda: True
