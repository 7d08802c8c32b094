#include "supervisor/launch/find_software.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/software.h"
#include "lib/recording/writer/environment.h"
#include "lib/secrets/secrets.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

using recording::Software;

constexpr std::string_view in_version = "0123456789.";

bool is_version(std::string_view text) {
  return !text.empty() && text.front() != '.' &&
         text.find_first_not_of(in_version) == std::string_view::npos;
}

// libcuda.so.550.54 and python3.11 are libcuda.so in 550.54, and python in 3.11.
Software named_like(const std::string& file) {
  if (const std::size_t suffix = file.find(".so"); suffix != std::string::npos) {
    const std::string rest = file.substr(std::min(suffix + 4, file.size()));
    return {"library", file.substr(0, suffix + 3), is_version(rest) ? rest : ""};
  }
  const std::size_t number = file.find_last_not_of(in_version) + 1;
  const std::string rest = file.substr(number);
  if (number == 0 || !is_version(rest) || !contains(rest, ".")) return {"program", file};
  return {"program", file.substr(0, number), rest};
}

// NVIDIA's tools have the version in a folder: nsight-systems/2024.5.1, nsight-compute-2024.3.
std::string version_of_tool(const fs::path& path) {
  std::string version;
  bool is_in_tool = false;
  for (const fs::path& part : path.parent_path()) {
    const std::string folder = part.string();
    is_in_tool = is_in_tool || folder.starts_with("nsight") || folder.starts_with("cuda-");
    const std::string rest = folder.substr(folder.rfind('-') + 1);
    if (is_in_tool && is_version(rest)) version = rest;
  }
  return version;
}

// An upgrade while the job ran must not pass for what it loaded.
bool is_older(const fs::path& path, std::uint64_t time_ns) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 &&
         (status.st_ctim.tv_sec * os::second) + status.st_ctim.tv_nsec < time_ns;
}

Software describe_module(const recording::Module& module, std::uint64_t loaded_by_ns) {
  const fs::path path = module.path;
  Software software = named_like(path.filename());
  std::error_code error;
  if (const fs::path real = fs::canonical(path, error); !error && is_older(real, loaded_by_ns)) {
    const std::string version = named_like(real.filename()).version;
    if (!version.empty()) software.version = version;
    if (software.version.empty()) software.version = version_of_tool(real);
  }
  software.build_id = module.build_id;
  software.path = module.path;
  return software;
}

// Empty if the path is in no Python package folder.
std::string package_folder_of(const std::string& path) {
  for (const std::string_view name : {"/site-packages/", "/dist-packages/"}) {
    if (const std::size_t at = path.find(name); at != std::string::npos)
      return path.substr(0, at + name.size());
  }
  return "";
}

// From NAME-VERSION.dist-info and NAME-VERSION-pyX.Y.egg-info.
void add_packages(const fs::path& folder, std::vector<Software>& software) {
  std::error_code error;
  for (fs::directory_iterator each(folder, error); !error && each != fs::end(each);
       each.increment(error)) {
    const fs::path& path = each->path();
    if (path.extension() != ".dist-info" && path.extension() != ".egg-info") continue;
    const std::string stem = path.stem();
    const std::size_t dash = stem.find('-');
    if (dash == std::string::npos) continue;
    const std::string name =
        replace_all(replace_all(lower_case(stem.substr(0, dash)), "_", "-"), ".", "-");
    const std::string rest = stem.substr(dash + 1);
    software.push_back({"package", name, rest.substr(0, rest.find('-'))});
  }
}

// By path, each with the time of its process's first record.
using Modules = std::map<std::string, std::pair<recording::Module, std::uint64_t>>;

Modules modules_in(const fs::path& job_folder) {
  Modules modules;
  for (const fs::path& file : recording::files_with_suffix(job_folder, recording::process_suffix)) {
    try {
      const recording::Process process = recording::read_process(file);
      for (const recording::Module& module : process.modules) {
        if (module.path.starts_with('/'))
          modules.try_emplace(module.path, module, process.created_ns);
      }
    } catch (const std::runtime_error&) {
      continue;  // the analyzer says what is wrong with the file
    }
  }
  return modules;
}

}  // namespace

std::map<std::string, std::string> recordable_variables() {
  std::map<std::string, std::string> variables;
  for (char** each = environ; each != nullptr && *each != nullptr; ++each) {
    if (!recording::may_record(*each)) continue;
    const std::string variable = secrets::masked(*each);
    if (const std::size_t sign = variable.find('='); sign != std::string::npos)
      variables.try_emplace(variable.substr(0, sign), variable.substr(sign + 1));
  }
  return variables;
}

void store_software(const fs::path& job_folder) {
  std::vector<Software> software;
  std::set<std::string> package_folders;
  for (const auto& [path, loaded] : modules_in(job_folder)) {
    const std::string folder = package_folder_of(path);
    if (!folder.empty()) package_folders.insert(folder);
    // An extension has the version of its package, or of Python.
    const bool is_extension =
        (!folder.empty() || contains(path, "/lib-dynload/")) && !base_name(path).starts_with("lib");
    if (!is_extension) software.push_back(describe_module(loaded.first, loaded.second));
  }
  for (const std::string& folder : package_folders) add_packages(folder, software);
  if (!software.empty()) recording::write_software(job_folder / recording::software_name, software);
}

}  // namespace cutriage::supervisor
