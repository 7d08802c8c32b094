#include <iostream>

#include "cli/commands.h"
#include "supervisor/launch/preload.h"

namespace cutriage::cli {

int preload_path(const Options& /*options*/) {
  std::cout << supervisor::injector_path() << '\n';
  return 0;
}

}  // namespace cutriage::cli
