"""The training samples on each framework, on the simulated GPU: healthy, and with each fault."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

from harness import frameworks
from harness.confirming import confirm
from harness.frameworks import NEWEST_TORCH, OLDEST_TORCH, simulated
from harness.gpus import PROFILER, failed_process, words
from harness.product import ROOT, analyze, cause, cutriage, execute, flat, supervised

pytestmark = pytest.mark.slow


@dataclass
class Sample:
    name: str
    # Each fault is what brings it on, and a pattern for the user's line at which it shows.
    too_large_batch: tuple[int, str]
    bad_kernel: tuple[str, str]
    profiler_fault: tuple[str, str]
    framework: str = "jax"

    @property
    def script(self):
        return ROOT / f"samples/training/{self.name}.py"

    def command(self, *options):
        launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
        ranks = [*launcher, "--nproc-per-node", 2] if self.name == "ddp" else []
        return [frameworks.python(self.framework), *ranks, self.script, *options]


FORWARD, BACKWARD, ITEM, TRAIN = r"\bmodel\(|self.layers\(", "backward", r"\.item", r"\.train\("
TORCH_SAMPLES = [
    (
        "transformer",
        (256, FORWARD),
        ("fp16_s16816gemm@60", "scaler.step"),
        ("nll_loss_backward:2", BACKWARD),
    ),
    ("hf_trainer", (96, TRAIN), ("nll_loss_forward@3", TRAIN), ("nll_loss_backward:2", TRAIN)),
    (
        "lightning_classifier",
        (30_000, FORWARD),
        ("nll_loss_forward@3", ITEM),
        ("gemm:2", FORWARD),
    ),
    ("convnet", (512, FORWARD), ("wgrad@8", ITEM), ("dgrad:7", BACKWARD)),
    ("compiled", (40_000, FORWARD), ("triton_@12", ITEM), ("triton_:2", FORWARD)),
    ("cuda_graph", (40_000, FORWARD), ("Gelu@20", ITEM), ("cuGraphLaunch:3", "replay")),
    # The GPU goes on behind a collective, so a fault shows at whichever call comes next.
    (
        "ddp",
        (40_000, FORWARD),
        ("Gelu@20", "backward|step|all_reduce|item"),
        ("GeluBackward:6", BACKWARD),
    ),
]
SAMPLES = [
    *(Sample(*row, release) for release in (OLDEST_TORCH, NEWEST_TORCH) for row in TORCH_SAMPLES),
    Sample(
        "jax_step",
        (60_000, "float"),
        ("fusion@9", "float|train_step"),
        ("cuGraphLaunch:3", "train_step"),
    ),
]
each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda s: f"{s.framework}-{s.name}")


@pytest.fixture
def gpu(request, run_folder):
    caches = {"TORCHINDUCTOR_CACHE_DIR": run_folder / "compiled", "TRITON_HOME": run_folder}
    return {
        **simulated(gpus=2 if "ddp" in request.node.name else 1),
        **caches,
        "TORCHINDUCTOR_COMPILE_THREADS": 1,
    }


def diagnose(command, env, expected):
    done = supervised(*command, env=env, timeout=600)
    assert done.returncode != 0, done.stderr
    report = analyze()
    assert cause(report) == expected, done.stderr
    return report, flat(done.stderr[done.stderr.index("\ncutriage: ") :])


def assert_is_at(report, shown, script, pattern):
    """The innermost frame of the user's own code is such a line of the script, and is shown."""
    stack = report["diagnoses"][0]["stack"]
    own = next(each for each in stack if each["language"] == "python" and not each["kind"])
    assert own["file"] == str(script)
    line = script.read_text().splitlines()[own["line"] - 1]
    assert re.search(pattern, line), line
    assert f"{script.name}:{own['line']}" in shown


def without_chance(text):
    """Times and pids differ. So do losses, which here are whatever lay in memory."""
    text = re.sub(r" *[\d.]+(it/s|s/it)", " 0it/s", text)  # tqdm pads a rate, and inverts a low one
    return re.sub(r"-?\d[\d.e+-]*", "0", text)


