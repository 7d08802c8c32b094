#include "analyzer/reports/anonymizer.h"

#include <fmt/format.h>
#include <pwd.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <cctype>

#include "analyzer/model/text_walk.h"
#include "analyzer/reports/document/document.h"
#include "lib/os/environment.h"
#include "lib/text/regex.h"

namespace cutriage::analyzer {
namespace {

constexpr std::size_t longest_name = 255;

bool is_alnum(char character) { return std::isalnum(static_cast<unsigned char>(character)) != 0; }

// These name nobody, and to replace them would garble prose and code.
bool is_generic(const std::string& name) {
  static const RE2 pattern(
      R"((?i).?|\d+|uid \d+|(?:user|host)\d+|root|users?|admin|nobody|git|ubuntu|runner|jovyan|test|)"
      R"(shared|public|data|work|lib|local|python\d*|torch|cuda|nvidia|gpu|cpu|train|model|main|job|app|)"
      R"(node|host|server|master|worker|rank\d*|localhost|the|none|unknown|127\.[\d.]+|0\.0\.0\.0|)"
      R"((?:[\w-]+\.)*(?:(?:nvidia|github|githubusercontent|gitlab)\.com|huggingface\.co|)"
      R"((?:pytorch|tensorflow|python|pypi|kernel|open-mpi)\.org|readthedocs\.io))");
  return RE2::FullMatch(name, pattern);
}

// Each pattern captures the name.
constexpr std::array user_patterns{
    R"((?:/(?:home\d*|homes|[Uu]sers|u)/(?:users/|[a-z]/)?|[A-Za-z]:\\+Users\\+)([\w][\w.@-]*\w))",
    R"((?:^|[\s\[(<'"=])([A-Za-z][\w.+-]*)@[A-Za-z0-9][\w.-]*(?:[:\s]+[~/]|\.[a-z]{2,}\b|\s\S+\][$#]))",
    R"((?:\bUSER(?:NAME)?=|\bLOGNAME=|--user(?:name)?[= ]|pytest-of-|torchinductor_)([A-Za-z][\w.-]*\w))",
};
constexpr std::array host_patterns{
    R"(://(?:[^/\s@]*@)?([A-Za-z0-9][\w.-]*\w))",
    R"(\w@([A-Za-z0-9][\w.-]*\w)(?:[:\s]+[~/]|\s\S+\][$#]))",
    R"(\w@((?:[\w-]+\.)+[a-z]{2,})\b)",
    R"(([A-Za-z][\w.-]*):\d+:\d+ \[\d+\] )",         // NCCL
    R"(\[([A-Za-z][\w.-]*):\d{3,}(?::\d+:\d+)?\])",  // Open MPI, UCX
    R"((?i)(?:\bhost(?:name)?|node_?(?:name|list)|master[_-]addr)\s*[:=]\s*['"]?([A-Za-z0-9][\w.-]*\w))",
    R"((?:--master[_-]addr |--rdzv[_-]endpoint[= ]|\bon (?:node|host) |\d ON )([A-Za-z][\w.-]*\w))",
    R"(srun: error: ([A-Za-z][\w.-]*): task)",
    // A version has four numbers too, but no port.
    R"((?:^|[^\w.=-]|[^=]=)((?:10\.\d+|172\.(?:1[6-9]|2\d|3[01])|192\.168)\.\d+\.\d+)\b)",
    R"(\b(\d+\.\d+\.\d+\.\d+)(?:[:<]|\]:|', )\d)",
};

template <const auto& Patterns, typename Take>
void for_each_name(std::string_view text, Take take) {
  static const auto compiled = [] {
    std::vector<std::unique_ptr<RE2>> all;
    all.reserve(Patterns.size());
    for (const char* each : Patterns) all.push_back(std::make_unique<RE2>(each, pattern_options()));
    return all;
  }();
  for (const auto& pattern : compiled) {
    re2::StringPiece rest = piece(text);
    for (std::string name; RE2::FindAndConsume(&rest, *pattern, &name);) take(name);
  }
}

}  // namespace

