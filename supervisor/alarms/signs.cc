#include "supervisor/alarms/signs.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <csignal>
#include <cstddef>
#include <cstring>

#include "lib/os/clock.h"
#include "lib/os/files.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/format/process_format.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/strings.h"

namespace cutriage::supervisor {
namespace {

constexpr auto kind_names = std::to_array<std::string_view>({"crash", "oom", "nan", "stop"});

// Most crashes are in a process file too. These words are for exceptions, and for programs that
// take no preload.
constexpr auto crash_words = std::to_array<std::string_view>(
    {"traceback (most recent", "segmentation fault", "segfault", "core dumped", "aborted",
     "bus error", "illegal instruction", "floating point exception", "sigsegv", "sigabrt",
     "signal 11"});
constexpr auto oom_words = std::to_array<std::string_view>(
    {"out of memory", "out_of_memory", "outofmemory", "oom when", "to allocate", "malloc failed",
     "memoryallocation", "allocation on device"});

// Much quicker than string_view::find where the first letter is common.
std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, word.data(), word.size());
  return found == nullptr ? std::string_view::npos : static_cast<const char*>(found) - text.data();
}

// As in "loss: nan" and "grad_norm=tensor(inf)", but not in "info" or "max_steps=inf".
bool has_figure(std::string_view text, std::string_view value) {
  constexpr std::size_t reach = 48;
  for (std::size_t at = 0; (at = find_word(text, value, at)) != std::string_view::npos;) {
    const std::string_view before = text.substr(at - std::min(at, reach), std::min(at, reach));
    at += value.size();
    const bool ends_word =
        at == text.size() || std::isalpha(static_cast<unsigned char>(text[at])) == 0;
    if (ends_word && (contains(before, "loss") || contains(before, "norm"))) return true;
  }
  return false;
}

// The number of the last refusal of GPU memory, if no retry has worked or is still to be expected.
std::uint64_t standing_oom(const recording::layout::FailureLog& log,
                           std::chrono::nanoseconds time_to_retry) {
  using recording::layout::Failure;
  constexpr int memory_allocation_error = 2;
  constexpr std::ptrdiff_t most_tries = 3;  // PyTorch's, for one tensor
  std::vector<const Failure*> latest_first;
  for (const Failure& each : log.failures) {
    if (each.number != 0 && each.error == memory_allocation_error) latest_first.push_back(&each);
  }
  std::ranges::sort(latest_first, std::greater(), &Failure::number);
  const auto has_worked = [](const Failure* each) { return each->recovered != 0; };
  const auto in_a_row = std::ranges::find_if(latest_first, has_worked) - latest_first.begin();
  if (in_a_row == 0) return 0;
  const Failure& last = *latest_first.front();
  const std::chrono::nanoseconds age(os::now() - last.time_ns);
  const bool may_be_retried = time_to_retry.count() != 0 && age < time_to_retry;
  return in_a_row > most_tries || !may_be_retried ? last.number : 0;
}

}  // namespace

Kinds kind_named(std::string_view name) {
  return (1U << (std::ranges::find(kind_names, name) - kind_names.begin())) & kind::all;
}

std::string_view name_of_kind(Kinds kinds) { return kind_names.at(std::countr_zero(kinds)); }

Kinds signs_in_output(std::string_view text, Kinds wanted) {
  // lower_case() asks the locale for each letter, which a healthy job would wait for.
  std::string lower(text);
  for (char& each : lower) each = static_cast<char>(each >= 'A' && each <= 'Z' ? each + 32 : each);
  const auto has = [&](std::string_view word) {
    return find_word(lower, word) != std::string_view::npos;
  };
  Kinds signs = 0;
  if ((wanted & kind::crash) != 0 && std::ranges::any_of(crash_words, has)) signs |= kind::crash;
  if ((wanted & kind::oom) != 0 && std::ranges::any_of(oom_words, has)) signs |= kind::oom;
  if ((wanted & kind::nan) != 0 && (has_figure(lower, "nan") || has_figure(lower, "inf")))
    signs |= kind::nan;
  return signs;
}

Kinds signs_in_signals(const recording::RunSummary& run) {
  const auto got = [&](int signal) { return recording::got_from_outside(run, signal); };
  return std::ranges::any_of(std::array{SIGTERM, SIGINT, SIGHUP}, got) ? kind::stop : 0;
}

RecordedSigns signs_in_processes(const fs::path& folder, std::chrono::nanoseconds time_to_retry) {
  using recording::layout::ProcessFile;
  RecordedSigns signs;
  for (const fs::path& path : recording::files_with_suffix(folder, recording::process_suffix)) {
    const os::Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    decltype(ProcessFile::crashes.count) crashes = 0;
    if (read_at(file, offsetof(ProcessFile, crashes.count), crashes)) signs.crashes += crashes;
    recording::layout::FailureLog errors{};
    if (read_at(file, offsetof(ProcessFile, cuda_errors.count), errors.count) &&
        errors.count != 0 && read_at(file, offsetof(ProcessFile, cuda_errors), errors))
      signs.ooms += standing_oom(errors, time_to_retry);
  }
  return signs;
}

}  // namespace cutriage::supervisor
