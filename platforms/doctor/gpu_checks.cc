#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "injector/cupti/back_end.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/text/strings.h"
#include "platforms/doctor/checks.h"
#include "supervisor/gpu/gpu_watch.h"
#include "supervisor/gpu/holders.h"
#include "supervisor/launch/preload.h"

namespace cutriage::doctor {
namespace {

namespace cupti = injector::cupti;
using Status = Check::Status;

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

// The code that the back end's start() returns, or `without_cuda`, or the loader's error.
std::string start_back_end(const fs::path& file) {
  void* library = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  const auto* back_end = static_cast<const cupti::BackEnd*>(
      library != nullptr ? dlsym(library, cupti::back_end_symbol) : nullptr);
  if (back_end == nullptr) return dlerror();
  // In a job, the back end starts after the first call into CUDA.
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
  void* init = driver != nullptr ? dlsym(driver, "cuInit") : nullptr;
  const bool has_cuda = init != nullptr && reinterpret_cast<int (*)(unsigned)>(init)(0) == 0;
  static constexpr cupti::Listener listener{
      .find_loaded = function_of_loaded_cupti,
      .launched = [](const void*, const char*, const void*, std::uint32_t) {},
      .failed = [](const char*, int) {},
      .finished = [](std::uint32_t) {}};
  const int result = back_end->start(&listener);
  return result == 0 && !has_cuda ? without_cuda : fmt::to_string(result);
}

std::string attached_profilers() {
  std::vector<std::string> attached;
  for (const char* name :
       {"CUDA_INJECTION64_PATH", "NVPROF_ID", "NSYS_PROFILING_SESSION_ID",
        "NV_COMPUTE_PROFILER_PERFWORKS_DIR", "NV_SANITIZER_INJECTION_PORT_BASE"}) {
    if (!os::variable(name).empty()) attached.emplace_back(name + ("=" + os::variable(name)));
  }
  const std::string preload = os::variable("LD_PRELOAD");
  constexpr std::array signs{"cupti", "njection", "nvbit", "cuinj"};
  if (std::ranges::any_of(signs, [&](auto sign) { return contains(preload, sign); }))
    attached.emplace_back("LD_PRELOAD=" + preload);
  return join(attached, ", ");
}

}  // namespace

Check check_nvml() {
  const std::string loss = " Reports will not name other processes on a GPU.";
  supervisor::GpuWatch watch({}, "");
  const std::vector<recording::GpuSample> samples =
      watch.wait_for_sample(std::chrono::seconds(10)).looks;
  if (samples.empty()) {
    return {Status::no, "libnvidia-ml.so.1 cannot be loaded." + loss,
            "It comes with NVIDIA's driver. Start a container with --gpus all, or Apptainer with "
            "--nv. On a cluster, try again on a node that has GPUs."};
  }
  const recording::GpuSample& sample = samples.back();
  if (sample.ended_ns == 0) {
    return {Status::no, "NVML did not answer within 10 s." + loss,
            "A GPU or its driver may be stuck. See whether nvidia-smi answers, and look for an Xid "
            "in dmesg."};
  }
  if (!sample.problem.empty()) {
    return {
        Status::no, "NVML cannot start: " + sample.problem + "." + loss,
        "See what nvidia-smi says. After an upgrade of the driver, the machine needs a restart."};
  }
  if (sample.gpus.empty()) {
    return {Status::no, "NVML works, but shows no GPU.",
            "Ask your scheduler or container for a GPU, as with --gpus."};
  }
  const std::string finding =
      fmt::format("NVML shows {}{} {}.", counted(sample.gpus.size(), "GPU"),
                  sample.gpus.size() == 1 ? ":" : ", the first of them", sample.gpus.front().model);
  const bool has_unseen_processes = std::ranges::any_of(sample.gpus, [](const recording::Gpu& gpu) {
    return !std::ranges::all_of(gpu.holders, &recording::GpuHolder::identified);
  });
  if (!has_unseen_processes) return {Status::ok, finding};
  return {Status::limited, finding + " Some processes on a GPU are hidden from here.",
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
    return {Status::no, "CUPTI allows only one client, and a profiler is attached." + scope,
            "Run without that profiler."};
  }
  const std::string result =
      in_child([&](int /*output*/) { return start_back_end(file); }).value_or("no answer");
  if (result == "0") return {Status::ok, "The back end starts, so --cupti will work."};
  if (result == without_cuda) {
    return {Status::limited, "The back end starts, but CUDA does not, so --cupti is untried.",
            "Try again where the job will run, with a GPU that CUDA_VISIBLE_DEVICES lets it see."};
  }
  if (result == fmt::to_string(cupti::BackEnd::no_cupti)) {
    return {Status::limited,
            "libcupti cannot be loaded. --cupti will work only in a job that loads its own, as "
            "PyTorch does.",
            "Put the folder of the toolkit's libcupti in LD_LIBRARY_PATH."};
  }
  return {Status::no,
          (whole_number(result)
               ? "CUPTI refused the back end, with error " + result
               : "The back end did not start: " + (result.empty() ? "it crashed" : result)) +
              "." + scope,
          "CUPTI needs a GPU with a driver that matches this libcupti, and no other profiler."};
}

Check check_profilers() {
  if (const std::string attached = attached_profilers(); !attached.empty()) {
    return {Status::limited,
            "A profiler attaches to every CUDA job, through " + attached +
                ". It can cause crashes, and keeps other profilers out.",
            "Unless you mean to profile, unset that variable, or leave the profiler's shell."};
  }
  std::vector<std::string> tools;
  for (const char* tool : {"nsys", "ncu", "nvprof", "compute-sanitizer", "cuda-gdb"}) {
    if (!os::find_program(tool).empty()) tools.emplace_back(tool);
  }
  const std::string finding = "No profiler is attached." +
                              (tools.empty() ? "" : " On the PATH: " + join(tools, ", ") + ".");
  if (!supervisor::are_counters_restricted()) return {Status::ok, finding};
  return {Status::limited,
          finding + " Only administrators may read the GPU's counters, so ncu will fail.",
          "Ask the administrator for the driver option NVreg_RestrictProfilingToAdminUsers=0."};
}

}  // namespace cutriage::doctor
