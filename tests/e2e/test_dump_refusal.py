"""What `cutriage dump` says when it may not read a job."""

import subprocess

from harness.product import CUTRIAGE, PROGRAMS, assert_one_line, execute


def test_the_refusal_names_the_process_that_was_tried_and_not_its_supervisor():
    confined = [PROGRAMS / "without_ptrace", CUTRIAGE]
    command = [*confined, "run", "--", "sh", "-c", "echo $$; read -r line"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as supervisor:
        job = int(supervisor.stdout.readline())
        done = execute(*confined, "dump", str(supervisor.pid))
        supervisor.communicate(b"\n")
    assert_one_line(done, 2, f"cannot read the stacks of process {job}: ptrace was refused")
