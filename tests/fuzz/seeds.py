"""seeds.py TARGET FOLDER writes the valid inputs from which that fuzz target starts."""

import html
import itertools
import json
import os
import pickle
import re
import sys
import tempfile
from pathlib import Path

import yaml

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))

from harness import dressings
from harness.gpus import JOB, PROFILER, machine
from harness.known_logs import LOGS
from harness.product import CRASHER, CUTRIAGE, PROGRAMS, ROOT, SAMPLES, execute

RULE_FILES = [
    yaml.load(path.read_text(), yaml.CBaseLoader) for path in sorted(ROOT.glob("rules/*.yaml"))
]


def merged(key):
    return {name: value for file in RULE_FILES for name, value in file.get(key, {}).items()}


def listed(key):
    return [item for file in RULE_FILES for item in file.get(key, [])]


def logs():
    """Several texts to a seed, since each seed costs a whole report before fuzzing starts."""
    texts = [log.text for log in LOGS]
    texts += [path.read_text() for path in sorted(ROOT.glob("tests/e2e/incidents/*.log"))]
    for text, dress in zip(texts[::3], dressings.DRESSINGS.values(), strict=False):
        yield dress(text)
    for owner in listed("messages") + listed("rules"):
        for example in owner.get("examples", {}).get("match", []):
            texts.append(example if isinstance(example, str) else example.get("log", ""))
    for start in range(0, len(texts), 8):
        yield "\n".join(texts[start : start + 8]).encode()


def rules():
    """Each built-in entry in a file of its own, with the declarations that it needs."""
    declared = {key: merged(key) for key in ("causes", "events", "define")}
    keys = {key for file in RULE_FILES for key, value in file.items() if isinstance(value, list)}
    for key in sorted(keys - {"shared"}):
        for entry in listed(key):
            file = {key: [entry]}
            words = {"any", "job", "in_flight"}
            for _ in range(4):
                words |= set(re.findall(r"[\w.-]+", str(file)) + re.findall(r"\w+", str(file)))
                for kind, names in declared.items():
                    file[kind] = {name: names[name] for name in names if name in words}
            if key == "rules":
                messages = [each for each in listed("messages") if each["event"] in words]
                file["messages"] = [{**each, "examples": {}} for each in messages[:2]]
            yield yaml.dump(file, Dumper=yaml.CDumper, width=1000).encode()


def documents():
    for state, protocol in itertools.product(("completed", "scheduled"), (2, 4, 5)):
        entry = {
            "record_id": 0,
            "collective_seq_id": 1,
            "process_group": ("0", "default_pg"),
            "profiling_name": "nccl:all_reduce",
            "input_sizes": [[4, 8]],
            "input_dtypes": ["Float"],
            "is_p2p": False,
            "state": state,
            "frames": [{"name": "step", "filename": "train.py", "line": 41}],
        }
        dump = {
            "version": "2.10",
            "pg_config": {"0": {"name": "0", "ranks": "[0, 1, 2]"}},
            "pg_status": {"0": {"last_enqueued_collective": 2, "last_completed_collective": 1}},
            "entries": [entry, {**entry, "record_id": 1, "collective_seq_id": 2}],
        }
        yield pickle.dumps(dump, protocol)
        yield json.dumps(dump).encode()
    for log, outcome in zip(LOGS[::8], itertools.cycle(["failure", "error", "skipped"])):
        yield (
            '<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="all" tests="2">'
            '<testcase classname="test_model" name="test_sound" time="0.5"/>'
            '<testcase classname="test_model" name="test_step[1]" file="test_model.py" line="7">'
            f'<{outcome} message="it failed">{html.escape(log.text)}</{outcome}>'
            "<system-err><![CDATA[step 1]]></system-err></testcase></testsuite></testsuites>"
        ).encode()
    yield b'# Weekly.\n- signature: "v1:1806e9b7a916"\n  cause: app.error\n  note: &a Old shards.\n'
    yield b'[{signature: "v1:00000000000f", link: "https://example.org/7", summary: x}]\n'


def packed(folder, pattern="*"):
    """In the form that recording_fuzzer.cc describes."""
    for path in sorted(each for each in folder.rglob(pattern) if each.is_file()):
        if path.suffix == ".html":
            continue
        content = path.read_bytes()
        yield b"\xfeF" + path.name.encode() + b"\n"
        # Some zeros around each record stay, so that its empty fields can be changed too.
        for record in re.finditer(rb"[^\0]+(?:\0{1,48}[^\0]+)*\0{0,16}", content):
            yield b"\xfe@" + record.start().to_bytes(3, "little") + record[0]
        yield b"\xfe@" + len(content).to_bytes(3, "little")


def recording():
    python = [sys.executable, "-c"]
    kill = "import os, time; kept = b'x' * (64 << 20); time.sleep(1); os.kill({}, 9)"
    jobs = [
        ([CRASHER, "exception"], {}),
        ([CRASHER, "after_refusal"], {}),
        ([PROGRAMS / "refusals", "mmap"], {}),
        ([SAMPLES / "device_oom"], {}),
        ([SAMPLES / "training_loop"], {**PROFILER, "CUDASIM_PROFILER_FAULT": 3}),
        ([JOB, "forward"], {"CUDASIM_BAD_KERNEL": "700:scatter"}),
        ([sys.executable, ROOT / "samples/null_string.py"], {}),
        ([*python, kill.format("os.getpid()")], {}),
        ([*python, "print('loss 1.0', flush=True);" + kill.format("os.getppid()")], {}),
    ]
    # These leave GPU core dumps. Only with a toolkit is there a cubin that has lines.
    dumping = [([JOB, "forward"], {"CUDASIM_BAD_KERNEL": "700:scatter"})]
    if (SAMPLES / "kernel_faults").exists():
        dumping += [([SAMPLES / "kernel_faults", "assert"], {"CUDASIM_BAD_KERNEL": "710:label"})]
    for number, (command, variables) in enumerate(jobs + dumping):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            run = [CUTRIAGE, "run", "--trace", "always", "--out", "out"]
            run += ["--gpu-core"] * (number >= len(jobs))
            execute(*run, "--", *command, env={**machine(), **variables})
            yield b"".join(packed(Path("out")))
            # Alone too, so that every mutation lands on the dump.
            if list(Path("out").rglob("*.nvcudmp")):
                yield b"".join(packed(Path("out"), "*.nvcudmp"))


def main():
    target, folder = sys.argv[1], Path(sys.argv[2]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    makers = {make.__name__: make for make in (documents, logs, recording, rules)}
    for number, seed in enumerate(makers[target]()):
        (folder / f"seed-{number}").write_bytes(seed)


main()
