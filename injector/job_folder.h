// Finds the folder in which this process records. One thread at a time; signal-safe.
#pragma once

#include "injector/fixed_text.h"

namespace cutriage::injector {

// Empties `folder` if no place was named. Under a bare preload, also creates the folder.
void find_job_folder(Path& folder, std::string_view host);

}  // namespace cutriage::injector
