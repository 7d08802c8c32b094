#include "analyzer/inputs/packed_recordings.h"

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <utility>

#include "analyzer/model/frame_names.h"
#include "lib/os/files.h"
#include "lib/recording/store/own_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file = std::size_t{16} << 20U;

}  // namespace

PackedRecordings::~PackedRecordings() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

std::optional<ByteStream> PackedRecordings::take(const std::string& name, ByteStream& content) {
  const std::string file_name = base_name(name);
  std::string bytes;
  bool whole = false;
  while (recording::is_evidence_file(file_name) && bytes.size() < largest_file && !whole) {
    const std::string_view block = content.next();
    whole = block.empty();
    bytes += block;
  }
  if (!whole) {
    return ByteStream([&content, bytes = std::move(bytes), taken = false]() mutable {
      return std::exchange(taken, true) || bytes.empty() ? content.next() : std::string_view(bytes);
    });
  }
  if (folder_.empty()) {
    std::string pattern = fs::temp_directory_path() / "cutriage-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) os::throw_errno("create " + pattern);
    folder_ = pattern;
  }
  const std::string parent = name.substr(0, name.size() - file_name.size() - 1);
  const fs::path subfolder = subfolder_for(parent);
  os::replace_file(subfolder / file_name, bytes);
  return std::nullopt;
}

// The parts of one job stay together.
fs::path PackedRecordings::subfolder_for(const std::string& name) {
  const auto numbered = [&](const std::string& each) {
    const fs::path next = folder_ / fmt::format("{:06}", subfolders_.size());
    const auto [subfolder, is_new] = subfolders_.try_emplace(each, next);
    if (is_new) names_.push_back(each);
    return subfolder->second;
  };
  const fs::path path = name;
  fs::path subfolder = recording::is_named_like_a_part(path) && path.has_parent_path()
                           ? numbered(path.parent_path()) / path.filename()
                           : numbered(name);
  fs::create_directories(subfolder);
  return subfolder;
}

void PackedRecordings::restore_names(Evidence& evidence) const {
  std::vector<Evidence*> all{&evidence};
  while (!all.empty()) {
    Evidence& each = *all.back();
    all.pop_back();
    restore_names(each.folder);
    for (std::string& note : each.notes) restore_names(note);
    for (Excerpt& log : each.metadata.excerpts) restore_names(log.source);
    restore_names(each.events);
    for (TestResult& test : each.tests) {
      restore_names(test);
      for (TestResult& part : test.parts) restore_names(part);
    }
    for (Evidence& part : each.parts) all.push_back(&part);
    for (Evidence& attempt : each.earlier_attempts) all.push_back(&attempt);
  }
}

void PackedRecordings::restore_names(std::vector<Event>& events) const {
  for (Event& event : events) {
    for (Quote& quote : event.quotes) restore_names(quote.source);
  }
}

void PackedRecordings::restore_names(TestResult& test) const {
  restore_names(test.quote.source);
  restore_names(test.events);
}

void PackedRecordings::restore_names(std::string& text) const {
  const std::string start = folder_.native() + "/";
  for (std::size_t at = 0; !names_.empty() && (at = text.find(start, at)) != std::string::npos;
       ++at) {
    std::size_t number = names_.size();
    const char* end =
        std::from_chars(&text[at + start.size()], text.data() + text.size(), number).ptr;
    if (number >= names_.size()) continue;
    text.replace(at, end - &text[at], names_[number]);
    at += names_[number].size() - 1;
  }
}

}  // namespace cutriage::analyzer
