// A step of the build: prepare_rules FILE writes what analyzer/rulebook/prepared_rules.h declares.

#include <fmt/format.h>
#include <fmt/os.h>
#include <fmt/ranges.h>

#ifdef CUTRIAGE_VECTORSCAN
#include <hs.h>
#endif

#include <numeric>
#include <set>

#include "analyzer/logs/log_formats.h"
#include "analyzer/rulebook/digit_blind.h"
#include "analyzer/rulebook/pattern.h"
#include "analyzer/rulebook/yaml_tree.h"

namespace {

using namespace cutriage::analyzer;

std::string literal(std::string_view text) {
  std::string code = "{\"";
  for (const char each : text) {
    const bool is_plain = each >= ' ' && each <= '~' && each != '"' && each != '\\' && each != '?';
    const auto octal = [&](int shift) {
      return static_cast<char>('0' + ((each & 0xff) >> shift & 7));
    };
    code += is_plain ? std::string{each} : std::string{'\\', octal(6), octal(3), octal(0)};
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

#ifdef CUTRIAGE_VECTORSCAN
// A pattern that Vectorscan refuses is widened: first by dropping its anchors, which Vectorscan
// takes only at the ends, and then to one that is a candidate in every text.
std::string database_of(std::vector<std::string> patterns) {
  // For the oldest processor of this architecture, whatever the build machine has.
  const hs_platform_info_t platform{.tune = HS_TUNE_FAMILY_GENERIC, .cpu_features = 0};
  const std::vector<unsigned> flags(patterns.size(),
                                    HS_FLAG_PREFILTER | HS_FLAG_SINGLEMATCH | HS_FLAG_ALLOWEMPTY);
  std::vector<unsigned> ids(patterns.size());
  std::iota(ids.begin(), ids.end(), 0);
  hs_database_t* database = nullptr;
  for (hs_compile_error_t* error = nullptr;; hs_free_compile_error(error)) {
    std::vector<const char*> texts(patterns.size());
    std::ranges::transform(patterns, texts.begin(), &std::string::c_str);
    if (hs_compile_multi(texts.data(), flags.data(), ids.data(), texts.size(), HS_MODE_BLOCK,
                         &platform, &database, &error) == HS_SUCCESS)
      break;
    if (error->expression < 0 || patterns[error->expression].empty())
      throw std::runtime_error(fmt::format("Vectorscan: {}", error->message));
    std::string& refused = patterns[error->expression];
    if (std::erase(refused, '$') == 0 && std::erase(refused, '^') == 0) refused.clear();
  }
  char* bytes = nullptr;
  std::size_t size = 0;
  const hs_error_t status = hs_serialize_database(database, &bytes, &size);
  hs_free_database(database);
  const std::unique_ptr<char, decltype(&std::free)> owner(bytes, std::free);
  if (status != HS_SUCCESS) throw std::runtime_error("Vectorscan cannot serialize its database");
  return {bytes, size};
}
#else
std::string database_of(const std::vector<std::string>& /*patterns*/) { return {}; }
#endif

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
  std::vector<std::string> blind_patterns;
  for (const std::string& pattern : patterns) {
    const BlindPattern blind = blind_to_digits(pattern);
    code += fmt::format("{{{}, {}}},\n", literal(pattern), blind.tells_digits_apart);
    blind_patterns.push_back(blind.text);
  }
  return fmt::format("{}}};\nconstexpr std::string_view database{};\n", code,
                     literal(database_of(blind_patterns)));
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
          "[[gnu::constructor]] static void use() {{\n"
          "  prepared_rules = {{files, patterns, database}};\n}}\n",
          trees, patterns);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
