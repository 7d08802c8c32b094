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

// The search for a batch size that fits the GPU. A size of 0 stands for none.
struct BatchFit {
  std::string option;
  std::uint64_t original = 0;
  std::uint64_t estimate = 0;
  std::uint64_t largest_survived = 0;
  std::uint64_t smallest_failed = 0;
};

// The operation that a bad loss or weight goes back to. What is not known is empty, or else -1.
struct FirstNan {
  std::string operation;
  std::string phase;  // forward, backward or optimizer
  std::string dtype;
  std::string module;
  std::string file;  // the user's; for backward, where the forward operation was called
  int line = -1;
  int step = -1;  // from 0
  int rank = -1;
  std::string library_line;            // "file:line", where a library made the call for the user
  std::string reason;                  // docs/reference/confirm.md lists them
  std::vector<std::string> inputs;     // "float16[8, 64] from -3 to 213.6"
  std::vector<std::string> finite_in;  // the wider dtypes in which the operation was seen to work
};

struct Confirmation {
  Baseline baseline;
  int runs = 0;         // of all kinds
  std::string stopped;  // why: "decided", "not-reproduced", "max-runs", "interrupted" or "dry-run"
  std::string summary;
  std::vector<UntestedSuspect> untested;
  std::string folder;
  std::optional<BatchFit> batch;
  std::optional<FirstNan> first_nan;
};

}  // namespace cutriage::analyzer
