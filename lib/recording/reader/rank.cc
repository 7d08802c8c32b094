#include "lib/recording/reader/rank.h"

#include <array>

#include "lib/text/strings.h"

namespace cutriage::recording {
namespace {

struct Launcher {
  const char* name;
  const char* sign;  // a variable that must be set too
  const char* rank;
  const char* count;
  const char* local_rank;
  const char* local_count;
};

// Innermost first. DeepSpeed, Accelerate and Kubeflow set torchrun's RANK and WORLD_SIZE.
constexpr auto launchers = std::to_array<Launcher>({
    {"torchrun", "TORCHELASTIC_RESTART_COUNT", "RANK", "WORLD_SIZE", "LOCAL_RANK",
     "LOCAL_WORLD_SIZE"},
    {"torch", "RANK", "RANK", "WORLD_SIZE", "LOCAL_RANK", "LOCAL_SIZE"},
    {"horovod", "HOROVOD_RANK", "HOROVOD_RANK", "HOROVOD_SIZE", "HOROVOD_LOCAL_RANK",
     "HOROVOD_LOCAL_SIZE"},
    {"openmpi", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"mpi", "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
    // A batch script has SLURM_PROCID too, and is no rank. Only srun's tasks have a step.
    {"slurm", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID", ""},
    {"mpi", "PMI_RANK", "PMI_RANK", "PMI_SIZE", "", ""},
    {"kubernetes", "JOB_COMPLETION_INDEX", "JOB_COMPLETION_INDEX", "WORLD_SIZE", "", ""},
});

}  // namespace

std::string value_of(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found != variables.end() ? found->second : "";
}

std::optional<int> parse_rank(std::string_view text) {
  const std::uint64_t number = whole_number(text).value_or(most_ranks);
  return number < most_ranks ? std::optional(static_cast<int>(number)) : std::nullopt;
}

std::optional<Rank> rank_of(const Variables& variables) {
  const auto number_in = [&](const char* name) { return parse_rank(value_of(variables, name)); };
  for (const Launcher& launcher : launchers) {
    const std::optional<int> number = number_in(launcher.rank);
    if (!number || !variables.contains(launcher.sign)) continue;
    return Rank{launcher.name, *number, number_in(launcher.count).value_or(0),
                number_in(launcher.local_rank), number_in(launcher.local_count).value_or(0)};
  }
  return std::nullopt;
}

std::optional<int> restarts_of(const Variables& variables) {
  return parse_rank(value_of(variables, "TORCHELASTIC_RESTART_COUNT"));
}

}  // namespace cutriage::recording
