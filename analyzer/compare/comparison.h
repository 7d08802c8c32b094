// What differs between two runs. Reports only render it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyzer/compare/outline.h"

namespace cutriage::analyzer {

// The texts call the two runs A and B.
struct Difference {
  std::string kind;  // docs/reference/compare.md lists them
  std::string subject;
  std::optional<Value> a;  // none where it is absent
  std::optional<Value> b;
  std::string text;
  double weight = 0;  // importance; 1 is as important as twice the GPU memory

  // Whether it may be a cause of a failure, rather than an effect.
  bool may_cause = false;
  // For confirm --try: the change that makes the run that failed like the other. Where there is
  // none, `how` says what to do instead.
  std::string change;
  std::string how;
};

struct Comparison {
  Outline a;
  Outline b;
  std::vector<Difference> differences;  // by weight, highest first
  std::vector<std::string> notes;       // what is alike, and what cannot be compared

  // Null unless just one of the two failed.
  [[nodiscard]] const Outline* bad() const {
    if (a.failed == b.failed) return nullptr;
    return a.failed ? &a : &b;
  }
  [[nodiscard]] const Outline& other_than(const Outline& run) const { return &run == &a ? b : a; }
  [[nodiscard]] std::string letter_of(const Outline& run) const { return &run == &a ? "A" : "B"; }
};

Comparison compare(Outline a, Outline b);

// Each adds its differences and notes.
void compare_memory(Comparison& comparison);
void compare_sites(Comparison& comparison);
void compare_arguments(Comparison& comparison);
void compare_variables(Comparison& comparison);
void compare_software(Comparison& comparison);

// Whether both runs show `what`. Adds a note if only one does.
bool both_show(Comparison& comparison, bool in_a, bool in_b, const std::string& what);

// "rank 3 (GPU 1)", "GPU 0".
std::string name_of(const GpuUse& gpu, const Outline& run);

}  // namespace cutriage::analyzer
