#include "injector/job_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "injector/bulk.h"
#include "injector/settings.h"
#include "injector/system_calls.h"
#include "lib/recording/format/job_files.h"

namespace cutriage::injector {
namespace {

// Not on the stack, of which a thread may have little left.
CUTRIAGE_BULK constinit std::array<char, 4096> buffer{};

struct Ancestor {
  std::uint64_t pid = 0;
  std::uint64_t parent = 0;
  std::uint64_t start_ticks = 0;
};

File open_proc_file(std::uint64_t pid, std::string_view name) {
  FixedText<64> path;
  path << "/proc/" << pid << "/" << name;
  return {path.c_str(), O_RDONLY};
}

Ancestor describe(std::uint64_t pid) {
  constexpr int parent_field = 4;
  constexpr int start_field = 22;
  std::string_view fields = open_proc_file(pid, "stat").read(buffer);
  fields.remove_prefix(fields.rfind(')') + 1);  // the name before it may hold anything
  Ancestor process{.pid = pid};
  for (int field = 2; field <= start_field; ++field) {
    const std::uint64_t value = parse_number(take_until(fields, ' '));
    if (field == parent_field) process.parent = value;
    if (field == start_field) process.start_ticks = value;
  }
  return process;
}

bool started_with_out(std::uint64_t pid) {
  const File environment = open_proc_file(pid, "environ");
  std::size_t matched = 0;
  bool may_match = true;
  for (auto text = environment.read(buffer); !text.empty(); text = environment.read(buffer)) {
    for (const char character : text) {
      may_match = character == '\0' || (may_match && character == out_prefix[matched]);
      matched = character == '\0' || !may_match ? 0 : matched + 1;
      if (matched == out_prefix.size()) return true;
    }
  }
  return false;
}

// With no supervisor to name the job, it is named after its first process: the highest ancestor
// that was started with CUTRIAGE_OUT.
Ancestor first_process() {
  Ancestor process = describe(getpid());
  while (process.parent != 0 && started_with_out(process.parent)) {
    process = describe(process.parent);
  }
  return process;
}

void create_parents(std::string_view path) {
  static constinit Path parent;
  for (std::size_t end = path.find('/', 1); end != std::string_view::npos;
       end = path.find('/', end + 1)) {
    parent.clear() << std::string_view(path.data(), end);
    mkdir(parent.c_str(), 0777);
  }
}

}  // namespace

void find_job_folder(Path& folder, std::string_view host) {
  folder.clear() << settings.job_folder.view();
  if (!folder.empty() || settings.out.empty()) return;
  const Ancestor first = first_process();
  folder << settings.out.view() << "/" << host << "-" << first.pid << "-" << first.start_ticks;
  create_parents(folder.view());
  if (mkdir(folder.c_str(), 0700) != 0) return;
  static constinit Path ignore;
  ignore.clear() << folder.view() << "/" << recording::git_ignore_name;
  write_all(File(ignore.c_str(), O_WRONLY | O_CREAT | O_EXCL).fd(),
            std::as_bytes(std::span(recording::git_ignore_text)));
}

}  // namespace cutriage::injector
