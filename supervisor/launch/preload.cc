#include "supervisor/launch/preload.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include <stdexcept>

#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/preload_path.h"
#include "lib/text/strings.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::supervisor {
namespace {

fs::path find_injector() {
  const fs::path folder = fs::read_symlink("/proc/self/exe").parent_path();
  const fs::path usual = folder.parent_path() / "lib" / recording::injector_name;
  for (const fs::path& candidate : {usual, folder / recording::injector_name}) {
    if (access(candidate.c_str(), R_OK) == 0) return candidate;
  }
  throw std::runtime_error(fmt::format("cannot find {}", usual.string()));
}

// The loader splits LD_PRELOAD on spaces and colons, expands $, and has no quoting.
bool suits_loader(const fs::path& path) {
  return path.native().find_first_of(" :$") == std::string::npos;
}

// The link stays, since processes that outlive the job go on using it.
fs::path link_to(const fs::path& library) {
  const fs::path parent = suits_loader(temporary_files()) ? temporary_files() : "/tmp";
  const fs::path folder =
      parent / fmt::format("cutriage-{}-{:x}", geteuid(), std::hash<std::string>()(library));
  mkdir(folder.c_str(), 0755);
  struct stat status{};
  if (lstat(folder.c_str(), &status) != 0) os::throw_errno("create " + folder.string());
  if (!S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw std::runtime_error(fmt::format("{} is not a private folder of yours", folder.string()));
  }
  const fs::path link = folder / recording::injector_name;
  if (symlink(library.c_str(), link.c_str()) != 0 && errno != EEXIST) {
    os::throw_errno("create " + link.string());
  }
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(library.parent_path(), ignored)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(recording::platform_prefix)) mkdir((folder / name).c_str(), 0755);
  }
  return link;
}

std::string for_glibc_only(const fs::path& library) {
  const auto* platform = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  const std::string stem = library.parent_path() / recording::platform_prefix;
  std::error_code missing;
  if (platform == nullptr || !fs::is_directory(stem + platform, missing)) return library;
  return library.parent_path() / recording::injector_for_glibc;
}

}  // namespace

std::string injector_path() {
  const fs::path library = find_injector();
  return suits_loader(library) ? library : link_to(library);
}

std::vector<std::string> other_preloads() {
  std::vector<std::string> others = split_copy(os::variable("LD_PRELOAD"), ": \t\n\v\f\r");
  std::erase_if(others, [](const std::string& each) {
    return each.empty() || fs::path(each).filename() == recording::injector_name;
  });
  return others;
}

std::string preload_for_job() {
  std::string result = for_glibc_only(injector_path());
  for (const std::string& other : other_preloads()) result += ":" + other;
  return result;
}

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
