#include "analyzer/inputs/packed_recordings.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>

#include "analyzer/bytes/temporary_copy.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/store/own_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {

ByteStream* PackedRecordings::take(const std::string& name, ByteStream& content) {
  constexpr std::size_t largest_file = 16 * os::mib;
  const std::string file_name = base_name(name);
  if (!recording::is_evidence_file(file_name)) return &content;
  const std::string_view bytes = content.start(largest_file);
  if (bytes.size() >= largest_file) return &content;
  try {
    if (!folder_) folder_.emplace(fs::temp_directory_path());
    const std::string parent = name.substr(0, name.size() - file_name.size() - 1);
    os::replace_file(subfolder_for(parent) / file_name, bytes);
  } catch (const std::system_error& error) {
    throw_cannot_copy(name, error.code());
  }
  return nullptr;
}

// The rank and node folders of one job stay under one parent.
fs::path PackedRecordings::subfolder_for(const std::string& name) {
  const auto numbered = [&](const std::string& each) {
    const fs::path next = folder() / fmt::format("{:06}", subfolders_.size());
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
  const auto restore_quotes = [&](std::vector<Event>& events) {
    for (Event& event : events) {
      for (Quote& quote : event.quotes) restore_names(quote.source);
    }
  };
  const auto restore_test = [&](TestResult& test) {
    restore_names(test.quote.source);
    restore_quotes(test.events);
  };
  restore_names(evidence.folder);
  for (std::string& note : evidence.notes) restore_names(note);
  for (Excerpt& log : evidence.metadata.excerpts) restore_names(log.source);
  restore_quotes(evidence.events);
  for (TestResult& test : evidence.tests) {
    restore_test(test);
    std::ranges::for_each(test.parts, restore_test);
  }
  for (Evidence& part : evidence.parts) restore_names(part);
  for (Evidence& attempt : evidence.earlier_runs) restore_names(attempt);
}

void PackedRecordings::restore_names(std::string& text) const {
  const std::string start = folder().string() + "/";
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
