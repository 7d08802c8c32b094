#include <iostream>

#include "cli/commands.h"
#include "supervisor/launch/preload.h"

namespace cutriage::cli {

Command preload_path_command() {
  return {.name = "preload-path",
          .description = "Print the library to name in LD_PRELOAD",
          .examples = "\n  LD_PRELOAD=$(cutriage preload-path) CUTRIAGE_OUT=runs python train.py",
          .action = [] {
            std::cout << supervisor::injector_path() << '\n';
            return 0;
          }};
}

}  // namespace cutriage::cli
