// A step of the build: prepare_rules FILE writes what analyzer/rulebook/prepared_rules.h declares.

#include <fmt/format.h>
#include <fmt/os.h>
#include <fmt/ranges.h>

#include <set>

#include "analyzer/logs/log_formats.h"
#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/yaml_tree.h"

namespace {

using namespace cutriage::analyzer;

std::string literal(std::string_view text) {
  std::string code = "{\"";
  for (const char each : text) {
    const bool is_plain = each >= ' ' && each <= '~' && each != '"' && each != '\\' && each != '?';
    code +=
        is_plain ? std::string(1, each) : fmt::format("\\{:03o}", static_cast<unsigned char>(each));
  }
  return fmt::format("{}\", {}}}", code, text.size());
}

std::string files_code(const std::vector<RuleFile>& files) {
  std::string arrays;
  std::string rows;
  for (int number = 0; const RuleFile& file : files) {
    const auto tree = parse_yaml(file);
    arrays += fmt::format("constexpr YamlTree::Item items_{}[] = {{", ++number);
    for (const YamlTree::Item& item : tree->items) {
      arrays += fmt::format("{{YamlTree::Kind{{{}}},{},{},{}}},", static_cast<int>(item.kind),
                            item.line, item.first, item.count);
    }
    arrays += fmt::format("}};\nconstexpr std::uint32_t children_{}[] = {{{}}};\n", number,
                          fmt::join(tree->children, ","));
    rows += fmt::format("{{{0}, {{items_{1}, children_{1}, {2}}}}},\n", literal(file.name), number,
                        literal(tree->text));
  }
  return arrays + "constexpr PreparedRules::File files[] = {\n" + rows + "};\n";
}

std::string patterns_code(const RuleBook& book) {
  const std::vector<std::string> of_lines = LogFormats(book).patterns();
  std::set<std::string> patterns(of_lines.begin(), of_lines.end());
  for (const std::string& pattern : of_lines) compile_pattern({pattern, {"a pattern of lines"}});
  for (const FrameKind& kind : book.frame_kinds) {
    for (const auto& pattern : {kind.module, kind.function, kind.file}) {
      if (pattern) patterns.insert(pattern->text);
    }
  }
  std::string code = "constexpr PreparedRules::Pattern patterns[] = {\n";
  for (const std::string& pattern : patterns)
    code += fmt::format("{{{}, {}}},\n", literal(pattern), literal(find_literals(pattern)));
  return code + "};\n";
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: prepare_rules FILE");
  const std::vector<RuleFile> files = find_rule_files({});
  const std::string patterns = patterns_code(parse_rule_book(files));
  const std::string trees = files_code(files);
  fmt::output_file(arguments[1])
      .print(
          "#include \"analyzer/rulebook/prepared_rules.h\"\n"
          "using namespace cutriage::analyzer;\n{}{}"
          "[[gnu::constructor]] static void use() {{ prepared_rules = {{files, patterns}}; }}\n",
          trees, patterns);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
