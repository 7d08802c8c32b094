#pragma once

#include <string_view>

namespace cutriage::recording {

// Whether a NAME=value entry may be stored. An environment holds secrets, so only variables that
// bear on a diagnosis are. Signal-safe.
bool may_record(std::string_view variable);

}  // namespace cutriage::recording