@each_sample
def test_a_healthy_sample_prints_what_it_prints_bare(sample, gpu):
    bare = execute(*sample.command(), env=gpu, timeout=600)
    assert bare.returncode == 0, bare.stderr
    assert len(re.findall(r"^step \d loss|^\{'loss'", bare.stdout, re.MULTILINE)) == 6
    done = supervised(*sample.command(), env=gpu, timeout=600)
    assert done.returncode == 0, done.stderr
    assert without_chance(done.stdout) == without_chance(bare.stdout)
    assert "cutriage" not in done.stderr.replace("/cutriage/", "")
    # A warm cache of compiled kernels has fewer warnings.
    lines = [set(without_chance(each.stderr).splitlines()) for each in (done, bare)]
    assert lines[0] <= lines[1]
    report = analyze()
    assert (report["failed"], report["diagnoses"]) == (False, [])
    assert max(process["launches"] for process in report["processes"]) >= 6


@each_sample
def test_too_large_a_batch_is_capacity_at_the_users_line(sample, gpu):
    batch, line = sample.too_large_batch
    command = sample.command("--batch-size", batch, "--steps", 1)
    report, shown = diagnose(command, gpu, "gpu-oom.capacity")
    assert_is_at(report, shown, sample.script, line)
    option = "the batch size" if sample.framework == "jax" else "--batch-size"
    assert f"Lower {option} from {batch}" in shown


@each_sample
def test_a_bad_kernel_is_among_those_listed_at_the_users_line(sample, gpu):
    kernel, line = sample.bad_kernel
    if sample.name == "compiled":
        # With a cold cache, Inductor's autotuner may make the launch that is to fault.
        assert execute(*sample.command(), env=gpu, timeout=600).returncode == 0
    env = {**gpu, "CUDASIM_BAD_KERNEL": f"700:{kernel}"}
    report, shown = diagnose(sample.command(), env, "kernel.illegal-address")
    assert_is_at(report, shown, sample.script, line)
    kernels = failed_process(report)["pending_kernels"]
    assert all(each["name"] not in (None, "(a CUDA graph)") for each in kernels)
    bad = next(each for each in kernels if kernel.split("@")[0] in each["name"])
    assert bad["in_graph"] == (sample.name in ("cuda_graph", "jax_step"))
    assert ("NO_CUDA_MEMORY_CACHING" in shown) == (sample.name not in ("cuda_graph", "jax_step"))


@each_sample
def test_a_faulting_profiler_is_blamed_at_the_users_line(sample, gpu):
    call, line = sample.profiler_fault
    env = {**gpu, **PROFILER, "CUDASIM_PROFILER_FAULT": call}
    report, shown = diagnose(sample.command(), env, "profiler.crash")
    assert_is_at(report, shown, sample.script, line)
    assert f"({sample.script.name}:" in report["diagnoses"][0]["summary"]


def test_trainer_on_two_gpus_is_data_parallel_in_one_process_and_as_silent():
    command = [frameworks.python(), ROOT / "samples/training/hf_trainer.py"]
    done = supervised(*command, env=simulated(gpus=2), timeout=600)
    assert (done.returncode, "cutriage: " in done.stderr) == (0, False), done.stderr
    (process,) = [each for each in analyze()["processes"] if each["devices"]]
    assert [device["index"] for device in process["devices"]] == [0, 1]


@pytest.mark.parametrize("release", [OLDEST_TORCH, NEWEST_TORCH])
def test_a_triton_kernel_with_too_large_a_grid_is_a_refused_launch(release, gpu):
    script = Path("fill.py").resolve()
    script.write_text(
        "import torch, triton, triton.language as tl\n"
        "@triton.jit\n"
        "def fill_rows(values):\n"
        "    tl.store(values + tl.program_id(1), 1.0)\n"
        "fill_rows[(1, 70000)](torch.empty(70000, device='cuda'))\n"
    )
    report, shown = diagnose([frameworks.python(release), script], gpu, "kernel.launch-config")
    assert "refused to launch fill_rows" in shown
    assert_is_at(report, shown, script, "70000")
    assert cause(analyze(next(Path("out").glob("*/stderr.log")))) == "kernel.launch-config"


