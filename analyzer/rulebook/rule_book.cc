#include "analyzer/rulebook/rule_book.h"

#include <fmt/format.h>

#include <array>

#include "analyzer/rulebook/prepared_rules.h"
#include "lib/os/files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/text/quantities.h"

namespace cutriage::analyzer {

RuleError::RuleError(const Place& place, const std::string& problem)
    : std::runtime_error(fmt::format("{}:{}: {}", place.file, place.line, problem)),
      built_in_(place.built_in) {}

std::vector<RuleFile> find_rule_files(const std::vector<std::filesystem::path>& folders) {
  std::vector<RuleFile> files;
  for (const std::filesystem::path& folder : folders) {
    const std::string error_start = "cannot read rules: " + folder.string();
    if (!is_directory(folder)) throw std::runtime_error(error_start + " is not a folder");
    const std::size_t before = files.size();
    for (const std::string_view suffix : {".yaml", ".yml"}) {
      for (const auto& path : recording::files_with_suffix(folder, suffix)) {
        files.push_back({path.string(), os::read_file(path)});
      }
    }
    if (files.size() == before) throw std::runtime_error(error_start + " has no .yaml file");
  }
  constexpr auto built_in = std::to_array<std::pair<const char*, const char*>>({
#include "built_in_rules.inc"
  });
  for (const auto& [name, content] : built_in)
    files.push_back({name, prepared_rules.files.empty() ? content : "", true});
  return files;
}

const FieldDeclaration* find_field(const RuleBook& book, const std::string& event,
                                   const std::string& field) {
  if (const auto declaration = book.events.find(event); declaration != book.events.end()) {
    const auto found = declaration->second.find(field);
    if (found != declaration->second.end()) return &found->second;
  }
  return event == any_event ? nullptr : find_field(book, any_event, field);
}

std::optional<Value> parse_value(FieldType type, std::string_view text) {
  switch (type) {
    case FieldType::text:
    case FieldType::value:
      return std::string(text);
    case FieldType::flag:
      return text != "false";
    case FieldType::number:
      return parse_number(text);
    case FieldType::bytes:
      return parse_size(text);
    case FieldType::count:
      return parse_count(text);
    case FieldType::shape:
      return parse_shape(text);
  }
  return std::nullopt;
}

std::string_view name_of(Role role) {
  constexpr std::array names{"primary", "root", "symptom", "follow-on", "harmless"};
  return names.at(static_cast<std::size_t>(role));
}

}  // namespace cutriage::analyzer
