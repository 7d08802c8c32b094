"""Real launchers, and ranks that are started by hand with a launcher's variables."""

import os
import shutil
import subprocess

import pytest

from harness import frameworks
from harness.product import CUTRIAGE, environment_with, execute

LOST_PEER = (
    "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4000"
)
GLOO = {"GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": 1}
COMPLAIN = f"echo '{LOST_PEER}' >&2; exit 1"


def namespaces(*kinds):
    command = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
    if execute(*command, "true").returncode != 0:
        pytest.skip("this user may not make namespaces")
    return command


def on_host(name):
    """A command prefix that runs the rest under another host name."""
    return [*namespaces("--uts"), "sh", "-c", f'hostname {name} && exec "$@"', "-"]


def isolation():
    """The words before a launcher. Launchers listen on every interface, so the network has only
    loopback. The PID namespace ends every process that the launcher leaves behind."""
    kinds = ["--net", "--uts", "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"]
    # getaddrinfo takes a machine that has only 127.0.0.1 for a machine without IPv4.
    network = "ip link set lo up && ip address add 127.0.0.2/8 dev lo"
    # Open MPI names its shared memory after the host and a pid, which are alike in all such jobs.
    memory = "mount -t tmpfs none /dev/shm"
    script = f'{network} && {memory} && hostname localhost && "$@"; exit $?'
    return [*namespaces(*kinds), "sh", "-c", script, "-"]


def isolated(*command, **options):
    return execute(*isolation(), *command, timeout=240, **options)


def torchrun(*options):
    return [frameworks.python().with_name("torchrun"), "--master-addr", "127.0.0.1", *options]


def mpirun():
    if not shutil.which("mpirun.openmpi"):
        pytest.skip("Open MPI is not installed")
    loopback = ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
    return ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", *loopback, "-np", 3]


def srun(rank, count, per_node=None, job=7):
    """The variables that srun gives a task."""
    per_node = per_node or count
    nodes = -(-count // per_node)
    return {
        "SLURM_JOB_ID": job,
        "SLURM_STEP_ID": 0,
        "SLURM_PROCID": rank,
        "SLURM_LOCALID": rank % per_node,
        "SLURM_STEP_NUM_TASKS": count,
        "SLURM_STEP_TASKS_PER_NODE": f"{per_node}(x{nodes})",
        "SLURM_STEP_NODELIST": f"gpu[01-{nodes:02}]",
        "SLURMD_NODENAME": f"gpu{rank // per_node + 1:02}",
    }


def start(script, env, options=("--out", "out"), host=None):
    command = [*(on_host(host) if host else []), CUTRIAGE, "run", *options, "--", "sh", "-c"]
    return subprocess.Popen(
        [*map(str, command), script],
        env=environment_with(env),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(ranks):
    """Waits for the ranks to end, and returns all that they printed on stderr."""
    return "".join(rank.communicate(timeout=120)[1] for rank in ranks)


def stories(report):
    return {group["ranks"]: group["story"] for group in report["ranks"]}


def reports_in(text):
    return sum(line.startswith("cutriage: ") for line in text.splitlines())
