"""Real kills by the kernel's OOM killer, in the project's own virtual machines."""

import re
from pathlib import Path

import pytest

from harness import guests
from harness.host_memory import SEQUENCES, assert_answers_the_question, host_sites, users_line
from harness.product import MIB, analyze, cause_and_confidence, cutriage, flat, functions, line_of

pytestmark = pytest.mark.slow

RUN = "cutriage run --out out --"
SHARDS = "$BUILD/samples/load_shards"
KILLED = ("host-oom.killed", "certain")


def run_until_killed(machine, script, files=None):
    done = guests.run(machine, script, files)
    assert "Memory cgroup out of memory" in done.kernel_log, done.stderr
    return done


def names(frames):
    return " ".join(frame["function"] or "" for frame in frames)


@pytest.mark.parametrize("machine", ["x86_64", "ppc64le"])
def test_a_kill_is_certain_and_has_the_allocating_function(machine):
    done = run_until_killed(machine, f"limited 200M as-user {RUN} {SHARDS}")
    assert (done.returncode, done.stdout.count("loaded")) == (137, 2)
    assert "host-oom.killed, certain" in done.stderr
    assert "in load_shard (load_shards.cc:" in flat(done.stderr)
    report = analyze()
    assert cause_and_confidence(report) == KILLED
    assert "memory.events" in report["diagnoses"][0]["evidence"][0]["text"]
    memory = report["host_memory"]
    assert (memory["limit"], memory["limit_kind"]) == (200 * MIB, "cgroup v2")
    shards, index = host_sites(report)[:2]
    assert "load_shard(" in names(shards["stack"])
    assert shards["bytes"] == pytest.approx(170 * MIB, rel=0.15)
    assert ("load_index(" in names(index["stack"]), index["bytes"]) == (True, 20 * MIB)


UNSEEN_FILL = """
import glob, os, pathlib, signal, time
signal.alarm(120)
(samples,) = glob.glob("/job/out/*/host.mem")
def leads_to_samples(descriptor):
    try: return os.readlink(descriptor) == samples
    except OSError: return False
for _ in range(4):
    before = pathlib.Path(samples).read_bytes()
    while pathlib.Path(samples).read_bytes() == before:
        time.sleep(0.01)
descriptors = glob.glob("/proc/[0-9]*/fd/*")
(monitor,) = {fd.split("/")[2] for fd in descriptors if leads_to_samples(fd)}
pathlib.Path("monitor").write_text(monitor)
os.kill(int(monitor), signal.SIGSTOP)
block = b"x" * (1 << 30)
"""


def test_a_block_that_fills_the_cgroup_between_two_samples_is_the_top_holder():
    files = {"job.py": UNSEEN_FILL, "job.sh": "python3 job.py; kill -CONT $(cat monitor); exit 1"}
    done = run_until_killed("x86_64", f"limited 200M as-user {RUN} sh job.sh", files)
    report = analyze()
    assert cause_and_confidence(report) == KILLED
    killed_at = int(re.search(r"anon-rss:(\d+)kB", done.kernel_log)[1]) * 1024
    top = host_sites(report)[0]
    assert users_line(top["stack"]) == line_of(Path("job.py"), "1 << 30")
    assert top["bytes"] == pytest.approx(killed_at, rel=0.1)
    assert top["unmeasured"] == pytest.approx(top["bytes"], rel=0.1)
    assert "perhaps not all resident" in flat(done.stderr)


@pytest.mark.parametrize("machine", ["x86_64", "ppc64le"])
def test_a_kill_of_the_whole_cgroup_is_certain_from_the_files_alone(machine):
    done = run_until_killed(machine, f"limited 200M --group as-user {RUN} {SHARDS}")
    assert (done.returncode, "host-oom" in done.stderr) == (137, False)
    report = analyze()
    assert cause_and_confidence(report) == KILLED
    assert "load_shard(" in names(report["diagnoses"][0]["stack"])
    assert "load_shard(" in names(host_sites(report)[0]["stack"])
    text = cutriage("analyze", "out").stdout
    assert re.search(r"latest +128 MiB +load_shard .*\n +64 MiB +load_shard", text)


