// The programs and libraries that the process of a core file had loaded.
#pragma once

#include <string>
#include <vector>

#include "lib/symbols/core_file.h"
#include "lib/symbols/module_files.h"

namespace cutriage::symbols {

struct CoreModules {
  std::vector<Module> modules;
  // The core lacks the first page of these, with the build id. The file at the path is taken on
  // trust, if it is older than the core.
  std::vector<std::string> unchecked;
};

CoreModules modules_of(const CoreFile& core);

}  // namespace cutriage::symbols
