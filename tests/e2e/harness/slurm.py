"""A real Slurm of one node, on loopback."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import conda
from harness.launchers import isolated
from harness.product import CUTRIAGE, execute

SLURM_PACKAGES = ["munge", "slurm-client", "slurm-wlm-basic-plugins", "slurmctld", "slurmd"]
ACCOUNTING_PACKAGES = [
    *["slurmdbd", "slurm-wlm-mysql-plugin", "mariadb-server-core"],
    *["libaio1", "libmariadb3", "libnuma1", "liburing2"],
]


def unpacked(name, packages):
    """Debian's packages, unpacked and not installed, since they would start daemons."""
    folder = conda.CACHE / name
    if not shutil.which("apt-get"):
        pytest.skip("Slurm comes from Debian's packages")
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "ready").exists():
            done = execute("apt-get", "download", *packages, cwd=folder, timeout=300)
            if done.returncode != 0:
                pytest.skip(f"{name} cannot be downloaded: {done.stderr.strip()[-300:]}")
            for package in folder.glob("*.deb"):
                subprocess.run(["dpkg-deb", "--extract", package, folder], check=True)
                package.unlink()
            for program in folder.glob("usr/sbin/*-wlm"):  # as update-alternatives would
                program.rename(program.with_name(program.name.removesuffix("-wlm")))
            (folder / "ready").touch()
    return folder


def start_accounting(state, plugins):
    """The script that starts slurmdbd and its database, and their lines for slurm.conf."""
    files = unpacked("slurm-accounting", ACCOUNTING_PACKAGES)
    own_plugins = next(files.glob("usr/lib/*/slurm-wlm"))
    (state / "slurmdbd.conf").touch(0o600)
    (state / "slurmdbd.conf").write_text(f"""\
AuthInfo=socket={state}/munge
DbdHost=localhost
DbdAddr=127.0.0.1
SlurmUser=root
PidFile={state}/slurmdbd.pid
PluginDir={plugins}:{own_plugins}
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
""")
    share = files / "usr/share/mysql"
    server = f"""{files}/usr/sbin/mariadbd --no-defaults --user=root --datadir={state}/database \
        --lc-messages-dir={share} --innodb-log-file-size=4M --innodb-buffer-pool-size=32M \
        --innodb-use-native-aio=0 --innodb-flush-log-at-trx-commit=0 --debug-no-sync"""
    script = f"""
        export LD_LIBRARY_PATH={plugins}:{own_plugins.parent}
        mkdir database
        (echo 'CREATE DATABASE mysql;'; echo 'USE mysql;'; cat {share}/mysql_system_tables.sql) |
            {server} --bootstrap >bootstrap.log 2>&1 || exit 99
        {server} --skip-grant-tables --bind-address=127.0.0.1 --socket=socket >database.log 2>&1 &
        until grep -q 'ready for conn' database.log; do kill -0 $! || exit 99; sleep 0.1; done
        {files}/usr/sbin/slurmdbd -D >slurmdbd.log 2>&1 &
        until sacctmgr --immediate add cluster test >/dev/null 2>&1; do
            kill -0 $! || exit 99; sleep 0.2
        done
    """
    settings = f"""\
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass={state}/munge
JobAcctGatherType=jobacct_gather/linux
"""
    return script, settings


def in_slurm(script, accounting=False):
    """Runs a shell script beside a Slurm of one node, whose state is all in ./slurm."""
    files = unpacked("slurm", SLURM_PACKAGES)
    plugins = next(files.glob("usr/lib/*/slurm-wlm"))
    state = Path("slurm").resolve()
    state.mkdir()
    (state / "key").write_bytes(os.urandom(128))
    database, settings = start_accounting(state, plugins) if accounting else ("", "")
    # A requeued job waits for cred_expire.
    (state / "slurm.conf").write_text(f"""{settings}\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
PluginDir={plugins}
PlugStackConfig={state}/plugstack.conf
AuthInfo=socket={state}/munge,cred_expire=25
StateSaveLocation={state}
SlurmdSpoolDir={state}
SlurmctldPidFile={state}/slurmctld.pid
SlurmdPidFile={state}/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
RequeueExit=75
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=localhost NodeAddr=127.0.0.1 CPUs=16 RealMemory=8000
PartitionName=all Nodes=localhost Default=YES
""")
    # slurmd insists on loading a cgroup plugin. The v1 plugin does nothing unless another plugin
    # asks, and the machine's cgroups are hidden from slurmd in any case.
    (state / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\n")
    daemons = f"""
        [ ! -d /sys/fs/cgroup ] || mount -t tmpfs -o ro none /sys/fs/cgroup || exit 99
        cd slurm
        munged --foreground --force --key-file=key --socket={state}/munge --pid-file=munged.pid \
            --seed-file=seed >munged.log 2>&1 &
        until [ -S munge ]; do kill -0 $! || exit 99; sleep 0.1; done
        {database}
        slurmctld -D >slurmctld.log 2>&1 &
        slurmd -D -d {files}/usr/sbin/slurmstepd >slurmd.log 2>&1 &
        until sinfo --noheader 2>&1 | grep -q ' idle '; do kill -0 $! || exit 99; sleep 0.2; done
        cd ..
    """
    env = {
        "PATH": f"{CUTRIAGE.parent}:{files}/usr/sbin:{files}/usr/bin:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": plugins,
        "SLURM_CONF": state / "slurm.conf",
    }
    return isolated("sh", "-c", daemons + script, env=env)