def test_under_slurm_the_fix_is_a_line_for_sbatch_with_a_figure_from_the_recording():
    variables = "SLURM_JOB_ID=7 SLURMD_NODENAME=guest SLURM_MEM_PER_CPU=100"
    run_until_killed("x86_64", f"{variables} limited 200M --group as-user cutriage run {SHARDS}")
    report = analyze("--slurm", 7, env={"PATH": "/nowhere"})
    assert cause_and_confidence(report) == KILLED
    fix = report["diagnoses"][0]["fixes"][0]
    assert "#SBATCH --mem=384M in place of --mem-per-cpu" in fix
    assert re.search(r"hold 1\d\d MiB|200 MiB that the job held", fix)


def sequences(limit, length):
    command = f"{RUN} python3 $ROOT/samples/{SEQUENCES.name} --length {length}"
    return run_until_killed("x86_64", f"OPENBLAS_NUM_THREADS=1 limited {limit} as-user {command}")


def test_a_numpy_spike_has_the_line_that_was_running_at_the_kill():
    done = sequences("330M", 1000)
    assert (done.returncode, done.stdout.count("loaded")) == (137, 4)
    report = analyze()
    assert cause_and_confidence(report) == KILLED
    line = line_of(SEQUENCES, "astype")
    assert users_line(report["diagnoses"][0]["stack"]) == line
    assert f"in __init__ ({SEQUENCES.name}:{line})" in flat(done.stderr)
    assert any(users_line(each["frames"]) == line for each in report["processes"][0]["threads"])
    # The truth is what the kernel found in it, less the interpreter and the last narrow array.
    killed_at = int(re.search(r"anon-rss:(\d+)kB", done.kernel_log)[1]) * 1024
    top = host_sites(report)[0]
    assert users_line(top["stack"]) == line
    assert top["bytes"] == pytest.approx(killed_at - 16 * MIB - 8000 * 1000 * 2, rel=0.1)
    assert_answers_the_question(report)


def test_a_numpy_leak_is_warned_of_and_has_the_line_that_grows():
    done = sequences("240M", 200)
    assert done.returncode == 137
    assert done.stderr.count("cutriage: warning: host memory has grown") == 1
    report = analyze()
    verdicts = [(each["cause"], each["confidence"]) for each in report["diagnoses"]]
    assert verdicts == [("host-oom.leak", "likely"), KILLED]
    top = host_sites(report)[0]
    assert users_line(report["diagnoses"][0]["stack"]) == line_of(SEQUENCES, "* 0.5")
    assert top["bytes"] == pytest.approx(done.stdout.count("epoch") * 500 * 200 * 8, rel=0.1)


def test_a_worker_is_named_as_the_victim_by_the_kernels_log():
    script = f"{SHARDS} & echo $! >worker; wait $!; echo 'a worker is gone' >&2; exit 1"
    done = run_until_killed("x86_64", f"limited 100M {RUN} sh job.sh", {"job.sh": script})
    assert done.returncode == 1
    report = analyze()
    assert cause_and_confidence(report) == KILLED
    assert report["first_failure"]["pid"] == int(Path("worker").read_text())
    assert "Linux kernel log" in report["diagnoses"][0]["evidence"][0]["text"]
    assert "the child process load_shards" in report["diagnoses"][0]["summary"]


def test_a_job_is_followed_into_the_cgroup_that_its_launcher_gives_it():
    run_until_killed("x86_64", f"{RUN} limited 200M {SHARDS}")
    report = analyze()
    assert cause_and_confidence(report) == KILLED
    memory = report["host_memory"]
    assert (memory["limit"], memory["limit_kind"]) == (200 * MIB, "cgroup v2")
    assert max(point["bytes"] for point in memory["headroom_timeline"]) <= 200 * MIB


# Under v1, /proc shows the root cgroup for a thread that exits, as a victim's do.
FIRST_THREAD_EXITS = """
import ctypes, threading, time
def fill(held=[]):
    time.sleep(1)
    while True:
        held.append(b"x" * (40 << 20))
threading.Thread(target=fill).start()
ctypes.CDLL(None).pthread_exit(0)
"""


