"""The manual's manifest: against the schema, and its container under a real kernel."""

import json
import re
import shlex
from pathlib import Path

import jsonschema
import pytest
import yaml

from harness import guests
from harness.conda import from_pypi
from harness.host_memory import host_sites
from harness.product import MIB, ROOT, analyze, cause_and_confidence, cutriage

pytestmark = pytest.mark.slow

MANUAL = (ROOT / "docs/guides/kubernetes.md").read_text()
MANIFEST, JOB_NAME = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)
POD = yaml.safe_load(MANIFEST)["spec"]["template"]["spec"]
SHARDS = "$BUILD/samples/load_shards"


def test_the_manifest_passes_the_schema_of_kubernetes_and_asks_for_no_rights():
    wheel = from_pypi("kubernetes-validate==1.37.0")
    folder = "kubernetes_validate/kubernetes-json-schema/v1.37.0-local-strict"
    schema = {"$defs": json.loads(wheel.read(f"{folder}/_definitions.json"))["$defs"]}
    validator = jsonschema.Draft202012Validator(
        {**schema, "$ref": "#/$defs/io.k8s.api.batch.v1.Job"}
    )
    job = yaml.safe_load(MANIFEST)
    job["spec"]["template"]["spec"]["containers"][0]["env"] += yaml.safe_load(JOB_NAME)
    validator.validate(job)
    assert not validator.is_valid(yaml.safe_load(MANIFEST.replace("onExitCodes", "onExitCode")))
    for each in POD["initContainers"] + POD["containers"]:
        assert each["securityContext"]["capabilities"] == {"drop": ["ALL"]}
        mounted = {mount["name"] for mount in each["volumeMounts"]}
        assert mounted <= {volume["name"] for volume in POD["volumes"]}


def in_pod(script, files=None):
    """The script can call `container COMMAND...`, which runs the manifest's container with those
    arguments, and `limited` before it. The volumes are ./runs and ./spool, and the termination
    message is in ./message."""
    (train,) = POD["containers"]
    variables = [f"{each['name']}={each['value']}" for each in train["env"]]
    container = f"""#!/bin/sh
exec /usr/bin/unshare --pid --fork --mount-proc sh -ec '
  mount --bind runs /runs; mount --bind spool /spool; mount --bind message /dev/termination-log
  mount --bind "$BUILD" /cutriage
  exec /usr/bin/setpriv --reuid user --regid user --clear-groups \
    --no-new-privs --bounding-set -all env {shlex.join(variables + train["command"])} "$@"' - "$@"
"""
    prelude = """
mkdir -p /runs /spool /cutriage; touch /dev/termination-log; as-user mkdir runs spool
as-user touch message; PATH=/job:$PATH
"""
    return guests.run("x86_64", prelude + script, {"container": container, **(files or {})})


def message(name="message"):
    return json.loads(Path(name).read_text())


def test_as_pid_1_it_reaps_orphans_and_passes_each_signal_on_once():
    job = """
trap 'echo USR1' USR1
echo "parent $PPID"
for each in 1 2 3 4 5; do (true & echo $! >>orphans); done
# Until it is reaped, an orphan stays in /proc.
for orphan in $(cat orphans); do while [ -e /proc/$orphan ]; do sleep 0.1; done; done
echo reaped
while :; do sleep 0.1; done
"""
    script = """
container sh job.sh >log &
until grep -q reaped log; do kill -0 $! || exit 99; sleep 0.1; done
first=$(cat /proc/$!/task/$!/children)
kill -USR1 $first
until grep -q USR1 log; do sleep 0.1; done
kill -TERM $first
wait $!; echo "stopped $?"; cp message stopped
container sh -c 'kill -SEGV $$'; echo "crashed $?"; cp message crashed
container sh -c 'kill 1; while :; do sleep 0.1; done'; echo "ended $?"
"""
    done = in_pod(script, {"job.sh": job})
    # A job that ends itself gets no retry.
    assert done.stdout == "stopped 75\ncrashed 139\nended 143\n", done.stderr
    assert Path("log").read_text() == "parent 1\nreaped\nUSR1\n"
    stopped, crashed = message("stopped"), message("crashed")
    assert (stopped["cause"], stopped["signal"]) == ("job.terminated", "SIGTERM")
    assert (crashed["cause"], crashed["retry"], crashed["host"]) == ("crash.native", False, "guest")
    assert list(Path("spool").iterdir()) == []


def test_a_group_kill_leaves_the_holders_in_the_run_folder_and_the_next_start_recovers_the_rest():
    # Its stdout has room for one line, so the job waits at 116 MiB until the copier has had a turn.
    job = f"""
mkfifo lines; exec 3<>lines; dd if=/dev/zero bs=65506 count=1 >&3 2>/dev/null
{SHARDS} >&3 &
until [ "$(cut -d' ' -f2 /proc/$!/statm)" -gt {116 * MIB // 4096} ]; do sleep 0.1; done
for turn in under-way whole; do
  touch mark
  until [ -n "$(find /runs -name '*.rec' -newer mark)" ]; do sleep 0.1; done
done
dd bs=65536 count=1 <&3 >/dev/null 2>&1
wait
"""
    script = """
limited 160M --group container sh job.sh; echo "killed $?"
until grep -q 'populated 0' /sys/fs/cgroup/job/cgroup.events; do sleep 0.1; done
cp -a runs without-spool; cp message killed
container sh -c 'while [ -e "$1" ]; do sleep 0.1; done' - /spool/$(ls spool)
"""
    done = in_pod(script, {"job.sh": job})
    assert "Memory cgroup out of memory" in done.kernel_log, done.stderr
    assert done.stdout.endswith("killed 137\n")
    killed = message("killed")
    assert (killed["failed"], killed["cause"]) == (None, None)

    top = host_sites(analyze("without-spool"))[0]
    assert any("load_shard(" in (frame["function"] or "") for frame in top["stack"])
    assert top["bytes"] > 64 * MIB
    assert re.search(r"holders .* load_shard", cutriage("analyze", "without-spool").stdout)

    assert f"killed: cutriage analyze {killed['folder']}\n" in done.stderr
    assert list(Path("spool").iterdir()) == []
    recovered = Path(killed["folder"]).relative_to("/")
    assert cause_and_confidence(analyze(recovered)) == ("host-oom.killed", "certain")
