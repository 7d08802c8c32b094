"""The job's output arrives as it would have, and what is kept of it has no secret."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

from harness.hangs import script
from harness.processes import supervising
from harness.product import CUTRIAGE, analyze, execute, supervised

RUN = [CUTRIAGE, "run", "--"]


def test_the_writes_of_jobs_that_share_a_pipe_stay_whole():
    source = """
        import os, random, sys
        for _ in range(4000):
            size = random.randrange(3, 4097)
            os.write(1, size.to_bytes(2, "big") + sys.argv[1].encode() * (size - 2))
    """
    reader, writer = os.pipe()
    command = [*RUN, *script(source)]
    jobs = [subprocess.Popen([*command, letter], stdout=writer) for letter in "abc\n"]
    os.close(writer)
    count = 0
    with os.fdopen(reader, "rb") as shared:
        while size := int.from_bytes(shared.read(2), "big"):
            assert len(set(shared.read(size - 2))) == 1
            count += 1
    assert (count, [job.wait() for job in jobs]) == (16000, [0] * 4)


def test_output_that_fits_in_the_pipe_needs_no_reader_until_the_end():
    source = """
        import os, time
        for _ in range(16):
            os.write(1, bytes(100)); time.sleep(0.01); os.write(1, bytes(3900))
    """
    with subprocess.Popen([*RUN, *script(source)], stdout=subprocess.PIPE) as run:
        assert run.wait(60) == 0
        assert len(run.stdout.read()) == 64000


def test_a_full_device_gives_the_job_its_error():
    command = ["head", "-c", "3M", "/dev/zero"]
    with Path("/dev/full").open("w") as full:
        bare, watched = execute(*command, stdout=full), supervised(*command, stdout=full)
    assert watched.returncode == bare.returncode == 1
    assert watched.stderr.startswith(bare.stderr)


def test_a_socket_stays_a_socket_and_the_report_says_that_it_was_not_read():
    ours, theirs = socket.socketpair()
    source = "import socket; end = socket.socket(fileno=2); end.send(b'x'); end.detach(); exit(4)"
    with ours, theirs:
        assert supervised(sys.executable, "-c", source, stderr=theirs).returncode == 4
        assert ours.recv(1) == b"x"
    assert "stderr was not read" in analyze()["notes"][0]


def test_no_secret_is_on_disk_while_the_job_runs_or_after_its_group_is_killed():
    source = """
        import os, time
        secret = os.environ["MADE_UP"]
        for piece in ["HF_TOKEN", "=", secret[:9], secret[9:] + "\\n", "- name: DB_PASSWORD\\n",
                      f"  value: {secret}\\n", "step 1\\n", f"last words: --password {secret}"]:
            os.write(2, piece.encode()); time.sleep(0.02)
        print(flush=True); time.sleep(600)
    """
    secret = "madeUp" + "7Zq" * 8
    with supervising("run", "--out", "out", *script(source), env={"MADE_UP": secret}) as run:
        run.stdout.readline()
        os.killpg(run.pid, signal.SIGKILL)
        assert run.communicate(timeout=60)[1].count(secret) == 3
    stored = b"".join(file.read_bytes() for file in Path("out").glob("*/*"))
    assert b"step 1\nlast words: --password ***" in stored
    assert secret[:9].encode() not in stored
