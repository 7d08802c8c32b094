// What cutriage confirm found by running a command again and again.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace cutriage::analyzer {

enum class Verdict : std::uint8_t { confirmed, ruled_out, inconclusive };

constexpr std::string_view name_of(Verdict verdict) {
  if (verdict == Verdict::confirmed) return "confirmed";
  return verdict == Verdict::ruled_out ? "ruled-out" : "inconclusive";
}

struct Experiment {
  std::string id;  // of its rule; empty for a change of the user's
  std::string suspect;
  std::string change;
  int runs = 0;
  int failures = 0;  // of any kind
  Verdict verdict = Verdict::inconclusive;
  std::string detail;  // the reason for the verdict
  std::optional<double> p_value;
};

struct UntestedSuspect {
  std::string suspect;
  std::string how;  // to test it
};

// The runs of the unchanged command.
struct Baseline {
  int runs = 0;
  int failures = 0;
};

struct Confirmation {
  Baseline baseline;
  int runs = 0;         // of all kinds
  std::string stopped;  // why: "decided", "not-reproduced", "max-runs", "interrupted" or "dry-run"
  std::string summary;
  std::vector<UntestedSuspect> untested;
  std::string folder;
};

}  // namespace cutriage::analyzer
