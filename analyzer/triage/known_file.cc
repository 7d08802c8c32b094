#include "analyzer/triage/known_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <set>

#include "analyzer/rulebook/yaml_tree.h"
#include "lib/os/files.h"
#include "lib/text/plain_text.h"
#include "lib/text/regex.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_summary = 160;
constexpr std::string_view new_file =
    "# Failures that cutriage triage --known lets pass. Give each a note or a link.\n";

[[noreturn]] void fail(const std::string& name, const YAML::Mark& mark,
                       const std::string& problem) {
  throw std::invalid_argument(fmt::format("{}:{}: {}", name, std::max(mark.line, 0) + 1, problem));
}

KnownFailure parse_entry(const YAML::Node& node, const std::string& name) {
  static const RE2 signature(R"(v\d+:[0-9a-f]+)");
  const auto text = [&](const char* key) -> std::string {
    if (!node.IsMap() || !node[key] || node[key].IsNull()) return "";
    if (!node[key].IsScalar()) fail(name, node[key].Mark(), fmt::format("'{}' must be text", key));
    return node[key].Scalar();
  };
  KnownFailure entry{node.IsScalar() ? node.Scalar() : text("signature"), text("cause"),
                     text("summary"), text("note"), text("link")};
  if (!RE2::FullMatch(entry.signature, signature))
    fail(name, node.Mark(), "an entry needs a signature such as v1:9f2c41d07ab3");
  return entry;
}

std::vector<KnownFailure> parse(const std::string& content, const std::string& name) {
  std::vector<KnownFailure> entries;
  try {
    refuse_stray_tokens(content);
    for (const YAML::Node& list : YAML::LoadAll(content)) {
      if (!list.IsNull() && !list.IsSequence())
        fail(name, list.Mark(), "known failures are a list, as in: - signature: v1:9f2c41d07ab3");
      for (const YAML::Node& node : list) entries.push_back(parse_entry(node, name));
    }
  } catch (const YAML::Exception& error) {
    fail(name, error.mark, error.msg);
  }
  return entries;
}

std::string quoted(const std::string& text) {
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << text;
  return emitter.c_str();
}

std::vector<std::string> keys_of(const Group& group) {
  const Diagnosis& example = group.example;
  const std::string summary = (example.test.empty() ? "" : example.test + ": ") + example.summary;
  static const RE2 plain(R"([\w.-]+)");
  return {
      "signature: " + quoted(group.signature),
      "cause: " + (RE2::FullMatch(example.cause, plain) ? example.cause : quoted(example.cause)),
      "summary: " + quoted(shorten(printable(summary), longest_summary)), "note: \"\""};
}

// The file with the new entries, in each style of YAML list that the user may have chosen.
std::vector<std::string> drafts(const std::string& content,
                                const std::vector<const Group*>& groups) {
  static const RE2 item(R"((?m)^( *)-(?:\s|$))", pattern_options());
  static const RE2 empty_list(R"((?m)^\[\s*\] *)", pattern_options());
  const std::string line_end = contains(content, "\r\n") ? "\r\n" : "\n";
  std::string indent;
  RE2::PartialMatch(content, item, &indent);
  std::string block;
  std::string flow;
  for (const Group* group : groups) {
    bool is_first = true;
    for (const std::string& key : keys_of(*group)) {
      block.append(indent).append(is_first ? "- " : "  ").append(key).append(line_end);
      flow.append(is_first ? "," + line_end + "  {" : ", ").append(key);
      is_first = false;
    }
    flow += "}";
  }
  std::string bare = content.empty() || content.ends_with('\n') ? content : content + line_end;
  RE2::Replace(&bare, empty_list, "");
  std::vector<std::string> result{bare + block};
  if (const std::size_t end = bare.rfind("\n..."); end != std::string::npos)
    result.insert(result.begin(), std::string(bare).insert(end + 1, block));
  if (const std::size_t end = content.rfind(']'); end != std::string::npos) {
    result.push_back(std::string(content).insert(end, flow));
    result.push_back(std::string(content).insert(end, flow.substr(1)));
  }
  return result;
}

bool has_entries(const std::string& draft, const std::vector<KnownFailure>& old,
                 std::size_t added) {
  const auto same = [](const KnownFailure& a, const KnownFailure& b) {
    // A block of text at the very end of the file gains its last line break.
    return a.signature == b.signature && b.note.starts_with(a.note) && b.link.starts_with(a.link);
  };
  try {
    const std::vector<KnownFailure> entries = parse(draft, "");
    return entries.size() == old.size() + added &&
           std::equal(old.begin(), old.end(), entries.begin(), same);
  } catch (const std::invalid_argument&) {
    return false;
  }
}

void replace_keeping_mode(const fs::path& path, const std::string& content) {
  struct stat old{};
  const bool existed = stat(path.c_str(), &old) == 0;
  if (existed && access(path.c_str(), W_OK) != 0) os::throw_errno("write " + path.native());
  const auto fill = [&](int file) {
    if (existed) {
      // Only root may keep another user's ownership.
      [[maybe_unused]] const int refused = fchown(file, old.st_uid, old.st_gid);
      fchmod(file, old.st_mode & ALLPERMS);
    }
    return os::write_all(file, content) && fsync(file) == 0;
  };
  if (!os::replace_with(path, 0666, fill)) os::throw_errno("write " + path.native());
}

}  // namespace

std::vector<KnownFailure> read_known_file(const fs::path& path) {
  return parse(os::read_file(path), path);
}

std::size_t add_to_known_file(const fs::path& path, const std::vector<Group>& groups) {
  const fs::path real = fs::weakly_canonical(fs::absolute(path));
  // Locks the folder, since the file is replaced. Where locking fails, the last writer wins.
  const os::Descriptor lock(open(real.parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  if (lock) flock(lock.get(), LOCK_EX);

  const bool exists = fs::exists(real);
  if (exists && !fs::is_regular_file(real))
    throw std::invalid_argument("cannot update " + path.native() + ": it is not a file");
  const std::string content = exists ? os::read_file(real) : std::string(new_file);
  const std::vector<KnownFailure> old = parse(content, path);
  std::set<std::string> signatures;
  for (const KnownFailure& entry : old) signatures.insert(entry.signature);
  std::vector<const Group*> missing;
  for (const Group& group : groups) {
    if (signatures.insert(group.signature).second) missing.push_back(&group);
  }
  if (missing.empty()) {
    if (!exists) replace_keeping_mode(real, content + "[]\n");
    return 0;
  }
  for (const std::string& draft : drafts(content, missing)) {
    if (!has_entries(draft, old, missing.size())) continue;
    replace_keeping_mode(real, draft);
    return missing.size();
  }
  throw std::invalid_argument("cannot add to " + path.native() +
                              " without rewriting it; start each entry with '- '");
}

}  // namespace cutriage::analyzer
