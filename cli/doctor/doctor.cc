#include <array>
#include <cstdlib>
#include <functional>
#include <nlohmann/json.hpp>

#include "cli/analysis.h"
#include "cli/commands.h"
#include "cli/doctor/checks.h"
#include "cli/python.h"
#include "lib/text/plain_text.h"
#include "supervisor/spool/job_folder.h"

namespace cutriage::cli {
namespace {

namespace fs = std::filesystem;
using Checks = std::vector<std::pair<std::string, Check>>;

constexpr std::size_t name_width = 11;
constexpr std::size_t indent = name_width + 9;

std::string name_of(Check::Status status) {
  constexpr std::array names{"ok", "limited", "no"};
  return names.at(static_cast<std::size_t>(status));
}

Checks run_checks(const std::string& python) {
  std::string scratch = supervisor::temporary_files() / "cutriage-doctor-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) scratch.clear();
  Checks checks;
  const auto add = [&](const char* name, const std::function<Check()>& check) {
    try {
      checks.emplace_back(name, check());
    } catch (const std::runtime_error& error) {
      checks.emplace_back(name, Check{Check::Status::no,
                                      std::string("It could not be tried: ") + error.what() + "."});
    }
  };
  add("injector", check_injector);
  add("ptrace", check_ptrace);
  add("python", [&] { return check_python(python, scratch); });
  add("nvml", check_nvml);
  add("cupti", check_cupti);
  add("cgroup", check_cgroup);
  add("spool", check_spool);
  add("profilers", check_profilers);
  std::error_code ignored;
  if (!scratch.empty()) fs::remove_all(scratch, ignored);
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
    add(name + std::string(name_width - name.size(), ' ') + name_of(check.status), check.finding);
    if (!check.fix.empty()) add(std::string(name_width, ' ') + "  mend:", check.fix);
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

int doctor(const Options& options) {
  const std::string python = find_python(options.python);
  const Checks checks = run_checks(python.empty() ? "" : fs::absolute(python).string());
  write_output(options.output, options.output.format == "json" ? json_of(checks) : text_of(checks));
  return 0;
}

}  // namespace cutriage::cli
