#include "cli/examples.h"

#include <array>

namespace cutriage::cli {
namespace {

struct Example {
  std::string_view command;
  std::string_view line;
};

// clang-format off
constexpr auto examples = std::to_array<Example>({
    {"cutriage", "cutriage run -- python train.py"},
    {"cutriage", "cutriage analyze train.log"},
    {"cutriage", "cutriage confirm -- nvprof python train.py"},
    {"cutriage", "cutriage run --help"},
    {"cutriage run", "cutriage run -- python train.py"},
    {"cutriage run", "cutriage run --hang-timeout 10m -- torchrun --nproc-per-node 8 train.py"},
    {"cutriage run", "srun cutriage run --out runs -- python train.py"},
    {"cutriage run", "cutriage run --summary-file /dev/termination-log --retry-exit-code 75 -- python train.py"},
    {"cutriage analyze", "cutriage analyze"},
    {"cutriage analyze", "cutriage analyze train.log"},
    {"cutriage analyze", "cutriage analyze --format html -o report.html cutriage-runs"},
    {"cutriage analyze", "cutriage analyze --fact device.memory=32GiB slurm-4711.out"},
    {"cutriage analyze", "cutriage analyze --slurm 4711"},
    {"cutriage analyze", "kubectl logs trainer-0 | cutriage analyze -"},
    {"cutriage confirm", "cutriage confirm --dry-run -- nvprof python train.py"},
    {"cutriage confirm", "cutriage confirm --try NCCL_P2P_DISABLE=1 -- python train.py"},
    {"cutriage confirm", "cutriage confirm --try '--workers 8 => --workers 0' -- python train.py --workers 8"},
    {"cutriage triage", "cutriage triage runs logs ci-logs.zip junit.xml"},
    {"cutriage triage", "cutriage triage --known known-failures.yaml --update-known runs"},
    {"cutriage triage", "cutriage triage --known known-failures.yaml --also junit=triage.xml runs"},
    {"cutriage should-retry", "cutriage should-retry runs && sbatch train.sh"},
    {"cutriage compare", "cutriage compare good-run bad-run"},
    {"cutriage compare", "cutriage compare --format markdown monday.log tuesday.log"},
    {"cutriage dump", "cutriage dump 4711"},
    {"cutriage dump", "cutriage dump --format html -o stacks.html 4711"},
    {"cutriage rules", "cutriage rules list"},
    {"cutriage rules", "cutriage rules show gpu-oom"},
    {"cutriage rules list", "cutriage rules list --format markdown"},
    {"cutriage rules show", "cutriage rules show gpu-oom"},
    {"cutriage rules show", "cutriage rules show gpu-oom.fragmentation"},
    {"cutriage rules check", "cutriage rules check --rules my-rules"},
    {"cutriage kernel", "cutriage kernel install"},
    {"cutriage kernel", "cutriage kernel remove"},
    {"cutriage kernel install", "cutriage kernel install"},
    {"cutriage kernel install", "cutriage kernel install --python .venv/bin/python --display-name 'Training (cutriage)'"},
    {"cutriage kernel remove", "cutriage kernel remove"},
    {"cutriage kernel remove", "cutriage kernel remove --name cutriage-train"},
    {"cutriage clean", "cutriage clean --older-than 30d --dry-run"},
    {"cutriage clean", "cutriage clean --older-than 12h /data/runs"},
    {"cutriage doctor", "cutriage doctor"},
    {"cutriage doctor", "srun --gpus 1 cutriage doctor --python .venv/bin/python"},
    {"cutriage preload-path", "LD_PRELOAD=$(cutriage preload-path) CUTRIAGE_OUT=runs python train.py"},
});
// clang-format on

}  // namespace

std::string examples_of(std::string_view command) {
  std::string text = "Examples:";
  for (const Example& example : examples) {
    if (example.command == command) text.append("\n  ").append(example.line);
  }
  return text;
}

}  // namespace cutriage::cli
