#include "supervisor/gpu/core_dumps.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>

#include "lib/recording/format/job_files.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {

// Global memory would make the dump as large as the GPU. With skip_abort, a job is reported to run
// on after an illegal access and never learn of it, so that flag goes even if it is the user's.
void ask_for_gpu_cores(const std::filesystem::path& folder) {
  constexpr const char* flags_variable = "CUDA_COREDUMP_GENERATION_FLAGS";
  const std::filesystem::path file =
      folder / fmt::format("{}%p{}", recording::gpu_core_prefix, recording::gpu_core_suffix);
  setenv("CUDA_ENABLE_COREDUMP_ON_EXCEPTION", "1", 1);
  setenv("CUDA_COREDUMP_FILE", file.c_str(), 1);
  const char* given = std::getenv(flags_variable);
  std::vector<std::string_view> flags = split(given != nullptr ? given : "skip_global_memory", ',');
  std::erase_if(flags, [](std::string_view flag) { return contains(flag, "skip_abort"); });
  setenv(flags_variable, fmt::format("{}", fmt::join(flags, ",")).c_str(), 1);
}

}  // namespace cutriage::supervisor
