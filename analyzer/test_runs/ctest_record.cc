#include "analyzer/test_runs/ctest_record.h"

#include <sys/stat.h>

#include <set>

#include "analyzer/bytes/byte_stream.h"
#include "analyzer/logs/lines/line_splitter.h"
#include "analyzer/logs/test_logs/test_output.h"
#include "lib/os/files.h"
#include "lib/os/units.h"
#include "lib/recording/format/job_files.h"
#include "lib/recording/store/run_folder.h"
#include "lib/recording/store/run_summary.h"
#include "lib/secrets/secrets.h"

namespace cutriage::analyzer {
namespace {

void for_each_line(const fs::path& file, const std::function<void(const RawLine&)>& take) {
  const os::Descriptor descriptor = os::open_for_reading(file);
  const ByteStream::Source source = read_descriptor(descriptor.get(), file);
  LineSplitter splitter(take);
  for (std::string_view block = source(); !block.empty(); block = source()) splitter.feed(block);
  splitter.finish();
}

std::set<fs::path> build_folders(const fs::path& job) {
  constexpr std::string_view start = "Test project ";
  std::set<fs::path> folders;
  for (const fs::path& log : recording::files_with_suffix(job, recording::output_suffix)) {
    for_each_line(log, [&](const RawLine& line) {
      if (line.text.starts_with(start)) folders.emplace(line.text.substr(start.size()));
    });
  }
  return folders;
}

// A dashboard run writes LastTest_TAG.log, and a CTest that was killed leaves LastTest.log.tmp.
bool is_record_of(const fs::path& file, const recording::RunSummary& run) {
  const std::string name = file.filename();
  struct stat status{};
  return (name.starts_with("LastTest.log") || name.starts_with("LastTest_")) &&
         lstat(file.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
         static_cast<std::uint64_t>(status.st_mtime) >= run.started_ns / os::second;
}

void append_record(const fs::path& file, std::string& kept) {
  constexpr std::size_t largest_record = 15 * os::mib;
  TestOutput output;
  enum class Part : std::uint8_t { head, body, tail };
  Part part = Part::head;
  for_each_line(file, [&](const RawLine& line) {
    const std::string_view text = line.text;
    if (part == Part::head) {
      kept.append(text) += '\n';
      if (text == "Output:") part = Part::body;
    } else if (part == Part::body) {
      output.add(text, line.number);
      if (text.ends_with("<end of output>")) part = Part::tail;
    } else if (text.starts_with("Test Pass") || text.starts_with("Test Fail")) {
      const bool is_wanted = text.starts_with("Test Fail") && kept.size() < largest_record;
      if (!is_wanted) {
        output = {};
        output.add("<end of output>", line.number);
      }
      for (const TestOutput::Kept& each : output.lines()) kept.append(each.text) += '\n';
      kept.append(text) += '\n';
      output = {};
      part = Part::head;
    }
  });
}

}  // namespace

void keep_ctest_record(const fs::path& folder) {
  try {
    const recording::RunSummary run = recording::read_summary(folder / recording::summary_name);
    std::string kept;
    for (const fs::path& build : build_folders(folder)) {
      for (const fs::path& file : recording::files_with_suffix(build / "Testing/Temporary", "")) {
        if (is_record_of(file, run)) append_record(file, kept);
      }
    }
    if (!kept.empty()) os::replace_file(folder / recording::ctest_log_name, secrets::masked(kept));
  } catch (const std::runtime_error&) {
    return;  // what CTest printed still names each test
  }
}

}  // namespace cutriage::analyzer
