// Puts the entries of an export oldest first, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/os/files.h"

namespace cutriage::analyzer {

// Counts how often time goes forward and back from one entry to the next.
class TimeTrend {
 public:
  void add(std::optional<long double> time);
  void start_list() { last_.reset(); }
  // Several processes' lines are seldom in exact order, so a few steps the other way are allowed.
  [[nodiscard]] bool is_newest_first(std::uint64_t fewest_steps = 1) const {
    return back_ >= fewest_steps && back_ > 3 * forward_;
  }

 private:
  std::optional<long double> last_;
  std::uint64_t forward_ = 0;
  std::uint64_t back_ = 0;
};

// Entries are held until their order is known, beyond 8 MiB in a temporary file. Lists that are
// newest first are reversed, and several lists are merged by time.
class TimeOrder {
 public:
  // `line` is 0 where the file's line numbers would not rise from one entry to the next.
  using Take = std::function<void(std::string_view text, std::uint64_t line)>;

  // `name` is for errors. Set `may_have_lists` unless the input is known to be one list.
  TimeOrder(std::string name, bool may_have_lists, Take take)
      : name_(std::move(name)), take_(std::move(take)), may_have_lists_(may_have_lists) {}

  void add(std::string_view text, std::optional<long double> time, std::uint64_t line,
           std::uint64_t list);
  void finish();

 private:
  // Stands on both sides of its text, so that a list can be read from either end.
  struct Entry {
    long double time;
    std::uint64_t line;
    std::uint64_t size;
  };
  struct List {
    std::uint64_t start;
    std::uint64_t end;
  };

  void spill();
  void read_at(std::uint64_t offset, void* into, std::size_t size) const;

  Entry last_{};
  TimeTrend trend_;
  std::uint64_t last_list_ = 0;
  std::uint64_t spilled_ = 0;
  std::vector<List> lists_;
  std::string name_;
  Take take_;
  std::string held_;
  os::Descriptor file_;
  bool may_have_lists_;
  bool lines_rise_ = true;
  bool is_passing_ = false;  // the order is known to be right
};

}  // namespace cutriage::analyzer
