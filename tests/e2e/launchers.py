"""Real launchers, and ranks that are started by hand with a launcher's variables."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import conda
import pytest
from product import CUTRIAGE, execute

LOST_PEER = (
    "RuntimeError: [gloo/transport/tcp/pair.cc:534] Connection closed by peer [10.0.0.2]:4000"
)
COMPLAIN = f"echo '{LOST_PEER}' >&2; exit 1"
SLURM_PACKAGES = ["munge", "slurm-client", "slurm-wlm-basic-plugins", "slurmctld", "slurmd"]


def namespaces(*kinds):
    command = ["unshare", *([] if os.geteuid() == 0 else ["--map-root-user"]), *kinds]
    if execute(*command, "true").returncode != 0:
        pytest.skip("this user may not make namespaces")
    return command


def on_host(name):
    """Words that run a command under another host name."""
    return [*namespaces("--uts"), "sh", "-c", f'hostname {name} && exec "$@"', "-"]


def isolated(*command, **options):
    """Launchers listen on every interface, so they get a network that has only loopback. And all
    that they start ends with them."""
    kinds = ["--net", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc"]
    # getaddrinfo takes a machine that has only 127.0.0.1 for one without IPv4.
    network = "ip link set lo up && ip address add 127.0.0.2/8 dev lo"
    script = network + ' && hostname localhost && "$@"; exit $?'
    return execute(*namespaces(*kinds), "sh", "-c", script, "-", *command, timeout=240, **options)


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
        env={**os.environ, **{name: str(value) for name, value in env.items()}},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(ranks):
    """All that they printed on stderr."""
    return "".join(rank.communicate(timeout=120)[1] for rank in ranks)


def slurm_files():
    """Debian's Slurm, unpacked and not installed, since its packages would start daemons."""
    folder = conda.CACHE / "slurm"
    if not shutil.which("apt-get"):
        pytest.skip("Slurm comes from Debian's packages")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            done = execute("apt-get", "download", *SLURM_PACKAGES, cwd=folder, timeout=300)
            if done.returncode != 0:
                pytest.skip(f"Slurm cannot be downloaded: {done.stderr.strip()[-300:]}")
            for package in folder.glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
                package.unlink()
            for program in folder.glob("usr/sbin/*-wlm"):  # as update-alternatives would
                program.rename(program.with_name(program.name.removesuffix("-wlm")))
            (folder / "ready").touch()
    return folder


def in_slurm(script):
    """Runs a shell script beside a Slurm of one node, whose state is all in ./slurm."""
    files = slurm_files()
    plugins = next(files.glob("usr/lib/*/slurm-wlm"))
    state = Path("slurm").resolve()
    state.mkdir()
    (state / "key").write_bytes(os.urandom(128))
    (state / "slurm.conf").write_text(f"""\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
PluginDir={plugins}
PlugStackConfig={state}/plugstack.conf
AuthInfo=socket={state}/munge
StateSaveLocation={state}
SlurmdSpoolDir={state}
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/linear
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES
""")
    # slurmd insists on loading one of these. That of v1 does nothing unless another plugin asks,
    # and the machine's cgroups are hidden from it all the same.
    (state / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    daemons = f"""
        [ ! -d /sys/fs/cgroup ] || mount -t tmpfs -o ro none /sys/fs/cgroup || exit 99
        cd slurm
        munged --foreground --force --key-file=key --socket={state}/munge --pid-file=munged.pid \
            --seed-file=seed >munged.log 2>&1 &
        until [ -S munge ]; do kill -0 $! || exit 99; sleep 0.1; done
        slurmctld -D >slurmctld.log 2>&1 &
        slurmd -D -d {files}/usr/sbin/slurmstepd >slurmd.log 2>&1 &
        until sinfo --noheader 2>&1 | grep -q ' idle '; do kill -0 $! || exit 99; sleep 0.2; done
        cd ..
    """
    env = {
        "PATH": f"{files}/usr/sbin:{files}/usr/bin:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": plugins,
        "SLURM_CONF": state / "slurm.conf",
    }
    return isolated("sh", "-c", daemons + script, env=env)


def stories(report):
    return {group["ranks"]: group["story"] for group in report["ranks"]}


def reports_in(text):
    return sum(line.startswith("cutriage: ") for line in text.splitlines())