Anonymizer::Anonymizer() {
  if (const passwd* user = getpwuid(geteuid())) add_user(user->pw_name);
  if (utsname machine{}; uname(&machine) == 0) add_host(machine.nodename);
  std::string home = os::variable("HOME");
  home.erase(home.find_last_not_of('/') + 1);
  if (home.starts_with('/') && home != "/tmp") aliases_[home] = "~";
}

void Anonymizer::add_user(const std::string& name) {
  if (name.size() > longest_name || aliases_.contains(name) || is_generic(name)) return;
  aliases_[name] = fmt::format("user{}", ++users_);
}

void Anonymizer::add_host(const std::string& name) {
  if (name.size() > longest_name || aliases_.contains(name) || is_generic(name)) return;
  // A name with its domain and without gets the same alias.
  std::string first = name.substr(0, name.find('.'));
  if (is_generic(first) || first.find_first_of("0123456789-") == std::string::npos) first = name;
  const auto [known, is_new] = aliases_.try_emplace(first, fmt::format("host{}", hosts_ + 1));
  hosts_ += is_new ? 1 : 0;
  aliases_[name] = known->second;
}

void Anonymizer::learn(std::string_view text) {
  for_each_name<user_patterns>(text, [&](const std::string& name) { add_user(name); });
  for_each_name<host_patterns>(text, [&](const std::string& name) { add_host(name); });
}

void Anonymizer::learn(Report report) { learn_from(report); }

void Anonymizer::learn_from(Report& report) {
  add_host(report.first_failure.host);
  add_host(report.metadata.host);
  for (const Diagnosis& diagnosis : report.diagnoses) add_host(diagnosis.origin.host);
  for (const RankGroup& group : report.ranks) {
    for (const std::string& host : group.hosts) add_host(host);
  }
  for (const Process& process : report.processes) {
    add_host(process.origin.host);
    for (const DeviceMemory& device : process.devices) {
      for (const DeviceSharer& sharer : device.sharers) add_user(sharer.owner);
    }
  }
  // One search of all the texts, since they are many and short, and each search is slow to start.
  std::string all;
  for (const auto& [name, value] : report.metadata.environment)
    all.append(name).append("=").append(value) += '\n';
  for (const std::string& word : report.metadata.command) all.append(word) += ' ';
  for_each_text(report, [&](const std::string& text) { all.append("\n").append(text); });
  learn(std::string_view(all));
}

// The longest known name that the text starts with and that ends where a word does, or 0.
std::size_t Anonymizer::name_size_at(std::string_view text) const {
  std::size_t found = 0;
  for (std::size_t size = 1; size <= text.size(); ++size) {
    if (size < text.size() && is_alnum(text[size])) continue;
    const auto next = aliases_.lower_bound(text.substr(0, size));
    if (next == aliases_.end() || !next->first.starts_with(text.substr(0, size))) break;
    if (next->first.size() == size) found = size;
  }
  return found;
}

std::string Anonymizer::operator()(std::string_view text) const {
  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    const bool starts_word = at == 0 || !is_alnum(text[at - 1]);
    const std::size_t size = starts_word ? name_size_at(text.substr(at)) : 0;
    if (size == 0) {
      result += text[at++];
    } else {
      result += aliases_.find(text.substr(at, size))->second;
      at += size;
    }
  }
  return result;
}

void Anonymizer::apply(Report& report) {
  learn_from(report);
  for_each_text(report, [&](std::string& text) { text = (*this)(text); });
}

void Anonymizer::apply(Document& document) {
  walk_texts(document, [&](const std::string& text) { learn(std::string_view(text)); });
  walk_texts(document, [&](std::string& text) { text = (*this)(text); });
}

}  // namespace cutriage::analyzer
