#include "lib/recording/store/process_stacks.h"

#include <map>
#include <tuple>
#include <utility>

#include "lib/recording/store/json_file.h"

namespace cutriage::recording {

// Call sites have most of their frames in common, so the file holds each frame once.
struct SharingSite {
  std::uint64_t number = 0;
  std::vector<std::size_t> frames;  // indices into StoredStacks::shared_frames
};

struct StoredStacks : ProcessStacks {
  std::vector<Frame> shared_frames;
  std::vector<SharingSite> sharing_sites;
};

CUTRIAGE_STORED(Frame, address, module, offset, function, file, line, inlined, python)
CUTRIAGE_STORED(ThreadStack, tid, name, frames)
CUTRIAGE_STORED(NumberedStack, number, frames)
CUTRIAGE_STORED(SourceLine, file, number, text)
CUTRIAGE_STORED(SharingSite, number, frames)
CUTRIAGE_STORED(StoredStacks, threads, host_refusals, cuda_errors, sites, notes, bus_error_file,
                growing_lines, shared_frames, sharing_sites)

namespace {

StoredStacks with_shared_frames(const ProcessStacks& stacks) {
  StoredStacks stored{stacks};
  stored.sites.clear();
  const auto key_of = [](const Frame& frame) {
    return std::tie(frame.address, frame.line, frame.inlined, frame.python, frame.offset,
                    frame.function, frame.file, frame.module);
  };
  std::map<decltype(key_of(Frame())), std::size_t> indices;
  for (const NumberedStack& site : stacks.sites) {
    SharingSite& sharing = stored.sharing_sites.emplace_back(site.number);
    for (const Frame& frame : site.frames) {
      const auto [known, is_new] = indices.try_emplace(key_of(frame), indices.size());
      if (is_new) stored.shared_frames.push_back(frame);
      sharing.frames.push_back(known->second);
    }
  }
  return stored;
}

ProcessStacks parse_named_stacks(std::string_view text, const std::string& name) {
  auto stored = parse_json<StoredStacks>(text, name);
  for (const SharingSite& sharing : stored.sharing_sites) {
    NumberedStack& site = stored.sites.emplace_back(sharing.number);
    for (const std::size_t index : sharing.frames) {
      if (index >= stored.shared_frames.size())
        throw std::runtime_error(fmt::format("{} is damaged: it has no frame {}", name, index));
      site.frames.push_back(stored.shared_frames[index]);
    }
  }
  return std::move(static_cast<ProcessStacks&>(stored));
}

}  // namespace

std::string stacks_text(const ProcessStacks& stacks) {
  return json_text(with_shared_frames(stacks));
}

ProcessStacks parse_stacks(std::string_view text) {
  return parse_named_stacks(text, "a list of stacks");
}

void write_stacks(const std::filesystem::path& path, const ProcessStacks& stacks) {
  os::replace_file(path, stacks_text(stacks));
}

ProcessStacks read_stacks(const std::filesystem::path& path) {
  return parse_named_stacks(os::read_file(path), path.string());
}

}  // namespace cutriage::recording
