#include "confirm/nan/nan_probe.h"

#include <algorithm>
#include <array>
#include <optional>
#include <tuple>

#include "confirm/nan/stored_nan.h"
#include "lib/text/strings.h"

namespace cutriage::confirm {
namespace {

struct ProbeFile {
  std::string_view path;
  std::string_view content;
};

constexpr auto probe_files = std::to_array<ProbeFile>({
#include "nan_probe.inc"
});

constexpr std::size_t longest_finding = std::size_t{64} * 1024;

}  // namespace

NanProbe::NanProbe(const fs::path& parent) : folder_(fs::absolute(parent)) {
  for (const ProbeFile& file : probe_files)
    os::replace_file(folder_.path() / base_name(file.path), file.content);
}

void NanProbe::load_into(analyzer::Invocation& invocation) const {
  const std::string path = folder_.path().string();
  std::string& inherited = invocation.environment["PYTHONPATH"];
  inherited = inherited.empty() ? path : path + ":" + inherited;
  // A value that expands a variable is left alone, and most often keeps what it inherits.
  if (path.find_first_of(" \t\n\\") == std::string::npos)
    analyzer::apply_change({.rewrite = {{"PYTHONPATH=([^$~`]*)", "PYTHONPATH=" + path + ":\\1"}}},
                           invocation);
}

void NanProbe::read_into(Run& run) const {
  bool was_loaded = false;
  // A rank that got its NaN from another one has not seen it being made.
  std::optional<std::tuple<bool, int, double>> earliest;
  std::error_code gone;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_.path(), gone)) {
    if (entry.path().extension() != ".json") continue;
    try {
      const auto stored = nlohmann::json::parse(os::read_file(entry.path(), longest_finding));
      was_loaded = true;
      for (const std::string& note : stored.at("notes").get<std::vector<std::string>>()) {
        if (std::ranges::count(run.probe_notes, note) == 0) run.probe_notes.push_back(note);
      }
      const auto found = stored.at("first_nan").get<analyzer::FirstNan>();
      if (found.operation.empty()) continue;
      const std::tuple order(found.reason == "unseen", found.step,
                             stored.at("first_nan").value("time", 0.0));
      if (earliest && *earliest <= order) continue;
      earliest = order;
      run.first_nan = found;
    } catch (const std::exception&) {
      run.probe_notes.emplace_back("What one process found could not be read.");
    }
  }
  if (!was_loaded)
    run.probe_notes.emplace_back(
        "It was loaded into no PyTorch process. python -I, a container, or a script that replaces "
        "PYTHONPATH keeps it out.");
}

}  // namespace cutriage::confirm
