#include "injector/settings.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "lib/recording/format/off_switch.h"
#include "lib/recording/format/preload_path.h"
#include "lib/recording/format/supervision.h"

namespace cutriage::injector {
namespace {

char** entry_of(std::string_view name) {
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    std::string_view text = *entry;
    if (take_until(text, '=') == name) return entry;
  }
  return nullptr;
}

bool is_disabled(std::string_view family) {
  if (recording::means_off(variable(recording::off_variable))) return true;
  for (std::string_view list = variable("CUTRIAGE_DISABLE"); !list.empty();) {
    const std::string_view item = take_until(list, ',');
    if (item == family || item == "all") return true;
  }
  return false;
}

// The variable is rewritten as an absolute path, so that a child that starts in another folder
// records in the same place.
void read_out() {
  constexpr std::string_view name(out_prefix.data(), out_prefix.size() - 1);
  const std::string_view out = variable(name);
  static constinit std::array<char, 4096> folder{};
  if (out.empty() || out.starts_with('/') || getcwd(folder.data(), folder.size()) == nullptr) {
    settings.out << out;
    return;
  }
  settings.out << folder.data() << "/" << out;
  static constinit Path entry;
  entry << out_prefix << settings.out.view();
  *entry_of(name) = const_cast<char*>(entry.c_str());
}

// Rewrites an LD_PRELOAD that was set by hand, so that musl children start. See preload_path.h.
void hide_preload_from_musl() {
  const std::string_view list = variable("LD_PRELOAD");
  const std::size_t name = list.find(recording::injector_name);
  const auto* platform = reinterpret_cast<const char*>(getauxval(AT_PLATFORM));
  if (name == std::string_view::npos || platform == nullptr || list.size() > 2048) return;
  const std::string_view before(list.data(), name);
  std::string_view folder = before;
  folder.remove_prefix(before.find_last_of(" :") + 1);
  std::string_view after = list;
  after.remove_prefix(name + recording::injector_name.size());
  static constinit Path entry;
  entry << folder << recording::platform_prefix << platform;
  if (!folder.starts_with('/') || access(entry.c_str(), F_OK) != 0) return;
  entry.clear() << "LD_PRELOAD=" << before << recording::injector_for_glibc << after;
  *entry_of("LD_PRELOAD") = const_cast<char*>(entry.c_str());
}

}  // namespace

constinit Settings settings;

std::string_view variable(std::string_view name) {
  char* const* entry = entry_of(name);
  if (entry == nullptr) return {};
  std::string_view value = *entry;
  take_until(value, '=');
  return value;
}

void read_settings() {
  settings.job_folder << variable(recording::job_folder_variable);
  settings.socket << variable(recording::socket_variable);
  settings.tracer = parse_number(variable(recording::tracer_variable));
  settings.terminals << variable(recording::terminals_variable);
  if (settings.job_folder.empty()) {
    read_out();
    hide_preload_from_musl();
  }
  settings.cuda = !is_disabled("cuda");
  settings.tensors = settings.cuda && !is_disabled("tensors");
  settings.launch_sites = settings.cuda && !is_disabled("launch-lines");
  settings.heap = !is_disabled("heap");
  settings.crash = !is_disabled("crash");
  settings.terminal = !is_disabled("terminal") && !settings.terminals.empty();
}

}  // namespace cutriage::injector
