#include "supervisor/job_folder.h"

#include <fmt/chrono.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>

#include "recording/files.h"

namespace cutriage::supervisor {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view default_run_folder = "cutriage-runs";

// Containers can share a host name and a pid, and no lock works on every shared file system. So a
// name is claimed by creating it.
fs::path create_private(const fs::path& run_folder, const std::string& name) {
  std::error_code error;
  fs::create_directories(run_folder, error);
  for (int attempt = 1; !error; ++attempt) {
    const fs::path path = run_folder / (attempt == 1 ? name : fmt::format("{}.{}", name, attempt));
    if (mkdir(path.c_str(), 0700) == 0) return path;
    if (errno != EEXIST) error.assign(errno, std::generic_category());
  }
  throw std::system_error(error, "cannot write to " + run_folder.string());
}

std::string new_name() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("{:%Y%m%d-%H%M%S}-{}-{}", local, host_name(), getpid());
}

}  // namespace

JobFolder::JobFolder(const std::optional<fs::path>& run_folder)
    : name_(new_name()),
      path_(run_folder ? create_private(*run_folder, name_)
                       : create_private(temporary_files(), "cutriage-" + name_)),
      temporary_(!run_folder) {}

void JobFolder::keep() {
  if (!temporary_) return;
  fs::path kept;
  try {
    kept = create_private(default_run_folder, name_);
    fs::copy(path_, kept);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove_all(kept, ignored);
    return;
  }
  remove();
  path_ = kept;
  temporary_ = false;
}

void JobFolder::remove_if_temporary() {
  if (temporary_) remove();
}

void JobFolder::remove() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string host_name() {
  utsname machine{};
  uname(&machine);
  return machine.nodename;
}

fs::path temporary_files() {
  const char* chosen = std::getenv("TMPDIR");
  std::error_code ignored;
  return chosen != nullptr && fs::is_directory(chosen, ignored) && access(chosen, W_OK) == 0
             ? fs::absolute(chosen)
             : "/tmp";
}

}  // namespace cutriage::supervisor
