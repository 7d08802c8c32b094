// Thousands of ranks may each leave such a file, so each text and each frame is stored once.

#include "lib/recording/store/job_snapshots.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "lib/recording/reader/process_reader.h"
#include "lib/recording/store/json_file.h"
#include "lib/recording/store/snapshot_file.h"
#include "lib/text/strings.h"

namespace cutriage::recording {

CUTRIAGE_STORED(LiveThread, tid, name, state, kernel_wait, stacks, keeps_gil)
CUTRIAGE_STORED(LiveProcess, pid, parent_pid, command, environment, resident, threads, problem)
CUTRIAGE_STORED(JobSnapshots, host, time_ns, quiet_ns, ends_job, went_on, doubt, processes, notes)

namespace {

constexpr std::size_t most_expanded_bytes = std::size_t{256} << 20U;
constexpr std::uint64_t inlined_flag = 1;
constexpr std::uint64_t python_flag = 2;

// Its module, function and file as indices of texts, and then its offset, line and flags.
using StoredFrame = std::array<std::uint64_t, 6>;

template <typename T>
struct Table {
  std::vector<T> items;
  std::map<T, std::size_t> places;

  std::size_t place_of(const T& item) {
    const auto [entry, is_new] = places.try_emplace(item, items.size());
    if (is_new) items.push_back(item);
    return entry->second;
  }
};

std::vector<std::vector<Frame>> parse_stacks(const nlohmann::json& document) {
  const auto texts = document.at("texts").get<std::vector<std::string>>();
  const auto frames = document.at("frames").get<std::vector<StoredFrame>>();
  std::vector<std::vector<Frame>> stacks;
  std::size_t bytes = 0;
  for (const auto& places : document.at("stacks").get<std::vector<std::vector<std::size_t>>>()) {
    std::vector<Frame>& stack = stacks.emplace_back();
    stack.reserve(places.size());
    for (const std::size_t place : places) {
      const auto& [module, function, file, offset, line, flags] = frames.at(place);
      const Frame& frame = stack.emplace_back(Frame{.module = texts.at(module),
                                                    .offset = offset,
                                                    .function = texts.at(function),
                                                    .file = texts.at(file),
                                                    .line = static_cast<int>(line),
                                                    .inlined = (flags & inlined_flag) != 0,
                                                    .python = (flags & python_flag) != 0});
      bytes += sizeof(frame) + frame.module.size() + frame.function.size() + frame.file.size();
      if (bytes > most_expanded_bytes) throw std::length_error("its stacks are too large");
    }
  }
  return stacks;
}

// A process that SIGTERM is ending waits for its snapshot in the injector, above the signal's
// trampoline.
void drop_stop_handler(std::vector<Frame>& frames) {
  auto last = std::ranges::find_if(frames, [](const Frame& frame) {
    return frame.function.starts_with("cutriage::injector::crash::on_stop_request") ||
           (frame.function == "on_stop_request" && contains(frame.module, "libcutriage"));
  });
  if (frames.end() - last > 2) frames.erase(frames.begin(), last + 2);
}

}  // namespace

void take_names(const UnnamedStacks& part, ProcessStacks named, JobSnapshots& snapshots) {
  std::size_t place = part.first_stack;
  for (ThreadStack& thread : named.threads) {
    drop_stop_handler(thread.frames);
    if (place < snapshots.stacks.size()) snapshots.stacks[place++] = std::move(thread.frames);
  }
  for (std::string& note : named.notes) {
    if (std::ranges::count(snapshots.notes, note) == 0) snapshots.notes.push_back(std::move(note));
  }
}

std::string stack_key(const std::vector<Frame>& frames) {
  std::string key;
  for (const Frame& frame : frames)
    key += fmt::format("{1}{0}{2}{0}{3}{0}{4}:{5}{0}", '\0', frame.module, frame.function,
                       frame.file, frame.offset, frame.line);
  return key;
}

std::string snapshots_text(const JobSnapshots& snapshots) {
  Table<std::string> texts;
  Table<StoredFrame> frames;
  std::vector<std::vector<std::size_t>> stacks;
  for (const std::vector<Frame>& stack : snapshots.stacks) {
    std::vector<std::size_t>& places = stacks.emplace_back();
    for (const Frame& frame : stack) {
      places.push_back(frames.place_of(
          {texts.place_of(frame.module), texts.place_of(frame.function), texts.place_of(frame.file),
           frame.offset, static_cast<std::uint64_t>(std::max(frame.line, 0)),
           (frame.inlined ? inlined_flag : 0) | (frame.python ? python_flag : 0)}));
    }
  }
  nlohmann::json document = snapshots;
  document["format"] = format_version;
  document["texts"] = texts.items;
  document["frames"] = frames.items;
  document["stacks"] = stacks;
  for (const UnnamedStacks& part : snapshots.unnamed)
    document["unnamed"].push_back(
        {part.first_stack, nlohmann::json::parse(snapshot_text(part.process))});
  return document.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

JobSnapshots parse_snapshots(std::string_view text, const std::string& name) {
  try {
    const auto document = nlohmann::json::parse(text);
    require_known_format(document.at("format").get<std::uint32_t>(), name);
    auto snapshots = document.get<JobSnapshots>();
    snapshots.stacks = parse_stacks(document);
    for (const nlohmann::json& part : document.value("unnamed", nlohmann::json::array())) {
      snapshots.unnamed.push_back(
          {parse_snapshot(part.at(1).dump(), name), part.at(0).get<std::size_t>()});
    }
    const auto is_missing = [&](std::size_t stack) { return stack >= snapshots.stacks.size(); };
    for (const LiveProcess& process : snapshots.processes) {
      for (const LiveThread& thread : process.threads) {
        if (std::ranges::any_of(thread.stacks, is_missing)) throw std::out_of_range("");
      }
    }
    return snapshots;
  } catch (const nlohmann::json::exception& error) {
    throw std::runtime_error(fmt::format("{} is damaged: {}", name, error.what()));
  } catch (const std::logic_error&) {
    throw std::runtime_error(fmt::format("{} is damaged: its stacks cannot be read", name));
  }
}

}  // namespace cutriage::recording
