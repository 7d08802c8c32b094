// The signature by which one failure is recognized in another run.
#pragma once

#include <string>

#include "analyzer/model/evidence.h"

namespace cutriage::analyzer {

// A versioned hash of what was observed: the signal or error, three native frames that say
// something, and the user's innermost Python function. It holds no line, address, rank or size, and
// not the diagnosis, so better rules do not change it. The stack must be classified.
//
// Users keep these in their files of known failures. Whatever changes one needs a new version.
std::string signature_of(const Event& event);

}  // namespace cutriage::analyzer