def test_reading_a_value_during_a_capture_is_named(gpu):
    script = Path("capture.py").resolve()
    script.write_text(
        "import torch\n"
        "values = torch.ones(8, device='cuda')\n"
        "with torch.cuda.graph(torch.cuda.CUDAGraph()):\n"
        "    torch.cuda.current_stream().synchronize()\n"
    )
    report, shown = diagnose([frameworks.python(), script], gpu, "kernel.graph-capture")
    assert "cudaStreamSynchronize is not allowed while a CUDA graph is being captured" in shown
    assert_is_at(report, shown, script, "synchronize")


def run_jax(source, env, expected):
    command = [frameworks.python("jax"), "-c", f"import jax.numpy as jnp\n{source}"]
    return diagnose(command, env, expected)


@pytest.mark.parametrize(
    ("fraction", "expected"),
    [
        ({}, "gpu-oom.capacity"),
        ({"XLA_CLIENT_MEM_FRACTION": 0.75}, "gpu-oom.capacity"),
        ({"XLA_PYTHON_CLIENT_MEM_FRACTION": 0.3}, "gpu-oom.pool-limit"),
    ],
    ids=["growing", "fixed", "capped"],
)
def test_a_full_jax_pool_is_a_cap_only_where_the_user_made_it_small(fraction, expected):
    source = "kept = [jnp.empty(1 << 28).block_until_ready() for _ in range(17)]"
    report, shown = run_jax(source, {**simulated(memory_mib=16384), **fraction}, expected)
    said = words(report["diagnoses"][0])
    assert (next(iter(fraction), "XLA_CLIENT_MEM_FRACTION") in said) == bool(fraction)
    assert ("JAX's pool is full" in said) == (expected == "gpu-oom.capacity")
    assert not re.search("PyTorch|torch|page file|TF_", shown)


def test_jax_on_the_cpu_runs_out_of_host_memory():
    source = "jnp.ones((1 << 24, 1 << 24)).block_until_ready()"
    _, shown = run_jax(source, {"JAX_PLATFORMS": "cpu"}, "host-oom.alloc-failed")
    assert "Host memory ran out for a request of" in shown
    assert "GPU" not in shown


CRASH_WITH_OWN_POOL = """
import ctypes, os, torch
values = torch.ones(8, device="cuda")
def crash_with_own_pool():
    if torch.cuda.get_allocator_backend() == "native" and torch.cuda.memory_reserved() > 0:
        ctypes.string_at(0)
{before}
graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    doubled = values * 2
graph.replay()
{after}
"""


@pytest.mark.parametrize("crashes", ["before", "after"])
def test_the_pool_of_a_job_that_captures_graphs_is_tested_with_one_that_can_be_captured(crashes):
    source = CRASH_WITH_OWN_POOL.format(
        **{"before": "", "after": "", crashes: "crash_with_own_pool()"}
    )
    runs = 2 if crashes == "after" else 4
    report = confirm("--max-runs", runs, "--", frameworks.python(), "-c", source, env=simulated())
    tried = {each["change"]: each for each in report["experiments"] if each["runs"]}
    other_pool = tried["PYTORCH_CUDA_ALLOC_CONF=backend:cudaMallocAsync"]
    assert (other_pool["runs"], other_pool["failures"]) == (1, 0)
    assert "another way" not in str(other_pool)
    assert ("PYTORCH_NO_CUDA_MEMORY_CACHING=1" in tried) == (crashes == "before")


def test_the_pool_is_left_alone_under_the_graphs_of_torch_compile(gpu):
    source = (
        "import ctypes, torch\n"
        "step = torch.compile(lambda values: values.sin() + 1, mode='reduce-overhead')\n"
        "for _ in range(3): step(torch.ones(8, device='cuda'))\n"
        "ctypes.string_at(0)"
    )
    done = cutriage(
        "confirm", "--max-runs", 1, "--", frameworks.python(), "-c", source, env=gpu, timeout=600
    )
    assert "work only with PyTorch's own pool" in flat(done.stdout)
    assert "PYTORCH_" not in done.stdout
