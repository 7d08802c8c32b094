"""The mistakes of a first fine-tuning, as real programs report them."""

import json
import signal
import sys
from pathlib import Path
from typing import Any

import pytest

from harness import frameworks
from harness.product import (
    analyze,
    analyze_text,
    cause_and_confidence,
    cutriage,
    execute,
    flat,
    summary,
    supervised,
)


def script(text: str, python: str | Path = sys.executable) -> tuple[str | Path, str]:
    Path("job.py").write_text(text)
    return python, "job.py"


def advice(report: dict[str, Any]) -> str:
    return "\n".join(report["diagnoses"][0]["fixes"])


def test_a_mapped_file_that_was_rewritten_is_named():
    job = """
import mmap
with open("tokens.bin", "w+b") as file:
    file.truncate(1 << 16)
    tokens = mmap.mmap(file.fileno(), 0)
open("tokens.bin", "wb")
tokens[5000]
"""
    assert supervised(*script(job)).returncode == -signal.SIGBUS
    report = analyze()
    assert cause_and_confidence(report) == ("crash.native", "certain")
    assert f"mapped file {Path('tokens.bin').resolve()} " in summary(report)


@pytest.mark.slow
def test_a_loaders_bus_error_in_a_data_set_is_not_put_down_to_shared_memory():
    job = """
import numpy, torch
numpy.zeros(1 << 16, "uint8").tofile("tokens.bin")
tokens = numpy.memmap("tokens.bin", mode="r").reshape(-1, 16)
open("tokens.bin", "wb")
next(iter(torch.utils.data.DataLoader(tokens, num_workers=1, collate_fn=numpy.stack)))
"""
    done = supervised(*script(job, frameworks.python()))
    assert "insufficient shared memory" in done.stderr  # PyTorch's guess
    report = analyze()
    assert cause_and_confidence(report) == ("crash.native", "certain")
    assert "tokens.bin" in summary(report)
    assert "host-oom.shm" not in [each["cause"] for each in report["diagnoses"]]


@pytest.mark.parametrize(
    ("command", "confidence", "words"),
    [
        (["timeout", "-k", "1m", "0.1s", "sleep", "60"], "likely", "timeout 0.1s"),
        (["sh", "job.sh"], "possible", "the timeout command"),
    ],
)
def test_the_timeout_command_is_a_time_limit(command, confidence, words):
    Path("job.sh").write_text("timeout 0.1 sleep 60\n")
    assert supervised(*command).returncode == 124
    report = analyze()
    assert cause_and_confidence(report) == ("job.terminated", confidence)
    assert words in summary(report)


@pytest.mark.parametrize("bar", ["  0%|          | 0/4 [00:01<?, ?it/s]", "  0%| | 0/4 [00:01<?]"])
def test_a_bar_that_is_drawn_at_exit_is_no_part_of_the_exception(bar):
    log = execute(*script("raise IndexError('no such row')")).stderr
    assert summary(analyze_text(f"{log}\r{bar}\n")).endswith(": no such row")


@pytest.mark.parametrize(
    ("name", "content", "job", "is_sure"),
    [
        ("random", "rows[0]", "import tempfile", True),
        ("random", "", "import tempfile", True),
        ("datasets", "", "from datasets import load_dataset", False),
        ("datasets", "", "import datasets.utils", False),
        ("evaluate", "import evaluate\nevaluate.load('f1')", "import evaluate", False),
    ],
)
def test_a_file_that_hides_a_module_is_named(name, content, job, is_sure):
    Path(f"{name}.py").write_text(content)
    python, path = script(job)
    report = analyze_text(execute(python, "-S", path).stderr)
    assert f"{name}.py" in advice(report)
    assert "Install" not in advice(report)
    assert summary(report).startswith(f"Your file {name}.py was imported in place") == is_sure


@pytest.mark.parametrize("job", ["import own", "from json import nothing", "import nothing"])
def test_other_failed_imports_hide_nothing(job):
    Path("own.py").write_text("rows[0]")
    assert "rename" not in advice(analyze_text(execute(*script(job)).stderr)).lower()


def test_run_prints_advice_where_the_traceback_has_none():
    done = cutriage("run", "--", *script("import json\njson.loads('{}\\n{}')"))
    assert "call json.loads for each line" in flat(done.stderr)
    assert " json/decoder.py:" in done.stderr


MISTAKES = """
import json, traceback, torch
from torch import nn
torch.distributed.init_process_group("gloo", "file://{here}/store", rank=0, world_size=1)
class TwoHeads(nn.ModuleList):
    def forward(self, x): return self[0](x)
model = TwoHeads([nn.Linear(1, 1), nn.Linear(1, 1)])
parallel = nn.parallel.DistributedDataParallel(model)
def loss(label): nn.functional.cross_entropy(torch.ones(1, 2), torch.tensor([label]))
attempts = {{
    "more classes": lambda: loss(2),
    "ignore_index": lambda: loss(-1),
    "resize_token_embeddings": lambda: nn.Embedding(2, 1)(torch.tensor([2])),
    "collate_fn": lambda: torch.utils.data.default_collate([torch.ones(1), torch.ones(2)]),
    "differ in size": lambda: torch.utils.data.default_collate([[1], [1, 2]]),
    "model.module": lambda: model.load_state_dict(parallel.state_dict()),
    "=DETAIL": lambda: [parallel(torch.ones(1)).backward() for _ in range(2)],
}}
tracebacks = {{}}
for words, attempt in attempts.items():
    try: attempt()
    except Exception: tracebacks[words] = traceback.format_exc()
assert len(tracebacks) == len(attempts)
print(json.dumps(tracebacks))
"""


@pytest.mark.slow
def test_pytorchs_terse_errors_get_advice():
    job = script(MISTAKES.format(here=Path.cwd()), frameworks.python())
    done = execute(*job, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert done.returncode == 0, done.stderr
    for words, log in json.loads(done.stdout.splitlines()[-1]).items():
        report = analyze_text(log)
        assert cause_and_confidence(report) == ("app.error", "likely"), log
        assert words in advice(report), log
