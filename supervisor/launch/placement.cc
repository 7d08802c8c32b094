#include "supervisor/launch/placement.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

using recording::parse_rank;
using recording::Placement;
using recording::value_of;
using recording::Variables;
using Words = std::vector<std::string>;

constexpr std::size_t longest_name = 120;

// A launcher that is started once on each node.
struct NodeLauncher {
  const char* name;
  const char* module;  // as python -m has it
  const char* count;
  const char* number;
  const char* address;
  const char* port;
};

constexpr auto node_launchers = std::to_array<NodeLauncher>({
    {"torchrun", "torch.distributed.", "nnodes", "node_rank", "master_addr", "master_port"},
    {"deepspeed", "deepspeed.launcher.", "num_nodes", "node_rank", "master_addr", "master_port"},
    {"accelerate", "accelerate.commands.", "num_machines", "machine_rank", "main_process_ip",
     "main_process_port"},
});

const NodeLauncher* node_launcher_in(const Words& command) {
  const auto* found = std::ranges::find_if(node_launchers, [&](const NodeLauncher& launcher) {
    return std::ranges::any_of(command, [&](const std::string& word) {
      return word.substr(word.rfind('/') + 1) == launcher.name || word.starts_with(launcher.module);
    });
  });
  return found != node_launchers.end() ? found : nullptr;
}

// `name` has underscores, which dashes may stand for. torchrun also takes PET_NAME.
std::string option(const Words& command, const Variables& variables, const std::string& name) {
  for (auto word = command.begin(); word != command.end(); ++word) {
    const std::size_t equals = word->find('=');
    if (replace_all(word->substr(0, equals), "-", "_") != "__" + name) continue;
    if (equals != std::string::npos) return word->substr(equals + 1);
    return word + 1 != command.end() ? *(word + 1) : "";
  }
  return value_of(variables, "PET_" + upper_case(name));
}

// A valid file name, whatever the variables hold.
std::string name_from(Words words) {
  std::erase(words, "");
  std::string name = join(words, "-");
  const auto is_odd = [](unsigned char each) { return std::isalnum(each) == 0 && each != '.'; };
  std::ranges::replace_if(name, is_odd, '-');
  if (name.starts_with('.') || name.starts_with('-')) name.insert(0, "job");
  return name.substr(0, longest_name);
}

std::string job_of_ranks(const recording::Rank& rank, const Variables& variables,
                         const std::string& host) {
  const auto get = [&](const char* name) { return value_of(variables, name); };
  Words id{get("MASTER_ADDR"), get("MASTER_PORT")};
  if (rank.launcher == "torchrun") {
    if (const std::string run = get("TORCHELASTIC_RUN_ID"); !run.empty() && run != "none")
      id = {run};
  } else if (rank.launcher == "openmpi") {
    id = {get("PMIX_NAMESPACE").empty() ? get("OMPI_MCA_ess_base_jobid") : get("PMIX_NAMESPACE")};
  } else if (rank.launcher == "horovod") {
    id = {get("HOROVOD_GLOO_RENDEZVOUS_PORT")};
  } else if (rank.launcher == "mpi") {
    id = {get("PMI_JOBID"), get("PMI_KVSNAME")};
  } else if (rank.launcher == "kubernetes") {
    id = {host.substr(0, host.rfind('-'))};  // an Indexed Job's pods are named JOB-INDEX
  }
  id.insert(id.begin(), {rank.launcher, get("SLURM_JOB_ID")});
  if (rank.count != 0) id.push_back(fmt::format("x{}", rank.count));
  return name_from(id);
}

// A script may copy srun's numbers into RANK and WORLD_SIZE.
bool is_task_of_srun(const recording::Rank& rank, const Variables& variables) {
  if (rank.launcher == "torchrun" || variables.contains("MPI_LOCALRANKID") ||
      variables.contains("OMPI_COMM_WORLD_RANK")) {
    return false;
  }
  return parse_rank(value_of(variables, "SLURM_PROCID")) == rank.number &&
         parse_rank(value_of(variables, "SLURM_STEP_NUM_TASKS")) == rank.count;
}

void place_in_step(const Variables& variables, Placement& placement) {
  const auto get = [&](const char* name) { return value_of(variables, name); };
  placement.job = name_from({"slurm", get("SLURM_JOB_ID") + "." + get("SLURM_STEP_ID")});
  placement.local_number = parse_rank(get("SLURM_LOCALID")).value_or(-1);
  placement.nodes = get("SLURM_STEP_NODELIST");
  // Like "8(x3),4". The first count holds for all but the last nodes, which get the rest.
  const std::string tasks = get("SLURM_STEP_TASKS_PER_NODE");
  placement.local_count = parse_rank(tasks.substr(0, tasks.find_first_of("(,"))).value_or(0);
}

Placement place_as_rank(const Variables& variables, const std::string& host) {
  const std::optional<recording::Rank> rank = recording::rank_of(variables);
  if (!rank) return {};
  Placement placement{.launcher = rank->launcher,
                      .number = rank->number,
                      .count = rank->count,
                      .local_number = rank->local_number.value_or(-1),
                      .local_count = rank->local_count};
  if (rank->count < 2 && rank->launcher != "kubernetes") return placement;
  placement.job = job_of_ranks(*rank, variables, host);
  if (is_task_of_srun(*rank, variables)) place_in_step(variables, placement);
  return placement;
}

void place_as_node(const NodeLauncher& launcher, const Words& command, const Variables& variables,
                   Placement& placement) {
  const auto get = [&](const char* name) { return option(command, variables, name); };
  placement.starts_ranks = true;
  // An elastic job has "MIN:MAX".
  const std::string nodes = get(launcher.count);
  const int most = parse_rank(nodes.substr(nodes.find(':') + 1)).value_or(0);
  const int least = parse_rank(nodes.substr(0, nodes.find(':'))).value_or(0);
  if (!placement.job.empty()) {
    // Kubeflow's RANK counts pods, while its WORLD_SIZE may count their ranks.
    if (is_one_of(placement.launcher, {"torch", "kubernetes"})) placement.count = least;
    return;
  }
  if (most < 2) return;
  placement.launcher.clear();
  placement.number = parse_rank(get(launcher.number)).value_or(-1);
  placement.count = least == most ? most : 0;
  const std::string meeting = get("rdzv_id").empty() ? get("rdzv_endpoint") : get("rdzv_id");
  placement.job = meeting.empty()
                      ? name_from({launcher.name, get(launcher.address), get(launcher.port)})
                      : name_from({launcher.name, meeting});
}

// The tasks of an array, and the runs of a job that is requeued, all have the same script.
std::string slurm_suffix(const Variables& variables) {
  const auto task = parse_rank(value_of(variables, "SLURM_ARRAY_TASK_ID"));
  const int restarts = parse_rank(value_of(variables, "SLURM_RESTART_COUNT")).value_or(0);
  return (task ? fmt::format("-task{}", *task) : "") +
         (restarts != 0 ? fmt::format("-restart{}", restarts) : "");
}

}  // namespace

Variables own_variables() {
  Variables variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

Placement placement_of(const Variables& variables, const Words& command, const std::string& host) {
  Placement placement = place_as_rank(variables, host);
  if (const NodeLauncher* launcher = node_launcher_in(command))
    place_as_node(*launcher, command, variables, placement);
  if (const std::string name = value_of(variables, "CUTRIAGE_JOB"); !name.empty())
    placement.job = name_from({name});
  if (!placement.job.empty()) placement.job += slurm_suffix(variables);
  placement.node = value_of(variables, "SLURMD_NODENAME");
  return placement;
}

}  // namespace cutriage::supervisor
