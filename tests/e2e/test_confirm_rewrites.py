"""The commands that cutriage confirm would run, checked by the real tools' parsers and help."""

import json
import re
import shlex

import pytest

from harness import frameworks, nvidia
from harness.confirming import confirm, experiment
from harness.product import execute

pytestmark = pytest.mark.slow

# Each finds an option's names in the tool's help, and what shows that it takes a value. nsys
# gives that only in prose for --after-collection-start, --after-report-ready and --syscall.
NSYS = r"^\t(?:\(\w+\) )?((?:-\w, )?--[\w-]+)(=|\[|(?<=-start|-ready|yscall))?"
NVPROF = r"^\s{1,10}((?:-\w,\s+)?--[\w-]+)( <)?"
BOOST = r"^  ((?:-\w \[ )?--[\w-]+)(?: \])?( arg\b)?"


def rewritten(suspect, *command, env=None):
    detail = experiment(confirm("--dry-run", "--", *command, env=env), suspect)["detail"]
    return shlex.split(detail.partition("It runs: ")[2]) or list(command)


@pytest.mark.parametrize(
    ("tool", "pattern"),
    [
        ("nsys profile", NSYS),
        ("nsys launch", NSYS),
        ("nsys nvprof", NSYS),
        ("nvprof", NVPROF),
        ("ncu", BOOST),
        ("compute-sanitizer", BOOST),
    ],
    ids=lambda value: value if "(" not in value else "",
)
def test_a_profiler_is_stripped_with_any_option_in_its_help(tool, pattern):
    name, *subcommand = tool.split()
    usage = execute(nvidia.profiler(name), *subcommand, "--help")
    calls = [
        f"{tool} {option} {'' if found[2] is None else 'x'} app 3"
        for found in re.finditer(pattern, usage.stdout + usage.stderr, re.MULTILINE)
        for option in re.findall(r"--?[\w-]+", found[1])
        # These run no program.
        if not re.match(r"-[hvV]$|--(help|version|list-|query-)", option)
    ]
    assert len(calls) > 30
    stripped = rewritten("profiler", "sh", "-c", ";".join(calls))[2].split(";")
    assert [call for call, left in zip(calls, stripped, strict=True) if left != "app 3"] == []


PARSERS = """
import json, sys
from accelerate.commands.launch import _validate_launch_command, launch_command_parser
from torch.distributed.run import parse_args
for words in json.loads(sys.argv[1]):
    if words[0] == "torchrun":
        print(parse_args(words[1:]).nproc_per_node)
    else:
        print(_validate_launch_command(launch_command_parser().parse_args(words[2:]))[0].num_processes)
"""


def test_launchers_accept_their_commands_for_one_gpu(tmp_path):
    (tmp_path / "two.yaml").write_text(
        "{compute_environment: LOCAL_MACHINE, distributed_type: MULTI_GPU, num_processes: 2}"
    )
    commands = [
        rewritten("gpu-count", *line.split(), "a.py", env={"CUDA_VISIBLE_DEVICES": "4,5"})
        for line in (
            "torchrun --standalone --nproc_per_node=2",
            "accelerate launch --multi_gpu --num_processes 2",
            "accelerate launch --multi-gpu",
            "accelerate launch --config_file two.yaml --gpu_ids 4,5",
        )
    ]
    env = {**frameworks.OFFLINE, "HF_HOME": tmp_path}
    done = execute(frameworks.python(), "-c", PARSERS, json.dumps(commands), env=env)
    assert done.stdout.split() == ["1"] * len(commands), done.stderr
