#pragma once

#include "injector/fixed_text.h"

namespace cutriage::injector {

// Sets `folder` to where this process records, or empties it if nobody named a place. Under a bare
// preload it creates the folder. One thread at a time; signal-safe.
void find_job_folder(Path& folder, std::string_view host);

}  // namespace cutriage::injector
