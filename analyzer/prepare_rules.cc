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

std::string c_string(std::string_view text) {
  std::string code = "\"";
  for (const char each : text) {
    const bool is_plain = each >= ' ' && each <= '~' && each != '"' && each != '\\' && each != '?';
    const auto octal = [&](int shift) {
      return static_cast<char>('0' + ((each & 0xff) >> shift & 7));
    };
    code += is_plain ? std::string{each} : std::string{'\\', octal(6), octal(3), octal(0)};
  }
  return code + '"';
}

std::string literal(std::string_view text) {
  return fmt::format("{{{}, {}}}", c_string(text), text.size());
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

// Vectorscan lays a database out for its address, modulo this.
constexpr std::size_t database_alignment = 64;

#ifdef CUTRIAGE_VECTORSCAN
// A pattern that Vectorscan refuses is widened: first by dropping its anchors, which Vectorscan
// takes only at the ends, and then to one that is a candidate in every text. RE2 then decides.
std::string database_of(std::vector<BlindPattern>& patterns) {
  // For the oldest processor of this architecture, whatever the build machine has.
  const hs_platform_info_t platform{.tune = HS_TUNE_FAMILY_GENERIC, .cpu_features = 0};
  const std::vector<unsigned> flags(patterns.size(), HS_FLAG_SINGLEMATCH | HS_FLAG_ALLOWEMPTY);
  std::vector<unsigned> ids(patterns.size());
  std::iota(ids.begin(), ids.end(), 0);
  hs_database_t* database = nullptr;
  for (hs_compile_error_t* error = nullptr;; hs_free_compile_error(error)) {
    std::vector<const char*> texts(patterns.size());
    std::ranges::transform(patterns, texts.begin(),
                           [](const BlindPattern& each) { return each.text.c_str(); });
    if (hs_compile_multi(texts.data(), flags.data(), ids.data(), texts.size(), HS_MODE_BLOCK,
                         &platform, &database, &error) == HS_SUCCESS)
      break;
    if (error->expression < 0 || patterns[error->expression].text.empty())
      throw std::runtime_error(fmt::format("Vectorscan: {}", error->message));
    patterns[error->expression].tells_digits_apart = true;
    std::string& refused = patterns[error->expression].text;
    if (std::erase(refused, '$') == 0 && std::erase(refused, '^') == 0) refused.clear();
  }
  char* bytes = nullptr;
  std::size_t size = 0;
  const hs_error_t status = hs_serialize_database(database, &bytes, &size);
  hs_free_database(database);
  const std::unique_ptr<char, decltype(&std::free)> owner(bytes, std::free);
  std::size_t laid_out_size = 0;
  hs_serialized_database_size(bytes, size, &laid_out_size);
  std::string room(laid_out_size + database_alignment, '\0');
  const std::size_t start = -reinterpret_cast<std::uintptr_t>(room.data()) % database_alignment;
  if (status != HS_SUCCESS ||
      hs_deserialize_database_at(bytes, size, reinterpret_cast<hs_database_t*>(&room[start])) !=
          HS_SUCCESS)
    throw std::runtime_error("Vectorscan cannot lay out its database");
  return room.substr(start, laid_out_size);
}
#else
std::string database_of(const std::vector<BlindPattern>& /*patterns*/) { return {}; }
#endif

// Adds the set's arrays to `code`, and returns its row of PreparedRules::sets.
std::string add_set(const std::string& name, const std::vector<std::string_view>& texts,
                    std::string& code) {
  const std::set<std::string> patterns(texts.begin(), texts.end());
  for (const std::string& pattern : patterns) compile_pattern({pattern, {"a pattern of " + name}});
  std::vector<BlindPattern> blind;
  for (const auto& [digits, suffix] :
       {std::pair(Digits::hex, "hex"), {Digits::decimal, "decimal"}}) {
    blind.clear();
    for (const std::string& pattern : patterns) blind.push_back(blind_to_digits(pattern, digits));
    code += fmt::format("alignas({0}) constexpr char {1}_{2}[] = {3};\n", database_alignment, name,
                        suffix, c_string(database_of(blind)));
  }
  code += fmt::format("constexpr PreparedRules::Pattern {}[] = {{\n", name);
  for (std::size_t id = 0; const std::string& pattern : patterns)
    code += fmt::format("{{{}, {}}},\n", literal(pattern), blind[id++].tells_digits_apart);
  code += "};\n";
  return fmt::format("{{{0}, {{{0}_decimal, {0}_hex}}}},\n", name);
}

std::string sets_code(const RuleBook& book) {
  LogFormats formats(book);
  std::vector<std::string_view> of_frames;
  for (const FrameKind& kind : book.frame_kinds) {
    for (const auto* pattern : {&kind.module, &kind.function, &kind.file}) {
      if (*pattern) of_frames.emplace_back((*pattern)->text);
    }
  }
  std::string code;
  std::string rows = add_set("lines", formats.patterns(), code);
  rows += add_set("prefixes", formats.prefixes().patterns(), code);
  rows += add_set("frames", of_frames, code);
  return code + "constexpr PreparedRules::Set sets[] = {\n" + rows + "};\n";
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 2) throw std::invalid_argument("usage: prepare_rules FILE");
  const std::vector<RuleFile> files = find_rule_files({});
  const std::string sets = sets_code(parse_rule_book(files));
  const std::string trees = files_code(files);
  fmt::output_file(arguments[1])
      .print(
          "#include \"analyzer/rulebook/prepared_rules.h\"\n"
          "using namespace cutriage::analyzer;\n{}{}"
          "[[gnu::constructor]] static void use() {{\n"
          "  prepared_rules = {{files, sets}};\n}}\n",
          trees, sets);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
