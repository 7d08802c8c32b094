#include <array>
#include <stdexcept>

#include "lib/os/environment.h"
#include "lib/text/strings.h"
#include "platforms/jupyter/jupyter.h"
#include "supervisor/launch/launch.h"
#include "supervisor/launch/preload.h"

namespace cutriage::jupyter {
namespace {

struct Source {
  std::string_view path;
  std::string_view content;
};

constexpr auto sources = std::to_array<Source>({
#include "jupyter_python.inc"
});

[[noreturn]] void edit_kernelspec(const char* action, const Kernelspec& spec) {
  const std::string python = os::find_python(spec.python);
  if (python.empty())
    throw std::invalid_argument("there is no Python on the PATH; name one with --python");
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<std::string> command{python, "-c", "", action, program, spec.name, spec.display_name};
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

void install_kernel(const Kernelspec& spec) {
  supervisor::injector_path();  // throws if it is missing
  edit_kernelspec("install", spec);
}

void remove_kernel(const Kernelspec& spec) { edit_kernelspec("remove", spec); }

}  // namespace cutriage::jupyter
