#include <unistd.h>

#include <array>
#include <stdexcept>

#include "analyzer/model/frame_names.h"
#include "cli/commands.h"
#include "cli/python.h"
#include "lib/text/strings.h"
#include "supervisor/launch/launch.h"
#include "supervisor/launch/preload.h"

namespace cutriage::cli {
namespace {

struct Source {
  std::string_view path;
  std::string_view content;
};

constexpr auto sources = std::to_array<Source>({
#include "kernel_sources.inc"
});

[[noreturn]] void edit_kernelspec(const char* action, const Options& options) {
  const std::string python = find_python(options.python);
  if (python.empty())
    throw std::invalid_argument("there is no Python on the PATH; name one with --python");
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<std::string> command{
      python, "-c", "", action, program, options.id, options.display_name};
  for (const Source& source : sources) {
    const std::string name = base_name(source.path);
    if (name == "kernelspec.py") {
      command[2] = source.content;
    } else {
      command.insert(command.end(), {name, std::string(source.content)});
    }
  }
  supervisor::become(command);
}

}  // namespace

int install_kernel(const Options& options) {
  supervisor::injector_path();  // throws if it is missing
  edit_kernelspec("install", options);
}

int remove_kernel(const Options& options) { edit_kernelspec("remove", options); }

}  // namespace cutriage::cli