def killed_under_cgroup_v1(command, files):
    script = f"""
echo -memory >/sys/fs/cgroup/cgroup.subtree_control
mkdir /v1
mount -t cgroup -o memory none /v1
mkdir /v1/job
echo 100M >/v1/job/memory.limit_in_bytes
sh -c 'echo $$ >/v1/job/cgroup.procs; exec as-user {RUN} {command}'
"""
    # The memory controller can change hierarchies only while it has never been used.
    guest = guests.Guest("x86_64")
    try:
        assert guest.run(script, files, timeout=300).returncode == 137
    finally:
        guest.stop()
    report = analyze()
    assert cause_and_confidence(report) == KILLED
    assert report["host_memory"]["limit_kind"] == "cgroup v1"
    assert "memory.oom_control" in report["diagnoses"][0]["evidence"][0]["text"]
    return report


def test_a_kill_under_cgroup_v1_is_certain():
    report = killed_under_cgroup_v1(SHARDS, {})
    assert "main" in functions(report["diagnoses"][0]["stack"])


def test_a_thread_that_exits_has_not_left_its_v1_cgroup():
    report = killed_under_cgroup_v1("python3 job.py", {"job.py": FIRST_THREAD_EXITS})
    assert report["host_memory"]["limit"] == 100 * MIB


def test_a_cgroup_that_is_full_of_cache_has_headroom_and_a_kill_there_is_somebodys():
    script = """
cat /usr/lib/*-gnu/lib*.so.*.* >/dev/null
grep '^max' /sys/fs/cgroup/job/memory.events
kill -9 $$
"""
    command = f"echo 3 >/proc/sys/vm/drop_caches; limited 40M as-user {RUN} sh job.sh"
    done = guests.run("x86_64", command, {"job.sh": script})
    assert int(done.stdout.split()[1]) > 0, "the cache never reached the limit"
    assert "warning" not in done.stderr
    report = analyze()
    assert cause_and_confidence(report) == ("job.terminated", "certain")
    # With the cache counted there would be none. The job and its tracer's buffers hold up to half.
    assert min(point["bytes"] for point in report["host_memory"]["headroom_timeline"]) > 10 * MIB


def test_where_the_kernel_gives_no_count_and_no_log_the_sender_is_said_to_be_unknown():
    script = f"""
grep -v oom_kill /proc/vmstat >vmstat
mount --bind vmstat /proc/vmstat
as-user {RUN} sh -c 'sleep 1; kill -9 $$'
umount /proc/vmstat
"""
    guests.run("x86_64", script)
    report = analyze()
    assert cause_and_confidence(report) == ("host-oom.killed", "possible")
    assert "does not show whether" in report["diagnoses"][0]["summary"]


def test_a_bus_error_with_shared_memory_full_is_put_down_to_that():
    code = """
import mmap
with open("/dev/shm/batches", "w+b") as file:
    file.truncate(64 << 20)
    batches = mmap.mmap(file.fileno(), 0)
for at in range(0, len(batches), 4096):
    batches[at] = 1
"""
    script = f"""
mount -o remount,size=16M /dev/shm
as-user {RUN} python3 fill.py
mount -o remount,size=90% /dev/shm
"""
    done = guests.run("x86_64", script, {"fill.py": code})
    assert cause_and_confidence(analyze()) == ("host-oom.shm", "likely")
    assert "of its 16 MiB" in flat(done.stderr)


RANKING = """
import os, pathlib, signal, time
signal.alarm(120)
held = []
while int(open("/sys/fs/cgroup/job/memory.stat").readline().split()[1]) < 184 << 20:
    held.append(b"x" * (1 << 20))
def score(pid):  # as a cgroup's OOM killer counts; /proc's oom_score is by the machine's memory
    resident = int(open(f"/proc/{pid}/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
    return resident + int(open(f"/proc/{pid}/oom_score_adj").read()) * (200 << 20) // 1000
def samplers():
    for name in pathlib.Path("/proc").glob("[0-9]*/comm"):
        try:
            if name.read_text() == "cutriage-stacks\\n": yield name.parent.name
        except OSError: pass
while not (ready := [pid for pid in samplers() if score(pid) > score(os.getppid())]):
    time.sleep(0.05)
print(score(os.getpid()) > score(ready[0]))
"""


def test_near_the_limit_a_sampler_ranks_between_the_job_and_the_supervisor():
    """Linux may kill a second process before the first victim's pages are free."""
    script = f"limited 200M as-user {RUN} python3 job.py"
    done = guests.run("x86_64", script, {"job.py": RANKING})
    assert (done.returncode, done.stdout) == (0, "True\n"), done.stderr
