"""Under `cutriage run` a terminal stays a terminal. Each test types into a real shell on a pty."""

import os
import signal
import sys
import textwrap
from pathlib import Path

import pexpect
import pytest

from harness.product import CRASHER, CUTRIAGE, execute

PROMPT = "ready> "


@pytest.fixture
def terminal():
    environment = {**os.environ, "PS1": PROMPT, "TERM": "vt100", "RUN": f"{CUTRIAGE} run --"}
    environment["NO_COLOR"] = "1"
    shell = pexpect.spawn(
        "bash --norc --noprofile --noediting",
        env=environment,
        dimensions=(24, 80),
        encoding="utf-8",
        timeout=20,
        # A shell starts background commands, such as this suite, with SIGINT ignored.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    shell.expect_exact(PROMPT)
    yield shell
    shell.close(force=True)


def start(terminal, code, wrapper="$RUN"):
    Path("job.py").write_text("import os, signal, sys, time\n" + textwrap.dedent(code))
    terminal.sendline(f"{wrapper} {sys.executable} job.py")
    terminal.expect_exact("job.py\r\n")


def status(terminal):
    terminal.expect_exact(PROMPT)
    terminal.sendline("echo status=$?")
    terminal.expect(r"status=(\d+)")
    code = int(terminal.match.group(1))
    terminal.expect_exact(PROMPT)
    return code


def test_the_screen_gets_the_same_bytes(terminal):
    code = """
        print([os.isatty(fd) for fd in (0, 1, 2)], os.get_terminal_size(2))
        print('1%\\r2%\\x1b[K\\tend', file=sys.stderr)
        """
    screens = []
    for wrapper in ("", "$RUN"):
        start(terminal, code, wrapper)
        terminal.expect_exact(PROMPT)
        screens.append(terminal.before)
    assert screens[0] == screens[1]
    assert "[True, True, True]" in screens[1]


def test_a_progress_bar_shows_before_its_line_ends(terminal):
    start(terminal, "print('\\r50%', end='', file=sys.stderr, flush=True); input()")
    terminal.expect_exact("50%")
    terminal.sendline()
    assert status(terminal) == 0


def test_ctrl_c_arrives_once(terminal):
    start(
        terminal,
        """
        got = []
        signal.signal(2, lambda *_: got.append(1))
        print('up')
        while not got:
            time.sleep(0.01)
        time.sleep(0.4)
        print('got', len(got))
        """,
    )
    terminal.expect_exact("up")
    terminal.sendintr()
    terminal.expect_exact("got 1")
    assert status(terminal) == 0


def test_ctrl_c_ends_the_job_with_its_signal(terminal):
    start(terminal, "print('up'); time.sleep(30)")
    terminal.expect_exact("up")
    terminal.sendintr()
    terminal.expect_exact("job.terminated")
    assert status(terminal) == 130


def test_ctrl_z_stops_it_and_fg_goes_on(terminal):
    start(
        terminal,
        """
        signal.signal(signal.SIGCONT, lambda *_: print('continued'))
        print('up')
        import select
        # Python would put off a handler until input came, if its signal were just ahead of a read.
        while not select.select([0], [], [], 0.05)[0]: pass
        print('read', input())
        """,
    )
    terminal.expect_exact("up")
    for _ in range(2):
        terminal.sendcontrol("z")
        terminal.expect_exact("Stopped")
        terminal.expect_exact(PROMPT)
        terminal.sendline("fg")
        terminal.expect_exact("continued\r\n")
    terminal.sendline("this")
    terminal.expect_exact("read this")
    assert "continued" not in terminal.before
    assert status(terminal) == 0


def test_a_resize_arrives_once_and_with_the_new_size(terminal):
    start(
        terminal,
        """
        sizes = []
        signal.signal(signal.SIGWINCH, lambda *_: sizes.append(tuple(os.get_terminal_size(1))))
        print('up')
        while not sizes:
            time.sleep(0.01)
        time.sleep(0.4)
        print(sizes)
        """,
    )
    terminal.expect_exact("up")
    terminal.setwinsize(50, 132)
    terminal.expect_exact("[(132, 50)]")
    assert status(terminal) == 0


def test_pdb_can_be_used(terminal):
    start(terminal, "answer = 41\nbreakpoint()\nprint('done')")
    terminal.expect_exact("(Pdb) ")
    terminal.sendline("p answer + 1")
    terminal.expect_exact("42")
    terminal.sendline("c")
    terminal.expect_exact("done")
    assert status(terminal) == 0


def test_curses_gets_a_key_without_return(terminal):
    start(
        terminal,
        """
        import curses
        def main(screen):
            screen.addstr('press')
            return screen.getkey()
        print('key', curses.wrapper(main))
        """,
    )
    terminal.expect_exact("press")
    terminal.send("q")
    terminal.expect_exact("key q")
    assert status(terminal) == 0


def test_a_shell_inside_has_job_control(terminal):
    terminal.sendline("PS1=inner\\> $RUN bash --norc --noediting")
    terminal.expect_exact("inner>")
    assert "no job control" not in terminal.before
    terminal.sendline("sh -c 'echo u\"\"p; exec sleep 30'")
    terminal.expect_exact("up")
    terminal.sendintr()
    terminal.expect_exact("inner>")
    terminal.sendline("exit 0")
    assert status(terminal) == 0


def test_a_job_that_leads_its_own_group_still_has_the_terminal(terminal):
    start(terminal, "os.setpgid(0, 0); print('up'); print('read', input())")
    terminal.expect_exact("up")
    terminal.sendline("this")
    terminal.expect_exact("read this")
    assert status(terminal) == 0


def test_the_diagnosis_comes_last(terminal):
    terminal.sendline(f"$RUN sh -c 'seq 20000; exec {CRASHER} abort'")
    terminal.expect_exact("19999\r\n20000\r\n\r\ncutriage: ")
    assert status(terminal) == 134


def test_a_static_program_can_turn_the_echo_off_through_stdout(terminal):
    Path("ask.c").write_text(
        "#include <stdio.h>\n#include <termios.h>\n"
        "int main() { struct termios modes; char word[9]; tcgetattr(1, &modes);\n"
        '  modes.c_lflag &= ~ECHO; tcsetattr(1, TCSANOW, &modes); puts("ask");\n'
        '  scanf("%8s", word); modes.c_lflag |= ECHO; tcsetattr(1, TCSANOW, &modes); }'
    )
    assert execute("cc", "-static", "ask.c", "-o", "quiz").returncode == 0
    terminal.sendline("$RUN ./quiz")
    terminal.expect_exact("ask\r\n")
    terminal.sendline("hidden")
    terminal.expect_exact(PROMPT)
    assert "hidden" not in terminal.before
    terminal.sendline(": shown")
    terminal.expect_exact(": shown")
