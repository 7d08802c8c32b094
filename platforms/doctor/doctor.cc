#include "platforms/doctor/doctor.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <array>
#include <functional>
#include <nlohmann/json.hpp>
#include <optional>

#include "lib/os/child_process.h"
#include "lib/os/environment.h"
#include "lib/os/files.h"
#include "lib/os/sockets.h"
#include "lib/os/temporary.h"
#include "lib/text/plain_text.h"
#include "pipeline/output.h"
#include "platforms/doctor/checks.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::doctor {
namespace {

using Checks = std::vector<std::pair<std::string, Check>>;

constexpr std::size_t name_width = 11;
constexpr std::size_t indent = name_width + 9;

std::string name_of(Check::Status status) {
  constexpr std::array names{"ok", "limited", "no"};
  return names.at(static_cast<std::size_t>(status));
}

Checks run_checks(const std::string& python) {
  std::optional<os::TemporaryFolder> folder;
  const auto make_scratch = [&] {
    try {
      return folder.emplace(supervisor::temporary_files()).path();
    } catch (const std::system_error&) {
      return fs::path();  // the spool check says why
    }
  };
  Checks checks;
  const auto add = [&](const char* name, const std::function<Check()>& check) {
    try {
      checks.emplace_back(name, check());
    } catch (const std::runtime_error& error) {
      checks.emplace_back(name, Check{Check::Status::no,
                                      fmt::format("The check could not run: {}.", error.what())});
    }
  };
  add("injector", check_injector);
  add("ptrace", check_ptrace);
  add("python", [&] { return check_python(python, make_scratch()); });
  add("nvml", check_nvml);
  add("cupti", check_cupti);
  add("cgroup", check_cgroup);
  add("spool", check_spool);
  add("profilers", check_profilers);
  return checks;
}

std::string text_of(const Checks& checks) {
  std::string text;
  const auto add = [&](std::string lead, const std::string& words) {
    for (const std::string& line : wrap(printable(words), page_width - indent)) {
      lead.resize(indent, ' ');
      text += std::exchange(lead, "") + line + "\n";
    }
  };
  for (const auto& [name, check] : checks) {
    add(fmt::format("{:{}}{}", name, name_width, name_of(check.status)), check.finding);
    if (!check.fix.empty()) add(std::string(name_width, ' ') + "  fix:", check.fix);
  }
  return text;
}

std::string json_of(const Checks& checks) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const auto& [name, check] : checks) {
    list.push_back({{"name", name},
                    {"status", name_of(check.status)},
                    {"finding", printable(check.finding)},
                    {"fix", check.fix.empty() ? Json() : Json(check.fix)}});
  }
  return Json{{"schema", 1}, {"checks", list}}.dump(2) + "\n";
}

}  // namespace

std::optional<std::string> in_child(const std::function<std::string(int)>& body) {
  auto pipe = os::make_pipe();
  const int output = pipe.second.get();
  const pid_t child = os::fork_child({output}, [&] {
    const rlimit no_core{};
    setrlimit(RLIMIT_CORE, &no_core);
    try {
      os::write_all(output, body(output));
    } catch (const std::runtime_error& error) {
      os::write_all(output, error.what());
    }
  });
  pipe.second.reset();
  std::string text = os::receive_text(pipe.first.get(), longest_trial);
  if (!os::wait_or_kill(child, std::chrono::seconds(2))) return std::nullopt;
  return text;
}

int examine_machine(const std::string& python, const pipeline::Output& output) {
  const std::string found = os::find_python(python);
  const Checks checks = run_checks(found.empty() ? "" : fs::absolute(found).string());
  pipeline::write_output(output, output.format == "json" ? json_of(checks) : text_of(checks));
  return 0;
}

}  // namespace cutriage::doctor
