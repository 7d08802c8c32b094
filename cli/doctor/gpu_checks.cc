#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "cli/doctor/checks.h"
#include "cli/doctor/trial.h"
#include "cli/python.h"
#include "injector/cupti/back_end.h"
#include "lib/os/environment.h"
#include "supervisor/gpu/gpu_watch.h"
#include "supervisor/gpu/holders.h"
#include "supervisor/launch/preload.h"

namespace cutriage::cli {
namespace {

namespace fs = std::filesystem;
namespace cupti = injector::cupti;
using Status = Check::Status;

void add_to_list(std::string& list, const std::string& item) {
  list += (list.empty() ? "" : ", ") + item;
}

void* function_of_loaded_cupti(const char* name) {
  std::string path;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* found) {
        if (std::strstr(module->dlpi_name, "libcupti.") != nullptr)
          *static_cast<std::string*>(found) = module->dlpi_name;
        return 0;
      },
      &path);
  void* library = path.empty() ? nullptr : dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr ? dlsym(library, name) : nullptr;
}

constexpr const char* without_cuda = "started without CUDA";

// The result of its start, as a number, or else `without_cuda`.
std::string start_back_end(const fs::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto* back_end = static_cast<const cupti::BackEnd*>(
      library != nullptr ? dlsym(library, cupti::back_end_symbol) : nullptr);
  if (back_end == nullptr) return dlerror();
  // In a job it starts after the first call into CUDA.
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* init = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
  const bool has_cuda = init != nullptr && reinterpret_cast<int (*)(unsigned)>(init)(0) == 0;
  static constexpr cupti::Listener listener{
      .find_loaded = function_of_loaded_cupti,
      .launched = [](const void*, const char*, const void*, std::uint32_t) {},
      .failed = [](const char*, int) {},
      .finished = [](std::uint32_t) {}};
  const int result = back_end->start(&listener);
  return result == 0 && !has_cuda ? without_cuda : std::to_string(result);
}

std::string attached_profilers() {
  std::string attached;
  for (const char* name :
       {"CUDA_INJECTION64_PATH", "NVPROF_ID", "NSYS_PROFILING_SESSION_ID",
        "NV_COMPUTE_PROFILER_PERFWORKS_DIR", "NV_SANITIZER_INJECTION_PORT_BASE"}) {
    if (!os::variable(name).empty()) add_to_list(attached, name + ("=" + os::variable(name)));
  }
  const std::string preload = os::variable("LD_PRELOAD");
  constexpr std::array signs{"cupti", "njection", "nvbit", "cuinj"};
  if (std::ranges::any_of(signs,
                          [&](auto sign) { return preload.find(sign) != std::string::npos; }))
    add_to_list(attached, "LD_PRELOAD=" + preload);
  return attached;
}

}  // namespace

Check check_nvml() {
  const std::string loss = " Reports will not name other processes on a GPU.";
  supervisor::GpuWatch watch({}, "");
  const std::vector<recording::GpuSample> looks =
      watch.wait_for_look(std::chrono::seconds(10)).looks;
  if (looks.empty()) {
    return {Status::no, "libnvidia-ml.so.1 cannot be loaded." + loss,
            "It comes with NVIDIA's driver. Start a container with --gpus all, or Apptainer with "
            "--nv. On a cluster, try again on a node that has GPUs."};
  }
  const recording::GpuSample& look = looks.back();
  if (look.ended_ns == 0) {
    return {Status::no, "It did not answer within 10 s." + loss,
            "A GPU or its driver may be stuck. See whether nvidia-smi answers, and look for an Xid "
            "in dmesg."};
  }
  if (!look.problem.empty()) {
    return {
        Status::no, "It cannot start: " + look.problem + "." + loss,
        "See what nvidia-smi says. After an upgrade of the driver, the machine needs a restart."};
  }
  if (look.gpus.empty()) {
    return {Status::no, "It answers, and shows no GPU.",
            "Ask your scheduler or container for one, as with --gpus."};
  }
  const std::string finding = "It shows " + std::to_string(look.gpus.size()) +
                              (look.gpus.size() == 1 ? " GPU: " : " GPUs, the first of them ") +
                              look.gpus.front().model + ".";
  const bool has_strangers = std::ranges::any_of(look.gpus, [](const recording::Gpu& gpu) {
    return !std::ranges::all_of(gpu.holders, &recording::GpuHolder::identified);
  });
  if (!has_strangers) return {Status::ok, finding};
  return {Status::limited, finding + " Some of their processes cannot be seen from here.",
          "In a container, --pid=host lets reports name them."};
}

Check check_cupti() {
  const std::string scope = " Only --cupti needs it.";
  const fs::path file =
      fs::canonical(supervisor::injector_path()).parent_path() / cupti::back_end_file;
  if (!fs::exists(file)) {
    return {Status::no, "This cutriage was built without its CUPTI back end." + scope,
            "Use the wheel or the tarball, or build it where there is a CUDA toolkit."};
  }
  if (!attached_profilers().empty()) {
    return {Status::no, "It has room for one client, and a profiler is attached." + scope,
            "Run without that profiler."};
  }
  const std::string result =
      in_child([&](int /*output*/) { return start_back_end(file); }).value_or("no answer");
  if (result == "0") return {Status::ok, "The back end starts, so --cupti will work."};
  if (result == without_cuda) {
    return {Status::limited, "The back end starts, but CUDA does not, so --cupti is untried.",
            "Try again where the job will run, with a GPU that CUDA_VISIBLE_DEVICES lets it see."};
  }
  if (result == std::to_string(cupti::BackEnd::no_cupti)) {
    return {Status::limited,
            "libcupti cannot be loaded. --cupti will work only in a job that loads its own, as "
            "PyTorch does.",
            "Put the folder of the toolkit's libcupti in LD_LIBRARY_PATH."};
  }
  const bool is_code =
      !result.empty() && result.find_first_not_of("0123456789") == std::string::npos;
  return {Status::no,
          (is_code ? "It refused the back end, with error " + result
                   : "The back end did not start: " + (result.empty() ? "it crashed" : result)) +
              "." + scope,
          "It needs a GPU with a driver that fits this libcupti, and no other profiler."};
}

Check check_profilers() {
  if (const std::string attached = attached_profilers(); !attached.empty()) {
    return {Status::limited,
            "One attaches to every CUDA job, through " + attached +
                ". It can cause crashes, and keeps other profilers out.",
            "Unless you mean to profile, unset that, or leave the profiler's shell."};
  }
  std::string tools;
  for (const char* tool : {"nsys", "ncu", "nvprof", "compute-sanitizer", "cuda-gdb"}) {
    if (!find_on_path(tool).empty()) add_to_list(tools, tool);
  }
  const std::string finding =
      "None is attached." + (tools.empty() ? "" : " On the PATH: " + tools + ".");
  if (!supervisor::are_counters_restricted()) return {Status::ok, finding};
  return {Status::limited,
          finding + " The driver keeps the GPU's counters for administrators, so ncu will fail.",
          "Ask the administrator for the driver option NVreg_RestrictProfilingToAdminUsers=0."};
}

}  // namespace cutriage::cli
