#include <cctype>
#include <stdexcept>

#include "cli/commands.h"
#include "lib/text/quantities.h"
#include "pipeline/commands.h"

namespace cutriage::cli {
namespace {

// In seconds. A bare 30 that was meant as days must not pass for seconds.
double parse_age(const std::string& age) {
  const bool has_unit = !age.empty() && std::isalpha(static_cast<unsigned char>(age.back())) != 0;
  const double seconds = has_unit ? parse_seconds(age).value_or(-1) : -1;
  if (seconds >= 0) return seconds;
  throw std::invalid_argument("--older-than needs a time with its unit, such as 30d or 12h, not '" +
                              age + "'");
}

}  // namespace

Command clean_command() {
  static struct {
    std::string older_than;
    bool dry_run = false;
    Words folders;
  } options;
  const std::vector<Option> own{
      {"--older-than", "TIME", &options.older_than, "Of those last written so long ago: 12h, 30d",
       required},
      {"--dry-run", "", &options.dry_run, "List them, and remove nothing"},
      {"DIR", "", &options.folders,
       "Run folders; unless given ./cutriage-runs, CUTRIAGE_OUT and that of kernels"}};
  return {.name = "clean",
          .description = "Remove the recordings of old jobs",
          .examples = R"(
  cutriage clean --older-than 30d --dry-run
  cutriage clean --older-than 12h /data/runs)",
          .options = own,
          .action = [] {
            return pipeline::clean(options.folders, parse_age(options.older_than), options.dry_run);
          }};
}

}  // namespace cutriage::cli
