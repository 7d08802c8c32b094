#include "harness.h"
#include "lib/os/files.h"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <fstream>

#include "analyzer/inputs/inputs.h"
#include "analyzer/reports/reports.h"
#include "analyzer/verdict/judge.h"

namespace cutriage::fuzz {
namespace {

std::size_t input_size = 0;

struct OwnFolder {
  fs::path path = fs::temp_directory_path() / ("cutriage-fuzz-" + std::to_string(getpid()));
  ~OwnFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }
};

struct Analyzer {
  analyzer::RuleBook book = analyzer::parse_rule_book(analyzer::find_rule_files({}));
  analyzer::LogFormats formats{book};
  analyzer::Judge judge{book};
};

}  // namespace

fs::path empty_folder() {
  static const OwnFolder folder;
  fs::remove_all(folder.path);
  fs::create_directory(folder.path);
  return folder.path;
}

void write_file(const fs::path& path, std::string_view content) {
  std::ofstream(path, std::ios::binary) << content;
}

void analyze(const fs::path& path) {
  static Analyzer shared;
  // Naming stacks would open whatever paths the input holds.
  const analyzer::InputOptions options{
      .name_stacks = [](const recording::Process&) { return recording::ProcessStacks(); },
      .most_unpacked = std::uint64_t{1} << 20U};
  analyzer::Evidence evidence;
  try {
    evidence = analyzer::read_inputs({path}, shared.formats, options);
  } catch (const std::runtime_error& refusal) {
    require_named(path, refusal.what());
    return;
  }
  const analyzer::Report report = shared.judge.report(std::move(evidence));
  for (const std::string& note : report.notes) {
    if (note.starts_with("A rule failed")) fail(note);
  }
  using Render = std::string (*)(const analyzer::Report&);
  constexpr std::array<Render, 4> formats{analyzer::render_text, analyzer::render_json,
                                          analyzer::render_markdown, analyzer::render_html};
  if (formats[input_size % formats.size()](report).empty()) fail("the report is empty");
}

void require_named(const fs::path& input, std::string_view error) {
  if (error.find(input.native()) == std::string_view::npos)
    fail("the error does not name the input: " + std::string(error));
}

void fail(std::string_view problem) {
  std::fprintf(stderr, "ERROR: %.*s\n", static_cast<int>(problem.size()), problem.data());
  std::abort();
}

}  // namespace cutriage::fuzz

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  cutriage::fuzz::input_size = size;
  cutriage::fuzz::try_input({reinterpret_cast<const char*>(data), size});
  return 0;
}
