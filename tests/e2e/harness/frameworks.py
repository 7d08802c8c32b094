"""pip's CUDA builds of the frameworks, and the variables that put them on the simulated GPU."""

import functools
import os

from harness.gpus import machine
from harness.product import ROOT, execute, installed_by

OLDEST_TORCH, NEWEST_TORCH = "torch-2.11", "torch-2.16"
SIMULATE = ROOT / "scripts/simulate"
OFFLINE = {"HF_HUB_OFFLINE": 1, "HF_HUB_DISABLE_TELEMETRY": 1, "GLOO_SOCKET_IFNAME": "lo"}


@functools.cache
def python(name=NEWEST_TORCH):
    """The interpreter of an environment that tests/frameworks describes, installed on first use."""
    return installed_by("framework", name)


def packages(name=NEWEST_TORCH):
    return next(python(name).parents[1].glob("lib/python*/site-packages"))


def simulated(**settings):
    """What scripts/simulate adds to the environment, for GPUs that this test's processes share."""
    own = {name: value for name, value in machine(**settings).items() if "CUDASIM" in name}
    printed = execute(SIMULATE, "env", "-0", env=own).stdout
    variables = dict(each.split("=", 1) for each in printed.split("\0") if each)
    of_shell = {"_", "SHLVL", "PWD", "OLDPWD"}
    added = {n: v for n, v in variables.items() if os.environ.get(n) != v and n not in of_shell}
    return {**added, **OFFLINE}
